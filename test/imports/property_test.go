package imports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/ingest/importer"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheBooksFollowTheStandingInputsInAnyOrder(t *testing.T) {
	ledger := inprocess.Serve(t, server.Config{})
	for name, f := range formats {
		for _, seed := range testenv.Seeds(t, 2) {
			t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(seed, 14))
				tr := &trial{T: t, ledger: ledger.Client, format: f, random: random, history: newHistory(random), standing: map[string]input{}}
				for _, taken := range random.Perm(horizon / 30)[:6] {
					tr.inputs = append(tr.inputs, input{since: max(0, 30*taken-random.IntN(horizon/2)), taken: 30*taken + 7})
				}
				for range 16 {
					if tr.step() {
						tr.check()
					}
				}
			})
		}
	}
	if replay := must.Get(ledger.Client.Verify(t.Context(), nil, nil))(t); len(replay.Differences) > 0 {
		t.Errorf("verify found %v", replay.Differences)
	}
}

// trial runs commands on a cluster of its own, and keeps its own account of which inputs stand.
type trial struct {
	*testing.T
	format
	ledger   *client.Client
	random   *rand.Rand
	history  []story
	inputs   []input
	standing map[string]input // by import
	made     []string         // every import, in order
	steps    []string
}

// step reports whether its command completed.
func (t *trial) step() bool {
	in := t.inputs[t.random.IntN(len(t.inputs))]
	var victims []string
	if ids := slices.DeleteFunc(slices.Clone(t.made), func(id string) bool { return t.standing[id] == input{} }); len(ids) > 0 && t.random.IntN(5) < 2 {
		victims = []string{ids[t.random.IntN(len(ids))]}
	}
	killed := t.random.IntN(4) == 0
	if victims != nil && t.random.IntN(2) == 0 {
		t.steps = append(t.steps, fmt.Sprint("void ", victims, " killed: ", killed))
		t.void(victims[0], killed)
		return !killed
	}
	t.steps = append(t.steps, fmt.Sprint("import ", in, " in place of ", victims, " killed: ", killed))
	if killed && t.load(in, victims, t.random.IntN(3)) != nil && t.random.IntN(2) == 0 {
		return false
	}
	must.OK(t, t.load(in, victims, -1))
	return true
}

// void checks the preview against what the void then does. A server that is killed in a void has only withdrawn the import.
func (t *trial) void(id string, killed bool) {
	delete(t.standing, id)
	if killed {
		fact := imports.NewFact(t.Name(), events.ImportWithdrawn, &events.ImportWithdrawal{OfImport: events.OfImport{Import: id}}, time.Now())
		must.Get(t.ledger.Send(t.Context(), [][]byte{must.Get(events.Encode(fact))(t)}, report.SendOptions{}))(t)
		return
	}
	args := url.Values{"cluster": {t.Name()}, "import": {id}, "reason": {"a trial"}}
	before, preview := t.byMonth(), must.Get(t.ledger.Void(t.Context(), args))(t)
	args.Set("yes", "true")
	must.Get(t.ledger.Void(t.Context(), args))(t)
	t.checkPreview(before, preview.Usage)
}

// load imports an input. Unless requests is negative, it is killed somewhere in the write that follows so many.
func (t *trial) load(in input, replace []string, requests int) error {
	var before map[string]int64
	var preview *importer.Summary
	if requests < 0 {
		before = t.byMonth()
		preview = must.Get(importer.Run(t.Context(), t.ledger, []string{"-"}, t.options(t.Name(), in, replace, true)))(t)
	}
	mortal := *t.ledger
	mortal.HTTP = &http.Client{Transport: &killer{t.random, requests, func(sent *events.Event) {
		switch fact := sent.Fact.(type) {
		case *events.ImportWithdrawal:
			delete(t.standing, fact.Import)
		case *events.ImportFinish:
			t.standing[fact.Import], t.made = in, append(t.made, fact.Import)
		}
	}}}
	_, err := importer.Run(t.Context(), &mortal, []string{"-"}, t.options(t.Name(), in, replace, false))
	if err != nil && !errors.Is(err, errKilled) {
		t.Fatalf("%v, after\n%s", err, strings.Join(t.steps, "\n"))
	} else if preview != nil {
		t.checkPreview(before, preview.Usage)
	}
	return err
}

