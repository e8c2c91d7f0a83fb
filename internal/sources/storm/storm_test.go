package storm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/resources"
)

// The files in testdata are the replies of real Storm UIs, saved by `test/long storm -record`.

func TestMain(m *testing.M) { testenv.Main(m) }

// replayedUI serves one recorded stage. A path that it lacks gets the error that a UI gives without its Nimbus.
type replayedUI struct {
	sync.Mutex
	replies map[string]json.RawMessage
}

func (r *replayedUI) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.Lock()
	defer r.Unlock()
	reply, found := r.replies[strings.TrimPrefix(request.URL.Path, "/api/v1/")]
	if !found {
		w.WriteHeader(http.StatusInternalServerError)
		reply = []byte(`{"error":"500 Server Error","errorMessage":"NimbusLeaderNotFoundException: no leader\n\tat somewhere"}`)
	}
	_, _ = w.Write(reply)
}

// load takes a stage, after replacing each pattern in it with the text that follows.
func (r *replayedUI) load(t *testing.T, stage string, edits ...string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + stage + ".json")
	if err != nil {
		t.Fatal(err)
	}
	text = regexp.MustCompile(`"nimbusUpTimeSeconds":\d+`).ReplaceAll(text, []byte(`"nimbusUpTimeSeconds":600`))
	for edit := range slices.Chunk(edits, 2) {
		pattern := regexp.MustCompile(edit[0])
		if !pattern.Match(text) {
			t.Fatalf("%s has no %s", stage, pattern)
		}
		text = pattern.ReplaceAll(text, []byte(edit[1]))
	}
	r.Lock()
	defer r.Unlock()
	r.replies = nil
	if err := json.Unmarshal(text, &r.replies); err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.Handler) *UI {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	base, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	base.User = url.UserPassword("u1", "secret")
	return New(base, server.Client())
}

func TestReplay(t *testing.T) {
	shared := collecttest.Start(t)
	// The cores, MiB and GPUs that testdata/storm.yaml and Submit.java of the live test add up to.
	// Storm 1.2 charges every worker the default heap and log writer instead, 832 MiB.
	for version, c := range map[string]struct{ one, two, words, huge string }{
		"1.2.4": {"cpu=2.5,memory=2048Mi", "cpu=5,memory=4096Mi", "cpu=0.5,memory=1664Mi", "cpu=90.25,memory=416Mi"},
		"2.8.3": {"cpu=2.5,memory=2048Mi,gpu=2", "cpu=5,memory=4096Mi,gpu=4", "cpu=0.5,memory=516Mi,gpu=2", "cpu=90.25,memory=516Mi,gpu=2"},
	} {
		t.Run(version, func(t *testing.T) {
			ledger, replies := shared.For(t), new(replayedUI)
			config := collect.Config{Ledger: ledger.Client, Cluster: ledger.Cluster, Source: Source, Scheduler: serve(t, replies)}
			for _, stage := range [][4]string{
				{"1-idle", c.two, "", ""}, {"2-running", c.two, c.words, c.huge}, {"3-moved", c.one, c.words, c.huge}, {"4-killed", c.one, "", ""},
			} {
				replies.load(t, version+"/"+stage[0])
				for poll := range 2 {
					round, err := collect.New(config).Once(t.Context())
					if err != nil || len(round.Gaps) > 0 || (len(round.Sent) > 0) != (poll == 0) {
						t.Fatalf("%s, poll %d: %+v, %v", stage[0], poll, round, err)
					}
				}
				row := collecttest.Rows[state.Label](ledger, state.Labels.Spec(), "")[0]
				for i, got := range []report.Amounts{row.Capacity, row.Allocated, row.Pending} {
					if want, err := resources.Parse(stage[i+1]); err != nil || collecttest.Text(got) != collecttest.Text(report.AmountsOf(want)) {
						t.Errorf("%s: got %v, want %s (%v)", stage[0], got, stage[i+1], err)
					}
				}
			}
			ledger.WantNoAnomalies()
		})
	}
}

func TestDoubtfulRepliesEndNothing(t *testing.T) {
	for want, edits := range map[string][]string{
		"no Nimbus is the leader":    {`"Leader"`, `"Not a Leader"`},
		"led for less than a minute": {`"nimbusUpTimeSeconds":600`, `"nimbusUpTimeSeconds":5`},
		"for less than a minute":     {`6627`, `6628`},
		"no supervisor at all":       {`"supervisors":\[.*\]`, `"supervisors":[]`},
		"still use slots":            {`"topologies":\[.*\]`, `"topologies":[]`},
		"NimbusLeaderNotFound":       {`"topology/words`, `"elsewhere`},
		"disagree on its workers":    {`"workers":\[\{`, `"workers":[],"other":[{`},
		"no size yet":                {`"assignedMemOnHeap":96.0`, `"assignedMemOnHeap":0.0`},
		"not of the form":            {`"gpu.count=1.0"`, `"gpu"`},
	} {
		t.Run(want, func(t *testing.T) {
			replies := new(replayedUI)
			ui := serve(t, replies)
			replies.load(t, "2.8.3/2-running")
			good, err := ui.Snapshot(t.Context())
			if err != nil || !good.Complete.Allocated || len(good.Warnings) > 0 {
				t.Fatalf("%+v, %v", good, err)
			}
			replies.load(t, "2.8.3/2-running", edits...)
			got, err := ui.Snapshot(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if ends := got.Complete.Allocated && !got.Complete.ExceptApps[good.Containers[0].App]; ends || !strings.Contains(fmt.Sprint(got.Warnings), want) {
				t.Errorf("%+v, %q", got.Complete, got.Warnings)
			}
		})
	}
}

func TestFailuresAreNamed(t *testing.T) {
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for want, handler := range map[string]http.Handler{
		"500 Internal Server Error: NimbusLeaderNotFoundException: no leader": new(replayedUI),
		"is this a Storm UI?":                   text(`{}`),
		"did not answer with a Storm UI's JSON": text(`<html>`),
		"unexpected EOF":                        text(`{"nimbuses":[`),
		"asks for Kerberos": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", "Negotiate")
			w.WriteHeader(http.StatusUnauthorized)
		}),
	} {
		if _, err := serve(t, handler).Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s and no password", err, want)
		}
	}
}

func TestSplitAddsUp(t *testing.T) {
	whole, err := resources.Parse("gpu=1")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("[gpu=0.333  gpu=0.333 gpu=0.334]", fmt.Sprint(split(whole, []int64{1, 0, 1, 1}))); diff != "" {
		t.Error(diff)
	}
}
