package faults

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// record sends an event, and returns the ids of the anomalies that it raises.
func (in *instance) record(kind, data string) (raised []string) {
	in.t.Helper()
	event := fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"rm","subject":"prod","type":%q,"time":"2025-01-01T00:00:00Z","data":%s}`,
		rand.Text(), kind, data)
	for _, anomaly := range must.Get(in.api().Send(in.t.Context(), [][]byte{event}, report.SendOptions{Wait: true}))(in.t).Rows[0].Anomalies {
		raised = append(raised, anomaly.ID)
	}
	return raised
}

func (s *site) anomaliesTopic() string { return s.kafka.Prefix + ".anomalies" }

func TestAnAnomalyTooLargeForItsTopicIsAbridged(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.add(s.kafka.Brokers, s.postgres)
	in.start()
	testenv.SetTopic(t, s.kafka.Brokers, s.anomaliesTopic(), "max.message.bytes=2000")
	resources := map[string]int{}
	for range 64 {
		resources[strings.ToLower("r"+rand.Text()+rand.Text()+rand.Text())] = 1
	}
	var want []string
	expect := func(abridged bool, raised []string) {
		want = append(want, fmt.Sprint(raised[0], " ", abridged))
	}
	in.record("node.added", `{"node":"n1","resources":{"cpu":1}}`)
	for _, node := range []string{"absent1", "absent2"} {
		expect(true, in.record("resources.removed", fmt.Sprintf(`{"node":"n1","resources":%s}`, must.Get(json.Marshal(resources))(t))))
		expect(false, in.record("node.removed", fmt.Sprintf(`{"node":%q}`, node)))
	}

	broker := s.outsider()
	must.Eventually(t, func() error {
		var got []string
		for _, record := range must.Get(broker.read(s.anomaliesTopic()))(t) {
			event, anomaly := readWithSDK(t, record)
			got = append(got, fmt.Sprint(anomaly.ID, " ", event.Extensions()["abridged"] == true))
		}
		return errorUnless(slices.Equal(got, want), fmt.Sprint("the topic has ", got, ", want ", want))
	})
	in.awaitHealth(healthy)
}

func TestEveryInstanceSaysThatPublishingIsStuck(t *testing.T) {
	s := newSite(t, begin(t))
	for range 2 {
		s.add(s.kafka.Brokers, s.postgres).start()
	}
	leader := s.leader()
	testenv.SetTopic(t, s.kafka.Brokers, s.anomaliesTopic(), "max.message.bytes=100")
	leader.record("node.removed", `{"node":"absent"}`)
	leader.awaitHealth(health{ready: true, problem: "max.message.bytes"})
	for _, in := range s.instances {
		in.awaitHealth(health{ready: true, problem: "anomalies are not reaching their topic"})
	}
	testenv.SetTopic(t, s.kafka.Brokers, s.anomaliesTopic(), "max.message.bytes=1000000")
	for _, in := range s.instances {
		in.awaitHealth(healthy)
	}
}

func TestTheCloudEventsSDKReadsTheAnomaliesTopic(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.add(s.kafka.Brokers, s.postgres)
	in.start()
	broker := s.outsider()
	broker.produce(0, [][]byte{[]byte("garbage")})
	in.record("node.added", `{"node":"n1","resources":{"cpu":1}}`)
	in.record("container.allocated", `{"container":"c1","node":"n1","resources":{"cpu":2}}`)
	in.record("resources.added", `{"node":"n1","resources":{"cpu":1}}`)

	want := []string{"anomaly.raised rejected ", "anomaly.raised overcommitted prod", "anomaly.resolved overcommitted prod"}
	must.Eventually(t, func() error {
		var got []string
		for _, record := range must.Get(broker.read(s.anomaliesTopic()))(t) {
			event, anomaly := readWithSDK(t, record)
			got = append(got, fmt.Sprint(event.Type(), " ", anomaly.Kind, " ", event.Subject()))
		}
		return errorUnless(slices.Equal(got, want), fmt.Sprintf("the topic has %q, want %q", got, want))
	})
}

func readWithSDK(t *testing.T, record *kgo.Record) (*event.Event, report.Anomaly) {
	t.Helper()
	message := sarama.ConsumerMessage{Key: record.Key, Value: record.Value}
	for _, header := range record.Headers {
		message.Headers = append(message.Headers, &sarama.RecordHeader{Key: []byte(header.Key), Value: header.Value})
	}
	read := must.Get(binding.ToEvent(t.Context(), kafka_sarama.NewMessageFromConsumerMessage(&message)))(t)
	must.OK(t, read.Validate())
	var anomaly report.Anomaly
	must.OK(t, read.DataAs(&anomaly))
	return read, anomaly
}
