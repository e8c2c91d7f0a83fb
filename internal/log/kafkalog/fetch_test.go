package kafkalog_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func (f *fixture) kcat(input string, arguments ...string) string {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), testenv.Need(f.t, "kcat"),
		append([]string{"-b", f.config.Brokers[0], "-t", f.Name(), "-p", "0"}, arguments...)...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		f.t.Fatalf("kcat: %v\n%s", err, &complaints)
	}
	return string(output)
}

func TestEveryCodecIsRead(t *testing.T) {
	t.Parallel()
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	for name, codec := range codecs {
		value := strings.Repeat(name, 500)
		t.Run(name+" from kcat", func(t *testing.T) {
			f := withTopic(t)
			f.kcat(value+"1\n"+value+"2\n", "-P", "-X", "compression.codec="+name)
			same(t, f.valuesFrom(0), []string{value + "1", value + "2"})
		})
		// Some librdkafka releases leave a batch uncompressed when they misjudge a new broker.
		t.Run(name+" from franz-go", func(t *testing.T) {
			f := withTopic(t)
			must.OK(t, f.producer(kgo.ProducerBatchCompression(codec)).ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
			same(t, f.valuesFrom(0), []string{value})
		})
	}
}

func TestKcatReadsWhatIsAppended(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	_, err := f.Append(t.Context(), []kafkalog.Record{
		{Time: 1234, Key: []byte("k"), Value: []byte("v"), Headers: []kafkalog.Header{{Key: "sender", Value: []byte("etl")}}},
	})
	must.OK(t, err)
	same(t, f.kcat("", "-C", "-c", "1", "-X", "check.crcs=true", "-f", "%o %T %k %s %h"), "0 1234 k v sender=etl")
}

func (f *fixture) begin(producer *kgo.Client, values ...string) {
	f.t.Helper()
	must.OK(f.t, producer.BeginTransaction())
	for _, value := range values {
		must.OK(f.t, producer.ProduceSync(f.t.Context(), kgo.StringRecord(value)).FirstErr())
	}
}

func (f *fixture) last() string {
	f.t.Helper()
	record, found, err := f.Last(f.t.Context())
	must.OK(f.t, err)
	if !found {
		return "none"
	}
	return fmt.Sprintf("%d %s", record.Offset, record.Value)
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	one, two := f.producer(kgo.TransactionalID(f.Name()+"1")), f.producer(kgo.TransactionalID(f.Name()+"2"))
	finish := func(producer *kgo.Client, how kgo.TransactionEndTry, end int64) {
		t.Helper()
		must.OK(t, producer.EndTransaction(t.Context(), how))
		f.awaitEnd(end)
	}
	same(t, f.last(), "none")
	f.begin(one, "aborted", "aborted") // 0, 1
	finish(one, kgo.TryAbort, 3)
	same(t, f.last(), "none")

	f.begin(one, "committed") // 3
	f.begin(two, "aborted")   // 4
	f.appendValues("plain")   // 5
	page, err := f.Fetch(t.Context(), 0, 0)
	must.OK(t, err)
	same(t, []int64{int64(len(page.Records)), page.Next, page.End}, []int64{0, 3, 3})

	finish(one, kgo.TryCommit, 4)
	finish(two, kgo.TryAbort, 8)
	f.begin(two, "committed later") // 8
	finish(two, kgo.TryCommit, 10)
	f.begin(one, "aborted", "aborted", "aborted", "aborted", "aborted") // 10 to 14
	finish(one, kgo.TryAbort, 16)

	same(t, f.last(), "8 committed later")
	for offset := range int64(17) {
		var want []string
		for at, value := range []string{3: "committed", 5: "plain", 8: "committed later"} {
			if value != "" && int64(at) >= offset {
				want = append(want, value)
			}
		}
		same(t, f.valuesFrom(offset), want)
	}
}

func TestFirstTimeSeesIntoAnOpenTransactionAndPastItsMarker(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	firstTime := func(offset int64) string {
		at, found, err := f.FirstTime(t.Context(), offset)
		must.OK(t, err)
		return fmt.Sprint(at, found)
	}
	producer := f.producer(kgo.TransactionalID(f.Name()))
	f.begin(producer)
	must.OK(t, producer.ProduceSync(t.Context(), &kgo.Record{Timestamp: time.UnixMilli(1000)}).FirstErr())
	same(t, firstTime(0), "1000 true")
	must.OK(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	f.awaitEnd(2)
	same(t, firstTime(1), "0 false")
	_, err := f.Append(t.Context(), []kafkalog.Record{{Time: 2000}, {Time: 3000}})
	must.OK(t, err)
	same(t, []string{firstTime(1), firstTime(3)}, []string{"2000 true", "3000 true"})
}

func TestTransactionsOfKcat(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	identity := "transactional.id=" + f.Name()
	dying := exec.CommandContext(t.Context(), testenv.Need(t, "kcat"), "-b", f.config.Brokers[0], "-t", f.Name(), "-p", "0", "-P", "-X", identity)
	input, err := dying.StdinPipe()
	must.OK(t, err)
	must.OK(t, dying.Start())
	_, err = input.Write(bytes.Repeat([]byte("aborted\n"), 2000))
	must.OK(t, err)
	must.Eventually(t, f.hasUncommittedRecords)
	must.OK(t, dying.Process.Kill())
	same(t, dying.Wait() != nil, true)

	f.kcat("committed\n", "-P", "-X", identity) // A producer's successor aborts what it left open.
	must.Eventually(t, func() error {
		if values := f.valuesFrom(0); len(values) == 0 {
			return errors.New("nothing is committed yet")
		}
		return nil
	})
	same(t, f.valuesFrom(0), []string{"committed"})
}

func (f *fixture) hasUncommittedRecords() error {
	ctx := f.t.Context()
	end, err := f.End(ctx)
	if err == nil && end == 0 {
		err = errors.New("the log is empty")
	}
	return err
}

func TestARecordLargerThanAFetchArrives(t *testing.T) {
	t.Parallel()
	f := withForeignTopic(t, map[string]string{"max.message.bytes": "8000000"})
	values := []string{"before", string(incompressible(3 << 20)), "after"}
	f.appendValues(values...)
	same(t, f.valuesFrom(0), values)
}

func TestAPageIsBoundedAfterDecompression(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	records, megabyte := make([]kafkalog.Record, 40), make([]byte, 1<<20)
	for i := range records {
		records[i].Value = megabyte
	}
	_, err := f.Append(t.Context(), records)
	must.OK(t, err)
	page, err := f.Fetch(t.Context(), 0, 0)
	must.OK(t, err)
	same(t, []int64{int64(len(page.Records)), page.Next, page.End}, []int64{16, 16, 40})
	same(t, len(f.readFrom(0)), 40)
}

func TestOffsetsOutsideTheLogAreRefused(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	f.appendValues("a", "b", "c")
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: f.Name(), Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 2}}}}
	_, err := request.RequestWith(t.Context(), f.other)
	must.OK(t, err)

	start, end, err := f.Bounds(t.Context())
	must.OK(t, err)
	same(t, []int64{start, end}, []int64{2, 3})
	for offset, want := range map[int64]error{-1: kafkalog.ErrOutOfRange, 1: kafkalog.ErrOutOfRange, 2: nil, 3: nil, 4: kafkalog.ErrOutOfRange} {
		if _, err := f.Fetch(t.Context(), offset, 0); !errors.Is(err, want) {
			t.Errorf("offset %d: got %v, want %v", offset, err, want)
		}
	}
}

func TestAWaitingFetchEndsWithARecordOrWithClose(t *testing.T) {
	t.Parallel()
	f := withTopic(t)
	results := make(chan error)
	go func() {
		for offset := range int64(2) {
			page, err := f.Fetch(t.Context(), offset, time.Hour)
			if err == nil && len(page.Records) != 1 {
				err = fmt.Errorf("got %d records", len(page.Records))
			}
			results <- err
		}
	}()
	f.appendValues("a")
	must.OK(t, <-results)
	f.client.Close()
	if err := <-results; !errors.Is(err, kafkalog.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}
