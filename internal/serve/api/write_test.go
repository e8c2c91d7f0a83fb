package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func zipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

func TestEveryFormOfBodyIsRecordedInOrder(t *testing.T) {
	t.Parallel()
	s := start(t)
	n := func(id string) string { return node("prod", id) }
	if sent := decoded[report.Sent](s.do("POST /v1/events", n("a"))); sent.Accepted != 1 || sent.Applied || sent.Rows[0].Offset == nil {
		t.Errorf("without wait: %+v", sent)
	}
	s.do("POST /v1/events", " [ "+n("b")+" ,\n"+n("c")+" ] ").is(http.StatusOK, `"accepted":2`)
	s.do("POST /v1/events", n("d"), n("e")+"\r\n").is(http.StatusOK, `"accepted":2`)
	s.with("Content-Encoding", "gzip").do("POST /v1/events", zipped(n("f"))+zipped(n("g"))).is(http.StatusOK, `"accepted":2`)
	chunked, err := s.try(t.Context(), "POST /v1/events", io.MultiReader(strings.NewReader(n("h"))))
	must.OK(t, err)
	chunked.is(http.StatusOK)
	s.do("POST /v1/events?wait=true", "[]").is(http.StatusOK, `"accepted":0`, `"rows":[]`)

	var ids string
	for _, row := range decoded[report.Result[report.Record]](s.do("GET /v1/history?wait=true")).Rows {
		ids += row.ID
	}
	if ids != "abcdefgh" {
		t.Errorf("the log has %q", ids)
	}
}

func TestWaitGivesEachOutcome(t *testing.T) {
	t.Parallel()
	s := start(t)
	first := node("prod", "a")
	sent := s.record(first, first, strings.Replace(first, `"cpu":8`, `"cpu":9`, 1))
	var outcomes []string
	for i, row := range sent.Rows {
		if outcomes = append(outcomes, row.Outcome); row.Sequence != int64(i+1) {
			t.Errorf("event %d has the sequence %d", i+1, row.Sequence)
		}
	}
	if diff := cmp.Diff([]string{"applied", "duplicate", "conflict"}, outcomes); diff != "" || !sent.Applied || len(sent.Rows[2].Anomalies) != 1 {
		t.Errorf("%+v\n%s", sent, diff)
	}
	sent = decoded[report.Sent](s.do("POST /v1/events?wait=true&skip-known=true", first, node("prod", "b")))
	if sent.Known != 1 || sent.Accepted != 1 || !sent.Rows[0].Known || sent.Rows[1].Sequence != 4 {
		t.Errorf("with skip-known: %+v", sent)
	}
	s.do("POST /v1/events/check", first, node("prod", "c")).is(http.StatusOK, `[{"stands":true,"sequence":1},{"stands":false}]`)
}

func TestBadRequestIsExplainedAndRecordsNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	good := node("prod", "a")
	spoiled := func(from, to string) string { return "[" + good + "," + strings.Replace(good, from, to, 1) + "]" }
	for body, words := range map[string][]string{
		spoiled(`"cpu":8`, `"cpu":-1`):             {"event 2 of 2", "data.resources", "cpu", "none was recorded"},
		spoiled(`"node":"a",`, ``):                 {"event 2 of 2", "data.node"},
		spoiled(`"node":"a"`, `"nod":"a"`):         {"nod"},
		spoiled(`"node":"a"`, `"node":"\u0000"`):   {"data.node"},
		spoiled(`"node":"a"`, "\"node\":\"\xff\""): {"event 2 of 2", "UTF-8"},
		spoiled(`2025-03-01`, `2999-03-01`):        {"time"},
		spoiled(`node.added`, `node.lost`):         {"type", "node.lost"},
		spoiled(`"subject":"prod",`, ``):           {"subject"},
		spoiled(`"id":"a"`, `"id":"a","id":"b"`):   {"id"},
		"[" + good + ",null]":                      {"event 2 of 2"},
		"[" + good:                                 {"not valid JSON"},
		"[" + good + ",":                           {"not valid JSON"},
		"[":                                        {"not valid JSON"},
		good + good[:40]:                           {"event 2", "not valid JSON"},
		"[" + good + "]" + good:                    {"more after"},
		" ":                                        {"empty"},
		zipped(good):                               {"Content-Encoding"},
	} {
		s.do("POST /v1/events", body).is(http.StatusBadRequest, words...)
	}
	s.with("Content-Encoding", "gzip").do("POST /v1/events", good).is(http.StatusBadRequest, "not gzip")
	whole := zipped(good)
	s.with("Content-Encoding", "gzip").do("POST /v1/events", whole[:len(whole)-4]).is(http.StatusBadRequest, "cannot be read")
	s.with("Content-Encoding", "br").do("POST /v1/events", good).is(http.StatusUnsupportedMediaType, "br")
	s.do("POST /v1/events?wait=soon", good).is(http.StatusBadRequest, "wait")
	s.do("POST /v1/events?wiat=true", good).is(http.StatusBadRequest, "wiat")
	s.do("GET /v1/events").is(http.StatusMethodNotAllowed, "POST")
	s.do("POST /").is(http.StatusMethodNotAllowed, "GET")
	s.do("GET /v1/label").is(http.StatusNotFound, "/openapi.json")
	s.do("GET /v1/labels?cluster=%zz").is(http.StatusBadRequest, "query string")
	s.do("GET /v1/labels?cluster=").is(http.StatusBadRequest, "cluster")
	if sequence := s.sequence(); sequence != 0 {
		t.Errorf("%d events were recorded", sequence)
	}
}