func (t *trial) options(cluster string, in input, replace []string, dryRun bool) importer.Options {
	options := importer.Options{Replace: replace, DryRun: dryRun, Stdin: strings.NewReader(t.write(t.history, in)), Note: func(string) {}}
	options.Cluster, options.Dates.Zone = cluster, time.UTC
	return options
}

var errKilled = errors.New("killed")

// killer lets some writes through, then a part of one, and then nothing.
type killer struct {
	random *rand.Rand
	writes int
	saw    func(*events.Event)
}

func (k *killer) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path != "/v1/events" {
		return http.DefaultTransport.RoundTrip(request)
	}
	var batch []json.RawMessage
	if err := json.NewDecoder(request.Body).Decode(&batch); err != nil {
		return nil, err
	}
	if k.writes--; k.writes == -1 {
		batch = batch[:1+k.random.IntN(len(batch))]
	}
	for _, record := range batch {
		event, _ := events.Decode(record)
		k.saw(event)
	}
	body, _ := json.Marshal(batch)
	request = request.Clone(request.Context())
	request.Body, request.ContentLength, request.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && k.writes == -1 {
		return nil, errors.Join(errKilled, response.Body.Close())
	}
	return response, err
}

func (t *trial) usage(cluster string, more ...string) []usage.Usage {
	args := url.Values{"cluster": {cluster}, "from": {"2026-03-01"}, "wait": {"true"}}
	for pair := range slices.Chunk(more, 2) {
		args.Set(pair[0], pair[1])
	}
	result, err := client.Get[usage.Usage](t.Context(), t.ledger, usage.Totals.Spec(), args)
	if problem, ok := errors.AsType[*report.Problem](err); ok && problem.Status == http.StatusBadRequest && strings.Contains(problem.Detail, "cluster") {
		return nil // It has had no event yet.
	}
	must.OK(t, err)
	return result.Rows
}

// byMonth returns the core-seconds of March and April.
func (t *trial) byMonth() map[string]int64 {
	months := map[string]int64{}
	for month, to := range map[string]string{"2026-03": "2026-04-01", "2026-04": "2026-05-01"} {
		for _, row := range t.usage(t.Name(), "from", month+"-01", "to", to) {
			seconds, _ := row.Allocated["cpu"].Int64()
			months[month] += seconds
		}
	}
	return months
}

func (t *trial) checkPreview(before map[string]int64, preview []report.MonthChange) {
	for month, now := range t.byMonth() {
		var foretold int64
		if at := slices.IndexFunc(preview, func(m report.MonthChange) bool { return m.Month == month }); at >= 0 {
			foretold, _ = preview[at].Seconds["cpu"].Int64()
		}
		if now-before[month] != foretold {
			t.Fatalf("%s changed by %d core-seconds, but the preview said %d, after\n%s", month, now-before[month], foretold, strings.Join(t.steps, "\n"))
		}
	}
}

func (t *trial) check() {
	standing := slices.Compact(slices.SortedFunc(maps.Values(t.standing), func(a, b input) int { return a.taken - b.taken }))
	fresh := fmt.Sprint(t.Name(), " afresh ", len(t.steps))
	for _, in := range standing {
		must.Get(importer.Run(t.Context(), t.ledger, []string{"-"}, t.options(fresh, in, nil, false)))(t)
	}
	books := func(cluster string) map[string]report.Seconds {
		all := map[string]report.Seconds{}
		for _, by := range []string{"user,queue", "node"} {
			for _, row := range t.usage(cluster, "by", by, "to", "2026-05-01") {
				if len(row.Allocated)+len(row.Pending)+len(row.CapacitySeconds) > 0 {
					all[fmt.Sprint(row.Group)] = row.Seconds
				}
			}
		}
		return all
	}
	got, want := map[string]int{}, t.model(t.history, standing)
	maps.DeleteFunc(want, func(_ string, minutes int) bool { return minutes == 0 })
	for _, row := range t.usage(t.Name(), "by", "user,queue") {
		if seconds, _ := row.Allocated["cpu"].Int64(); seconds != 0 {
			got[strings.TrimPrefix(max(row.Group["user"], row.Group["queue"]), "root.")] += int(seconds / 60)
		}
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(books(fresh), books(t.Name())); diff != "" {
		t.Fatalf("with %v standing, after\n%s\nthe model and a fresh cluster (-) differ from the books (+):\n%s", standing, strings.Join(t.steps, "\n"), diff)
	}
}
