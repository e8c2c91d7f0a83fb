package kafkalog_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestRecordsComeBackExactly(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	records := []kafkalog.Record{
		{Offset: 0, Time: 1_700_000_000_123, Key: []byte("key"), Value: []byte("a\x00\xff"), Headers: []kafkalog.Header{
			{Key: "sender", Value: []byte("etl")}, {Key: "sender", Value: []byte{}}, {Key: "null"},
		}},
		{Offset: 1, Time: 1, Key: []byte{}, Value: []byte{}},
		{Offset: 2, Time: time.Now().UnixMilli()},
		{Offset: 3, Time: 946_684_800_000, Headers: []kafkalog.Header{{Key: "other", Value: []byte("1")}}},
		{Offset: 4, Time: -1}, // what a foreign record without a timestamp has
	}
	offsets, err := f.Append(t.Context(), records)
	must.OK(t, err)
	same(t, offsets, []int64{0, 1, 2, 3, 4})
	same(t, f.readFrom(0), records)
	same(t, f.readFrom(3), records[3:])
}

func TestZeroTimeMeansNow(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	before := time.Now().UnixMilli()
	f.appendValues("a")
	if got := f.readFrom(0)[0].Time; got < before || got > time.Now().UnixMilli() {
		t.Errorf("got time %d for a record written just after %d", got, before)
	}
}

func TestConcurrentCallsKeepTheirOrderAndOffsets(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	const callers, each = 1500, 5 // more callers than the queue holds
	offsets := make([][]int64, callers)
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			records := make([]kafkalog.Record, each)
			for i := range records {
				records[i].Value = fmt.Appendf(nil, "%d/%d", caller, i)
			}
			var err error
			if offsets[caller], err = f.Append(t.Context(), records); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	values := f.valuesFrom(0)
	same(t, len(values), callers*each)
	for caller := range callers {
		same(t, len(offsets[caller]) == each && slices.IsSorted(offsets[caller]), true)
		for i, offset := range offsets[caller] {
			same(t, values[offset], fmt.Sprintf("%d/%d", caller, i))
		}
	}
}

func TestBigCallsAreSplitUnderTheBrokersLimit(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"1048588", "30000"} {
		f := withForeignTopic(t, map[string]string{"max.message.bytes": limit})
		records := make([]kafkalog.Record, 300)
		for i := range records {
			records[i].Value = incompressible(10_000)
		}
		offsets, err := f.Append(t.Context(), records)
		must.OK(t, err)
		stored := f.readFrom(0)
		same(t, len(stored), len(records))
		for i, record := range stored {
			if record.Offset != offsets[i] || !bytes.Equal(record.Value, records[i].Value) {
				t.Fatalf("limit %s: record %d differs", limit, i)
			}
		}
	}
}

func TestAnOversizeRecordFailsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	f := withForeignTopic(t, map[string]string{"max.message.bytes": "5000"})
	var group sync.WaitGroup
	for caller := range 40 {
		group.Go(func() {
			size, want := 10, error(nil)
			if caller%4 == 0 {
				size, want = 6000, kafkalog.ErrTooLarge
			}
			if _, err := f.Append(t.Context(), []kafkalog.Record{{Value: incompressible(size)}}); !errors.Is(err, want) {
				t.Errorf("%d bytes: got %v, want %v", size, err, want)
			}
		})
	}
	group.Wait()
	same(t, len(f.readFrom(0)), 30)
}

func benchmarkRecords() []kafkalog.Record {
	records := make([]kafkalog.Record, 10_000)
	for i := range records {
		records[i].Headers = []kafkalog.Header{{Key: "sender", Value: []byte("etl")}}
		records[i].Value = fmt.Appendf(nil, `{"id":"%x","container":"c%d","padding":"%0200d"}`, incompressible(12), i, 0)
	}
	return records
}

func BenchmarkAppend(b *testing.B) {
	f, records := withTopic(b), benchmarkRecords()
	for b.Loop() {
		_, err := f.Append(b.Context(), records)
		must.OK(b, err)
	}
	b.ReportMetric(float64(b.N*len(records))/b.Elapsed().Seconds(), "records/s")
}

func BenchmarkFetch(b *testing.B) {
	f, count := withTopic(b), 0
	for range 10 {
		_, err := f.Append(b.Context(), benchmarkRecords())
		must.OK(b, err)
	}
	for b.Loop() {
		page, err := f.Fetch(b.Context(), 0, 0)
		must.OK(b, err)
		count += len(page.Records)
	}
	b.ReportMetric(float64(count)/b.Elapsed().Seconds(), "records/s")
	b.ReportMetric(float64(count/b.N), "records/op")
}
