package faults

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestKafkaIsUnreachable(t *testing.T) {
	s := newSite(t, begin(t))
	relay, brokers := s.relayKafka()
	in := s.run(s.add(brokers, s.postgres))
	s.awaitProgress(in)

	relay.setDown(true)
	for _, restart := range []bool{false, true} {
		if restart {
			in.kill()
			in.start()
		}
		in.awaitHealth(kafkaDown)
		in.expectWritesRefused()
		in.expectReportsAnswered()
	}
	relay.setDown(false)
	s.finish()
	s.expectOnlyOutages("Kafka")
}

// kafkaRequests are those whose loss matters: after each, the ledger cannot know what the broker did.
func (s *site) kafkaRequests() map[string]matcher {
	return map[string]matcher{
		"events":    kafkaRequest(kmsg.Produce, s.eventsTopic()),
		"anomalies": kafkaRequest(kmsg.Produce, s.kafka.Prefix+".anomalies"),
		"fetch":     kafkaRequest(kmsg.Fetch, s.eventsTopic()),
	}
}

func (s *site) behindRelays() (in *instance, kafka, postgres *relay) {
	kafka, brokers := s.relayKafka()
	postgres, url := s.relayPostgres()
	in = s.run(s.add(brokers, url))
	s.awaitProgress(in)
	return in, kafka, postgres
}

func TestConnectionsAreCutAfterTheRequest(t *testing.T) {
	s := newSite(t, begin(t))
	in, kafka, postgres := s.behindRelays()
	for _, request := range s.kafkaRequests() {
		kafka.cutAfter(request)
		s.awaitProgress(in)
	}
	for _, request := range []matcher{projectorSends("commit"), projectorSends("COPY "), projectorLooksUp} {
		postgres.cutAfter(request)
		s.awaitProgress(in)
	}
	s.finish()
	s.expectOnlyOutages("Kafka")
	if len(s.load.failures) == 0 {
		t.Error("the write whose answer was cut was reported as acknowledged")
	}
}

// There is no standby here, so the instance must notice by itself.
func TestTheProjectorsConnectionsStall(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]matcher{"commit": projectorSends("commit"), "lookup": projectorLooksUp} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, begin(t))
			relay, postgres := s.relayPostgres()
			s.awaitProgress(s.run(s.add(s.kafka.Brokers, postgres)))
			relay.stallAfter(request)
			s.finish()
			s.expectNoFailures()
		})
	}
}
