package faults

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var garbage = [][]byte{
	nil, {}, {0}, []byte("\xff\xfe\xfd"), []byte("{\"id\":\"a\x00b\"}"), []byte(`{"subject":"\ud800"}`), bytes.Repeat([]byte("["), 10_000),
	[]byte(strings.Replace(spareEvent, "n1", `n\u0000`, 1)), []byte(strings.Replace(spareEvent, "n1", "n\xc3", 1)),
}

func TestForeignRecordsOfEveryCodecAndGarbage(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.serve(1)
	for _, codec := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		for _, record := range s.outsider(kgo.ProducerBatchCompression(codec)).produce(0, slices.Concat(s.load.round(), garbage)) {
			s.load.acknowledge(nil, record.Offset, record.Value)
		}
	}
	hostile := &kgo.Record{Key: []byte("\x00\xff"), Value: []byte(spareEvent), Headers: []kgo.RecordHeader{
		{Key: "allocledger-sender", Value: []byte("u\x00\xff")}, {Key: "\xff"},
	}}
	must.OK(t, s.outsider().ProduceSync(t.Context(), hostile).FirstErr())
	s.load.acknowledge(nil, hostile.Offset, hostile.Value)
	s.killAndRestart(in, 1)
	s.finish()
	s.expectNoFailures()
}

// validLines is a round's valid events, one on each line, under cluster names that start with a word.
func (s *site) validLines(word string) []byte {
	text := bytes.Join(slices.DeleteFunc(s.load.round(), isInvalid), []byte("\n"))
	return append(bytes.ReplaceAll(text, []byte(`"subject":"`), []byte(`"subject":"`+word)), '\n')
}

// expectTransactions demands that the books have every committed line, and nothing that was aborted.
func (s *site) expectTransactions(in *instance, committed []byte) {
	s.t.Helper()
	status, err := in.api().Status(s.t.Context(), true)
	must.OK(s.t, err)
	var records int64
	for _, cluster := range status.Clusters {
		if strings.HasPrefix(cluster.Cluster, "aborted") {
			s.t.Errorf("the aborted cluster %s is in the books", cluster.Cluster)
		}
		for _, source := range cluster.Sources {
			if strings.HasPrefix(cluster.Cluster, "committed") {
				records += source.Records
			}
		}
	}
	if want := int64(bytes.Count(committed, []byte("\n"))); records != want {
		s.t.Errorf("the books have %d committed records, want %d", records, want)
	}
}

func TestTransactionsOfLibrdkafka(t *testing.T) {
	s := newSite(t, begin(t))
	kcat := func(codec string) *exec.Cmd {
		return exec.Command(testenv.Need(t, "kcat"), "-P", "-b", s.kafka.Brokers[0], "-t", s.eventsTopic(), "-p", "0", "-z", codec,
			"-X", "transactional.id="+s.kafka.Prefix, "-X", "transaction.timeout.ms=600000")
	}
	dying := kcat("gzip")
	in := s.serve(1)
	input, err := dying.StdinPipe()
	must.OK(t, err)
	producer := testenv.Start(t, dying)
	_, err = input.Write(bytes.Repeat(s.validLines("aborted"), 3))
	must.OK(t, err)
	broker := s.outsider()
	must.Eventually(t, func() error { return errorUnless(broker.hasOpenTransaction(), "kcat has sent nothing") })
	s.load.awaitWrites(in, 20) // These queue behind the open transaction.
	in.awaitHealth(heldBack)
	producer.Kill()

	// A producer's successor aborts what it left open.
	var committed []byte
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		next, text := kcat(codec), s.validLines("committed")
		next.Stdin, committed = bytes.NewReader(text), append(committed, text...)
		testenv.Run(t, next).Succeeds()
	}
	s.finish()
	s.expectTransactions(in, committed)
	s.expectNoFailures()
}

func TestSomeoneAddsAPartition(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.serve(1)
	s.outsider().addPartition()
	must.Eventually(t, func() error {
		return s.outsider().ProduceSync(t.Context(), &kgo.Record{Partition: 1, Value: []byte(spareEvent)}).FirstErr()
	})
	in.awaitHealth(health{ready: true, problem: "1 RECORDS ARE NOT IN THE BOOKS", metrics: []string{"allocledger_stray_records 1"}})
	s.awaitProgress(in)
	s.killAndRestart(in, 1)
	s.awaitProgress(in)
	s.stopAndAudit()
	s.expectNoFailures()
}

func TestSomeoneDeletesTheAnomaliesTopic(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.serve(1)
	broker, topic := s.outsider(), s.kafka.Prefix+".anomalies"
	broker.deleteTopic(topic)
	s.awaitProgress(in)
	must.Eventually(t, func() error {
		_, err := broker.end(topic)
		return err
	})
	s.finish()
	s.expectNoFailures()
}
