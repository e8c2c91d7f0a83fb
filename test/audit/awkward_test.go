package audit

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

func (s *site) expectToRestore() {
	s.Helper()
	fresh := emptySite(s.T)
	must.OK(s, fresh.restore(s.export()))
	fresh.start()
	fresh.expectReports(s.reports())
	fresh.mustRun("verify")
}

func node(id string) []byte {
	return event(id, "node.added", 0, `{"node":"`+id+`","resources":{"cpu":1}}`)
}

func TestATimestampInMicrosecondsMovesNoRecordedTime(t *testing.T) {
	s := busySite(t)
	s.send(node("earlier"))
	testenv.SetTopic(t, s.kafka.Brokers, s.eventsTopic(), "message.timestamp.after.max.ms=9223372036854775807")
	must.Eventually(t, func() error {
		_, err := s.topics().Events().Append(t.Context(), []kafkalog.Record{{Time: time.Now().UnixMicro() / 200, Value: node("far")}})
		return err
	})
	s.appendWithMicroseconds(node("micro"))
	s.send(node("later"))
	for _, id := range []string{"far", "micro", "later"} {
		if got := rows[report.Record](s, audit.History.Spec(), "id="+id+"&known-at=now"); len(got) != 1 {
			t.Errorf("%s is not known now: %+v", id, got)
		}
	}
	s.expectToRestore()
}

// appendWithMicroseconds builds the batch itself, since the client counts in nanoseconds and would overflow.
func (s *site) appendWithMicroseconds(value []byte) {
	record := kmsg.Record{Value: value}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	now := time.Now().UnixMicro()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: 1, Records: record.AppendTo(nil),
	}
	const beforeLength, beforeChecked = 12, 21
	batch.Length = int32(len(batch.AppendTo(nil)) - beforeLength)
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[beforeChecked:], crc32.MakeTable(crc32.Castagnoli)))
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 9) // Later ones name the topic by its id.
	producer := must.Get(kgo.NewClient(kgo.SeedBrokers(s.kafka.Brokers...), kgo.MaxVersions(versions)))(s)
	defer producer.Close()
	answer := must.Get(producer.SeedBrokers()[0].Request(s.Context(), &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: s.eventsTopic(), Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}}},
	}}))(s)
	must.OK(s, kerr.ErrorForCode(answer.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode))
}

func TestATimestampHoursAheadIsRefused(t *testing.T) {
	s := runningSite(t)
	_, err := s.topics().Events().Append(t.Context(), []kafkalog.Record{{Time: time.Now().Add(3 * time.Hour).UnixMilli(), Value: node("n")}})
	expectError(t, err, "Invalid Timestamp")
}

func TestAnExportWithTheLargestRecordRestores(t *testing.T) {
	s := busySite(t)
	garbage := make([]byte, 1<<20-100)
	_, _ = rand.Read(garbage)
	producer := must.Get(kgo.NewClient(kgo.SeedBrokers(s.kafka.Brokers...), kgo.ProducerBatchMaxBytes(2<<20), kgo.ProducerBatchCompression(kgo.NoCompression())))(t)
	defer producer.Close()
	must.OK(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: s.eventsTopic(), Value: garbage}).FirstErr())
	s.status(true)
	s.expectToRestore()
}

func TestAForeignRecordWithARestoresHeaderCounts(t *testing.T) {
	s := busySite(t)
	before := s.status(false).Sequence
	marked := kafkalog.Record{Value: node("marked"), Headers: []kafkalog.Header{{Key: "allocledger-sequence", Value: []byte("1")}}}
	s.append(marked, marked)
	if got := rows[report.Record](s, audit.History.Spec(), "id=marked"); len(got) != 2 || s.status(false).Sequence != before+2 {
		t.Errorf("two records were sent, and the history has %+v", got)
	}
	s.mustRun("verify")
	s.expectToRestore()
}

func TestHalfARestoreIsNotServed(t *testing.T) {
	s := busySite(t)
	fresh, total := emptySite(t), s.status(false).Sequence
	topic := fresh.topics().Events()
	must.OK(t, topic.Ensure(t.Context(), true))
	for i, record := range must.Get(s.topics().Events().Fetch(t.Context(), 0, 0))(t).Records[:3] {
		must.Get(topic.Append(t.Context(), []kafkalog.Record{journal.Restored(record, int64(i+1), total)}))(t)
	}
	_, err := server.Start(t.Context(), fresh.config())
	expectError(t, err, fmt.Sprintf("was interrupted after 3 of %d records", total))

	must.OK(t, fresh.restore(s.export()))
	fresh.start()
	fresh.expectReports(s.reports())
}

func TestAVoidCannotBeForestalled(t *testing.T) {
	s := runningSite(t)
	s.send(node("n1"), node("n2"))
	s.mustRun("void", "--cluster", "c", "--node", "n1", "--reason", "r", "--yes")
	used := rows[report.Record](s, audit.History.Spec(), "type=event.voided")[0].ID

	// A writer takes the id that the last void had, and the same for the next event.
	for _, id := range []string{used, strings.Replace(used, "void-1-", "void-2-", 1)} {
		s.send(bytes.Replace(event(id, "label.configured", 0, `{"label":"x","exclusive":true}`), []byte(`"s"`), []byte(`"allocledger"`), 1))
	}
	s.server.Run("void", "--cluster", "c", "--node", "n2", "--reason", "r", "--yes").Exits(0, "Voided 1 event")
	s.server.Run("nodes", "--at", "2026-03-02").Exits(0).Hides("n1", "n2")
}
