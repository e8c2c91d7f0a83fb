package projections

import (
	"errors"
	"fmt"
	"testing"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// storeWithLog has a log in which so many containers start, each in an application of its own, and then all but the last end.
func storeWithLog(t *testing.T, containers int) (*Store, *kafkalog.Topic) {
	const envelope = `{"specversion":"1.0","id":"%d","source":"s","subject":"c","type":"container.%s","time":"2026-03-01T00:00:0%dZ","data":{"container":"c%d"%s}}`
	records := make([]kafkalog.Record, 2*containers-1)
	for i := range records {
		if records[i].Value = fmt.Appendf(nil, envelope, i, "released", 2, i-containers, ""); i < containers {
			records[i].Value = fmt.Appendf(nil, envelope, i, "allocated", 0, i, fmt.Sprintf(`,"app":"a%d","node":"n%d","resources":{"cpu":1}`, i, i%100))
		}
	}
	return storeWithRecords(t, records)
}

func storeWithRecords(t *testing.T, records []kafkalog.Record) (*Store, *kafkalog.Topic) {
	store := must.Get(Open(t.Context(), testenv.Postgres(t), nil))(t)
	t.Cleanup(store.Close)
	kafka := kafkalog.Open(testenv.Kafka(t))
	t.Cleanup(kafka.Close)
	if err := kafka.Events().Ensure(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	must.Get(kafka.Events().Append(t.Context(), records))(t)
	return store, kafka.Events()
}

func livePipeline(t *testing.T, store *Store, log *kafkalog.Topic, batchRecords int) *pipeline {
	conn := must.Get(store.connect(t.Context()))(t)
	line := must.Get(store.newPipeline(t.Context(), conn, 1, fromTopic(log), batchRecords))(t)
	line.committed = func(*tables.Batch) {}
	t.Cleanup(func() {
		line.close(t.Context())
		disconnect(t.Context(), conn)
	})
	return line
}

func TestASecondWriterIsFencedOff(t *testing.T) {
	store, log := storeWithLog(t, 3)
	first, second := livePipeline(t, store, log, 0), livePipeline(t, store, log, 0)
	if err := first.advance(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	if err := second.advance(t.Context(), 5); !errors.Is(err, tables.ErrSuperseded) {
		t.Errorf("the second writer got %v", err)
	}
	if head := must.Get(store.head(t.Context()))(t); head.Sequence != 2 {
		t.Errorf("the books are at sequence %d", head.Sequence)
	}
}

// The log has enough names for the dictionaries to forget some, and a batch has several parts.
func TestWhatMemoryForgetsIsReadBack(t *testing.T) {
	if testing.Short() {
		t.Skip("the log is long")
	}
	const containers = 90_000
	store, log := storeWithLog(t, containers)
	for _, until := range []int64{containers + 100, 2*containers - 1} {
		if err := livePipeline(t, store, log, 7000).advance(t.Context(), until); err != nil {
			t.Fatal(err)
		}
	}
	var got string
	err := store.pool.QueryRow(t.Context(), `SELECT concat_ws(' ', (SELECT allocated FROM allocledger.label_totals),
		(SELECT allocated_seconds FROM allocledger.usage('2026-03-01 00:00Z', '2026-03-01 00:00:10Z')),
		(SELECT count(*) FROM allocledger_books_1.apps), (SELECT count(*) FROM allocledger.anomalies))`).Scan(&got)
	if want := fmt.Sprint("1 ", 2*(containers-1)+10, " ", containers, " 0"); err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	expectSameAsReplay(t, store, log)
}

func expectSameAsReplay(t *testing.T, store *Store, log *kafkalog.Topic) {
	t.Helper()
	projector := Projector{Store: store, Log: log}
	if result := must.Get(projector.Verify(t.Context(), nil, func(report.Progress) {}))(t); len(result.Differences) > 0 {
		t.Errorf("a replay differs: %v", result.Differences)
	}
}

func TestAReplayGoesOnWithIndexesOnceItsFinderIsFull(t *testing.T) {
	store, log := storeWithLog(t, 300)
	must.Get(log.Append(t.Context(), must.Get(log.Fetch(t.Context(), 0, 0))(t).Records[:50]))(t)
	must.OK(t, livePipeline(t, store, log, 0).advance(t.Context(), 649))
	projector := Projector{Store: store, Log: log}
	result := must.Get(projector.replay(t.Context(), func(report.Progress) {}, func(run *replay) error {
		run.findable = 200
		sameLog, err := run.compareWithLive(t.Context(), everyRow)
		if !sameLog || run.deferred.lookups != nil {
			t.Errorf("the log is the same: %t; the indexes that are not built: %q", sameLog, run.deferred.lookups)
		}
		return err
	}))(t)
	if len(result.Differences) > 0 || result.Sequence != 649 {
		t.Errorf("the replay gave %+v", result)
	}
}

func TestAFilterKnowsWhatWasStoredBeforeIt(t *testing.T) {
	store, log := storeWithLog(t, 3)
	if err := livePipeline(t, store, log, 0).advance(t.Context(), 3); err != nil {
		t.Fatal(err)
	}
	must.Get(log.Append(t.Context(), must.Get(log.Fetch(t.Context(), 0, 0))(t).Records[:1]))(t)
	line := livePipeline(t, store, log, 0)
	if err := errors.Join(line.preparer.FilterSearches(t.Context(), 3, 3), line.advance(t.Context(), 6)); err != nil {
		t.Fatal(err)
	}
	var got string
	err := store.pool.QueryRow(t.Context(), `SELECT concat_ws(' ', (SELECT allocated FROM allocledger.label_totals),
		(SELECT outcome FROM allocledger.events WHERE sequence = 6), (SELECT count(*) FROM allocledger.anomalies))`).Scan(&got)
	if want := "1 duplicate 0"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestABatchThatTakesTooLongEndsEarly(t *testing.T) {
	store, log := storeWithLog(t, 1500)
	line := livePipeline(t, store, log, 0)
	var largest int
	line.batchTime, line.committed = 0, func(batch *tables.Batch) { largest = max(largest, batch.Records) }
	if err := line.advance(t.Context(), 2999); err != nil || largest != stretchRecords {
		t.Errorf("the largest batch had %d records (%v)", largest, err)
	}
}
