package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestKcatWritesEventsAndReadsTheirAnomalies(t *testing.T) {
	program := testenv.Need(t, "kcat")
	s := runningSite(t)
	kcat := func(input []byte, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, append(args, "-b", s.kafka.Brokers[0])...)
		cmd.Stdin = bytes.NewReader(input)
		out, err := cmd.Output()
		must.OK(s, err)
		return out
	}
	kcat(bytes.Join([][]byte{
		event("1", "node.added", 0, `{"node":"n1","resources":{"cpu":4,"memory":"8Gi"}}`),
		[]byte("not an event \xff"),
		event("2", "resources.removed", 1, `{"node":"n1","resources":{"cpu":6,"memory":"1Gi"}}`),
	}, []byte("\n")), "-P", "-t", s.eventsTopic())

	labels := rows[state.Label](s, state.Labels.Spec(), "wait=true")
	if got := fmt.Sprint(labels[0].Capacity); len(labels) != 1 || got != "map[memory:7516192768]" {
		t.Errorf("the capacity is %s in %d labels", got, len(labels))
	}
	var seen []string
	for line := range bytes.Lines(kcat(nil, "-C", "-t", s.kafka.Prefix+".anomalies", "-c", "2", "-o", "beginning")) {
		var published struct {
			Type, Subject string
			Data          report.Anomaly
		}
		must.OK(s, json.Unmarshal(line, &published))
		a := published.Data
		seen = append(seen, fmt.Sprintf("%s %q %s %v %v %v %v", published.Type, published.Subject, a.Kind, a.Cause, a.Requested, a.Applied, a.Shortfall))
	}
	want := `anomaly.raised "" rejected {  2} map[] map[] map[]` + "\n" +
		`anomaly.raised "c" clamped {s 2 3} map[cpu:6 memory:1073741824] map[cpu:4 memory:1073741824] map[cpu:2]`
	if got := strings.Join(seen, "\n"); got != want {
		t.Errorf("the anomalies topic has\n%s\nwant\n%s", got, want)
	}
	if kept := rows[report.Record](s, audit.History.Spec(), "outcome=rejected"); len(kept) != 1 || string(kept[0].Bytes) != "not an event \xff" {
		t.Errorf("the rejected record was not kept whole: %+v", kept)
	}
}

func TestATopicThatWouldLoseRecordsIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	s.administer(&kmsg.CreateTopicsRequest{TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: s.eventsTopic(), NumPartitions: 1, ReplicationFactor: 1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "retention.ms", Value: new("604800000")}},
	}}})
	must.Eventually(t, func() error {
		_, _, err := s.topics().Events().Bounds(t.Context())
		return err
	})
	_, err := server.Start(t.Context(), s.config())
	expectError(t, err, "kafka-configs")
	expectError(t, err, "retention.ms=-1")
}

func (s *site) expectHalted(why string) {
	s.Helper()
	s.awaitProblem(why)
	if role := s.status(false).Projector; role != "halted" {
		s.Errorf("the projector is %s", role)
	}
	_, err := s.ledger.Send(s.Context(), [][]byte{event("late", "node.removed", 0, `{"node":"n"}`)}, report.SendOptions{})
	expectError(s.T, err, why)
	_, err = s.ledger.Rebuild(s.Context(), nil)
	expectError(s.T, err, "does not match the books")
	s.server.Run("verify").Exits(1)
}

func TestALogThatLostItsStartBuildsNoBooks(t *testing.T) {
	s := busySite(t)
	before := s.reports()
	s.administer(&kmsg.DeleteRecordsRequest{TimeoutMillis: 30_000, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: s.eventsTopic(), Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 10}},
	}}})
	s.expectHalted("has lost its start")
	s.server.Run("verify").Exits(1, "begins at offset 10")
	s.expectReports(before)
	s.export()

	s.stop()
	s.postgres = testenv.Postgres(t)
	s.start()
	if s.awaitProblem("has lost its start"); s.status(false).Sequence != 0 {
		t.Error("books were built from part of the log")
	}
}

func TestAnotherLogUnderTheSameNameBuildsNoBooks(t *testing.T) {
	s := busySite(t)
	before, sequence := s.reports(), s.status(false).Sequence
	s.deleteTopic()
	s.expectHalted("is gone")

	fill := func(count int64) {
		records := make([]kafkalog.Record, count)
		for i := range records {
			records[i].Value = event(fmt.Sprint(i), "node.added", 0, `{"node":"n","resources":{}}`)
		}
		must.Eventually(t, func() error {
			topic := s.topics().Events()
			if err := topic.Ensure(t.Context(), true); err != nil {
				return err
			}
			_, err := topic.Append(t.Context(), records)
			return err
		})
	}
	fill(5)
	s.expectHalted("is behind Postgres")
	fill(sequence)
	s.expectHalted("recreated or rewritten")
	s.expectReports(before)
}
