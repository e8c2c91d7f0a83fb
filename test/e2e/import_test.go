package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/ingest/importer"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// importTarget is an empty ledger and the command that imports into it.
type importTarget struct {
	*testing.T
	server *testenv.Server
	ledger *client.Client
}

func newImportTarget(t *testing.T) importTarget {
	t.Helper()
	t.Parallel()
	server := testenv.Serve(t)
	return importTarget{t, server, &client.Client{Server: server.URL}}
}

// load runs import, with the input as its standard input.
func (t importTarget) load(input string, args ...string) importer.Summary {
	t.Helper()
	var summary importer.Summary
	out := t.server.Reading(input).Run(append([]string{"import", "-o", "json"}, args...)...).Succeeds()
	must.OK(t, json.Unmarshal([]byte(out), &summary))
	return summary
}

func (t importTarget) sequence() int64 {
	t.Helper()
	status, err := t.ledger.Status(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	return status.Sequence
}

func importedRows[Row any](t importTarget, spec report.Spec, cluster string, query url.Values) []Row {
	t.Helper()
	query.Set("cluster", cluster)
	result, err := client.Get[Row](t.Context(), t.ledger, spec, query)
	if err != nil {
		t.Fatal(err)
	}
	return result.Rows
}

// seconds returns all that a cluster has used up to April 2026.
func (t importTarget) seconds(cluster string) report.Seconds {
	t.Helper()
	rows := importedRows[usage.Usage](t, usage.Totals.Spec(), cluster, url.Values{"from": {"1990-01-01"}, "to": {"2026-04-01"}})
	if len(rows) == 0 {
		return report.Seconds{}
	}
	return rows[0].Seconds
}

func (t importTarget) expectCounts(summary importer.Summary, fresh, known int64) {
	t.Helper()
	if *summary.New != fresh || *summary.Known != known {
		t.Errorf("%v: got %d new and %d known events, want %d and %d", summary.Files, *summary.New, *summary.Known, fresh, known)
	}
}

func TestImportingAScenarioTwiceSendsNoKnownEvent(plain *testing.T) {
	t := newImportTarget(plain)
	paths, _ := filepath.Glob("../scenarios/testdata/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, path := range paths {
		cluster := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		first := t.load("", path)
		usage, before := t.seconds(cluster), t.sequence()
		t.expectCounts(t.load("", path), 0, first.Events)
		if sent := t.sequence() - before; sent != 0 {
			t.Errorf("%s: the log grew by %d records", cluster, sent)
		}
		if diff := cmp.Diff(usage, t.seconds(cluster)); diff != "" {
			t.Errorf("%s: the usage changed:\n%s", cluster, diff)
		}
	}
}

// voidStory writes events that all have one source and id. A word gives the cores of a container and perhaps,
// after a slash, the event's own import; "void" voids that id.
func voidStory(words []string) string {
	var file strings.Builder
	for i, word := range words {
		file.WriteString(`{"specversion":"1.0","source":"s","time":"2026-03-31T23:59:59Z",`)
		if cores, own, _ := strings.Cut(word, "/"); word != "void" {
			fmt.Fprintf(&file, `"id":"e","import":%q,"type":"container.allocated","data":{"container":"c","resources":{"cpu":%s}}}`+"\n", own, cores)
		} else {
			fmt.Fprintf(&file, `"id":"v%d","type":"event.voided","data":{"source":"s","id":"e","reason":"a mistake"}}`+"\n", i)
		}
	}
	return file.String()
}

func TestImportOfVoidsEndsTheSameWhereverItWasInterrupted(plain *testing.T) {
	t := newImportTarget(plain)
	for story, want := range map[string]json.Number{
		"1 void 1":        "", // a redelivery stays void
		"1 void 2 1":      "2",
		"1 2 void 2":      "2",
		"1/A void 1/B":    "1",
		"1 void 2 void 3": "3",
	} {
		words := strings.Fields(story)
		for sent := range len(words) + 1 {
			cluster := fmt.Sprint(story, " after ", sent)
			if sent > 0 {
				t.load(voidStory(words[:sent]), "-", "--cluster", cluster)
			}
			t.load(voidStory(words), "-", "--cluster", cluster)
			if got := t.seconds(cluster).Allocated["cpu"]; got != want {
				t.Errorf("%s: got %q core-seconds, want %q", cluster, got, want)
			}
		}
		t.expectCounts(t.load(voidStory(words), "-", "--cluster", story+" after 0"), 0, int64(len(words)))
	}
}

func TestImportWritesNothingUntilAllIsValid(plain *testing.T) {
	t := newImportTarget(plain)
	const table = "container,node,start,end,cpu\na,n,0,30,1\nb,,0,10,1\nc,n,0,10,many\n"
	flags := []string{"-", "--origin", "2026-03-01"}
	t.server.Reading(table).Run(append([]string{"import"}, flags...)...).Exits(1, `standard input:4: cpu: "many" is not a number`)
	flags = append(flags, "--skip-invalid")
	t.expectCounts(t.load(table, append(flags, "--dry-run")...), 4, 0)
	if sequence := t.sequence(); sequence != 0 {
		t.Fatalf("%d records were written", sequence)
	}
	t.load("node,cpu\nn,0.5\n", flags...)
	summary := t.load(table, flags...)
	if summary.Invalid != 1 || summary.Rows[0].Unplaced["cpu"] != 0.25 {
		t.Errorf("got %+v, want 1 invalid row and a quarter of the usage with no node", summary)
	}
}

func TestImportAgainAfterVoidingIt(plain *testing.T) {
	t := newImportTarget(plain)
	args := []string{"../../internal/ingest/importer/testdata/jobs.sacct", "--tz", "UTC"}
	first := t.load("", args...)
	usage := t.seconds("hpc")
	t.server.Run("void", "--cluster", "hpc", "--import", first.Import, "--reason", "a trial", "--yes").Succeeds()
	t.expectCounts(t.load("", args...), first.Events, 0)
	if diff := cmp.Diff(usage, t.seconds("hpc")); diff != "" || usage.Allocated["cpu"] != "223200" || usage.Preempted["gpu"] != "3600" {
		t.Errorf("got %v at first, and then:\n%s", usage, diff)
	}
}

func TestImportCanBeKilledAndRunAgain(plain *testing.T) {
	t := newImportTarget(plain)
	const containers = 8000 // several requests
	table := []byte("container,start,end,cpu\n")
	for i := range containers {
		table = fmt.Appendf(table, "c%d,%d,%d,1\n", i, i, i+3)
	}
	path := filepath.Join(t.TempDir(), "containers.csv")
	if err := os.WriteFile(path, table, 0o600); err != nil {
		t.Fatal(err)
	}
	// The first run gets no further than its first batch.
	forward := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(t.server.URL))(t))
	var writes atomic.Int32
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/events" && r.ContentLength > 64<<10 && writes.Add(1) > 1 {
			<-t.Context().Done()
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(gate.Close)
	first := t.server.Against(gate.URL).Start("import", path, "--origin", "2026-03-01")
	must.Eventually(t, func() error {
		if t.sequence() < 100 {
			return errors.New("no batch is written")
		}
		return nil
	})
	first.Kill()
	if summary := t.load("", path, "--origin", "2026-03-01"); *summary.Known == 0 || *summary.New == 0 {
		t.Errorf("the first run sent %d events and left %d, want some of each", *summary.Known, *summary.New)
	}
	if got := t.seconds("default").Allocated["cpu"]; got != json.Number(fmt.Sprint(3*containers)) {
		t.Errorf("got %s core-seconds, want %d", got, 3*containers)
	}
}