func TestVoidShowsBeforeItCancels(t *testing.T) {
	t.Parallel()
	s := start(t)
	before := int64(s.record(story("prod")...).Accepted)
	const void = "POST /v1/void?cluster=prod&reason=test&app=etl"
	s.do(void, "{}").is(http.StatusOK, `"done":false`, `"events":2`)
	s.do(void+"&yes=true", `{"container":"c1"}`).is(http.StatusBadRequest, "query string")
	s.do("POST /v1/void?cluster=prod&reason=test&yes=true").is(http.StatusBadRequest, "every event")
	s.do(void+"&yes=true").is(http.StatusOK, `"done":true`, `"events":2`)
	s.do(void+"&yes=true").is(http.StatusOK, `"events":0`, `"rows":[]`)
	if after := s.sequence(); after != before+2 {
		t.Errorf("%d voids were recorded", after-before)
	}
}

func TestVoidTakesEachFilterAlone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.record(story("prod")...)
	for filter, want := range map[string]int64{
		"container=c4": 2, "name=job": 1, "app=etl": 2, "user=u1": 1, "queue=root": 1, "tag=team%3Da": 1, "node=n1": 2,
		"type=node.added": 3, "sequence=4": 1, "source=rm1&id=e3": 1, "import=run1": 13, "from=2025-03-01T10:00:00Z": 3,
	} {
		if got := decoded[report.Voided](s.do("POST /v1/void?cluster=prod&reason=test&" + filter)).Events; got != want {
			t.Errorf("%s selects %d events, want %d", filter, got, want)
		}
	}
}

// A request's events are decoded and looked up a thousand at a time.
func TestLongRequestKeepsEachEventsPlace(t *testing.T) {
	t.Parallel()
	s := start(t)
	var all, everyThird []string
	for i := range 2500 {
		if all = append(all, node("prod", fmt.Sprint("n", i))); i%3 == 0 {
			everyThird = append(everyThird, all[i])
		}
	}
	next := int64(s.record(everyThird...).Accepted) + 1
	const send = "POST /v1/events?wait=true&skip-known=true"
	s.do(send, append(all, "{}")...).is(http.StatusBadRequest, "event 2501 of 2501")
	checked := decoded[report.Result[report.Standing]](s.do("POST /v1/events/check", all...))
	sent := decoded[report.Sent](s.do(send, all...))
	for i := range all {
		known, want := i%3 == 0, int64(0)
		if !known {
			want, next = next, next+1
		}
		if checked.Rows[i].Stands != known || sent.Rows[i].Known != known || sent.Rows[i].Sequence != want {
			t.Fatalf("event %d: %+v and %+v, want the sequence %d", i, checked.Rows[i], sent.Rows[i], want)
		}
	}
	s.do("POST /v1/events/check", "[]").is(http.StatusOK, `"rows":[]`)
}

func TestSkipKnownRecordsWhatTheRequestVoidsAndSendsAfresh(t *testing.T) {
	t.Parallel()
	s := start(t)
	run := func(id string) string {
		return event("prod", "a", "node.added", 1, `{"node":"n1","resources":{"cpu":8}},"import":"`+id+`"`)
	}
	s.record(run("first"))
	void := event("prod", "v", "event.voided", 2, `{"source":"rm1","id":"a","reason":"test"}`)
	for _, want := range []string{`"accepted":2,"known":1`, `"accepted":0,"known":3`} {
		s.do("POST /v1/events?wait=true&skip-known=true", run("first"), void, run("second")).is(http.StatusOK, want)
		s.do("GET /v1/labels").is(http.StatusOK, `"capacity":{"cpu":8}`)
	}
}

func TestRecordedAtIsAfterAnyWait(t *testing.T) {
	t.Parallel()
	s := start(t)
	o := obstruct(s, "records")
	var sending errgroup.Group
	sending.Go(func() error {
		_, err := s.try(t.Context(), "POST /v1/events?wait=true&skip-known=true", strings.NewReader(node("prod", "held")))
		return err
	})
	o.awaitStuck(1)
	stillHeld := time.Now().Truncate(time.Millisecond)
	must.OK(t, o.holder.Close(t.Context()))
	must.OK(t, sending.Wait())
	if at := decoded[report.Result[report.Record]](s.do("GET /v1/history?id=held")).Rows[0].RecordedAt; at.Before(stillHeld) {
		t.Errorf("the event is recorded at %s, though it still waited at %s", at, stillHeld)
	}
}
