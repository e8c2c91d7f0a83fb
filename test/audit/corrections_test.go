package audit

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// story has two applications on a node that is relabelled and then removed.
func story(s *site) {
	s.send(
		event("1", "node.added", 0, `{"node":"n:1","label":"x","resources":{"cpu":8}}`),
		event("2", "container.allocated", 1, `{"container":"a1","name":"Nightly ETL","node":"n:1","app":"a","user":"u1","resources":{"cpu":1}}`),
		event("3", "container.allocated", 2, `{"container":"b1","node":"n:1","app":"b","user":"u2","resources":{"cpu":2}}`),
		event("4", "container.released", 3, `{"container":"b1"}`),
		event("5", "node.updated", 4, `{"node":"n:1","label":"y"}`),
		event("6", "node.removed", 5, `{"node":"n:1"}`),
		event("7", "label.configured", 5, `{"label":"y","exclusive":false}`),
		event("8", "container.released", 6, `{"container":"stray"}`),
	)
}

func ids(records []report.Record) string {
	var all []string
	for _, record := range records {
		all = append(all, record.ID)
	}
	return strings.Join(all, " ")
}

func TestHistoryShowsAllThatExplainsAHolder(t *testing.T) {
	s := runningSite(t)
	story(s)
	for query, want := range map[string]string{
		"container=a1": "2 5 6", "container=stray": "8", "container=none": "", "app=b": "3 4", "user=u1": "2 5 6", "name=etl": "2 5 6",
		"node=n": "1 2 3 4 5 6", "node=n:2": "", "label=y": "2 5 6 7", "label=x": "1 2 3 4 5", "label=y&as-of=4": "",
		"source=s&id=4": "4", "type=node.removed": "6", "from=2026-03-01+00:03&to=2026-03-01+00:05": "4 5", "cursor=5&limit=2": "6 7",
	} {
		if got := ids(rows[report.Record](s, audit.History.Spec(), query)); got != want {
			t.Errorf("history?%s: got %q, want %q", query, got, want)
		}
	}
	removal := rows[report.Record](s, audit.History.Spec(), "sequence=6")[0]
	got := fmt.Sprint(removal.Sender, " ", removal.Offset, " ", removal.Anomalies[0].Kind, removal.Anomalies[0].Lost)
	for _, p := range removal.Postings {
		got += fmt.Sprint("; ", p.Book, " ", p.Label, " ", p.Container, p.Resources)
	}
	if want := "unverified:u1 5 node_lostmap[cpu:1]; capacity y map[cpu:-8]; allocated y a1map[cpu:-1]"; got != want {
		t.Errorf("the removal is %q, want %q", got, want)
	}
}

func TestVoidTakesOnlyWhatItsFiltersName(t *testing.T) {
	s := runningSite(t)
	story(s)
	void := func(query string) (*report.Voided, error) {
		values, _ := url.ParseQuery("cluster=c&reason=wrong&" + query)
		return s.ledger.Void(t.Context(), values)
	}
	for query, want := range map[string]string{
		"": "would select every event", "app=": "is empty", "id=2": "together with source",
		"import=mistyped&yes=true": "no record matches", "source=s&id=99&yes=true": "no record matches",
	} {
		_, err := void(query)
		expectError(t, err, want)
	}
	preview, err := void("app=a")
	if must.OK(s, err); ids(preview.Rows) != "2" || preview.Done || s.status(true).Sequence != 8 {
		t.Errorf("the preview has %q, and must neither take the node's events nor write", ids(preview.Rows))
	}
	for _, want := range []int64{2, 0} {
		done, err := void("app=b&yes=true")
		if must.OK(s, err); done.Events != want {
			t.Errorf("voided %d events, want %d", done.Events, want)
		}
	}
	if passing := rows[report.Anomaly](s, audit.Anomalies.Spec(), "container=b1&kind=unknown_container&all=true"); len(passing) > 0 {
		t.Errorf("the allocation was voided before the release: %+v", passing)
	}
	if again, err := void("source=s&id=3&yes=true"); err != nil || again.Events != 0 {
		t.Errorf("voiding what is void gave %+v, %v", again, err)
	}
	trail := rows[report.Record](s, audit.History.Spec(), "container=b1")
	if len(trail) != 4 || trail[0].VoidedBy != 10 || trail[3].Voids != 3 || trail[3].Sender != "unverified:u1" || !bytes.Contains(trail[3].Data, []byte("wrong")) {
		t.Errorf("the audit trail is %+v", trail)
	}
	used := rows[usage.Usage](s, usage.Totals.Spec(), "month=2026-03&app=b&since=8")[0]
	if got := fmt.Sprint(used.Reported.Allocated, used.Allocated, used.Adjustment.Allocated); got != "map[cpu:120] map[] map[cpu:-120]" {
		t.Errorf("reported, true and adjustment are %s", got)
	}
}

func TestARunawayIsClosedUntilItsTrueReleaseArrives(t *testing.T) {
	s := runningSite(t)
	s.send(event("1", "container.allocated", 0, `{"container":"c1","resources":{"cpu":1}}`))
	runaways := func(age string) int {
		return len(rows[usage.Container](s, usage.Containers.Spec(), "at=2026-03-09&older-than="+age))
	}
	if runaways("7d") != 1 || runaways("8d") != 0 {
		t.Error("the container is 8 days old: older than 7, and not older than 8")
	}
	seconds := func() string {
		return string(rows[usage.Usage](s, usage.Totals.Spec(), "month=2026-03")[0].Allocated["cpu"])
	}
	s.mustRun("record", "container.released", "--cluster", "c", "--container", "c1", "--time", "2026-03-01 00:10", "--inferred")
	if seconds() != "600" || runaways("7d") != 0 {
		t.Errorf("after the guess there are %s core-seconds", seconds())
	}
	s.send(event("2", "container.released", 25, `{"container":"c1"}`))
	if open := rows[report.Anomaly](s, audit.Anomalies.Spec(), "all=true"); seconds() != "1500" || len(open) > 0 {
		t.Errorf("after the true release there are %s core-seconds, and the anomalies %+v", seconds(), open)
	}
}

func TestARowWithNoOwnerCanBeDrilledIntoAndARankNeedsItsResource(t *testing.T) {
	s := runningSite(t)
	story(s)
	s.send(event("9", "container.allocated", 1, `{"container":"ownerless","resources":{"cpu":1}}`))
	if found := rows[usage.Container](s, usage.Containers.Spec(), "month=2026-03&user=<none>&app=<none>"); len(found) != 1 || found[0].Container != "ownerless" {
		t.Errorf("the containers with no user are %+v", found)
	}
	s.server.Run("usage", "--by", "user", "--top", "1", "--rank-by", "memroy").Exits(2, `the nearest: "memory"`)
}

// YARN cuts each container down to whole resource-seconds, and so gives 0 here.
func TestShortContainersAreNotTruncated(t *testing.T) {
	s := runningSite(t)
	var all [][]byte
	for i := range 1000 {
		all = append(all,
			event(fmt.Sprint("a", i), "container.allocated", i, fmt.Sprintf(`{"container":"c%d","app":"a","resources":{"cpu":1}}`, i)),
			bytes.Replace(event(fmt.Sprint("r", i), "container.released", i, fmt.Sprintf(`{"container":"c%d"}`, i)), []byte(":00Z"), []byte(":00.999Z"), 1))
	}
	s.send(all...)
	if got := rows[state.App](s, state.Apps.Spec(), "app=a")[0].Allocated["cpu"]; got != "999" {
		t.Errorf("got %s core-seconds, want 999", got)
	}
}
