package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

const adminTimeoutMillis = int32(must.Patience / time.Millisecond)

// outsider is someone else's client of a site's Kafka.
type outsider struct {
	*site
	*kgo.Client
}

func (s *site) eventsTopic() string { return s.kafka.Prefix + ".events" }

// outsider produces to the partition that a record names, which is 0 unless it says otherwise.
func (s *site) outsider(options ...kgo.Opt) *outsider {
	s.t.Helper()
	connection, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.kafka.Brokers...), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.DefaultProduceTopic(s.eventsTopic()), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must.OK(s.t, err)
	s.t.Cleanup(connection.Close)
	return &outsider{s, connection}
}

func (o *outsider) produce(partition int32, values [][]byte) (records []*kgo.Record) {
	o.t.Helper()
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: value})
	}
	ctx, cancel := context.WithTimeout(o.t.Context(), must.Patience)
	defer cancel()
	must.OK(o.t, o.ProduceSync(ctx, records...).FirstErr())
	return records
}

const readUncommitted, readCommitted = 0, 1

func (o *outsider) end(topic string) (int64, error) { return o.endAt(topic, readUncommitted) }

func (o *outsider) hasOpenTransaction() bool {
	end, endErr := o.end(o.eventsTopic())
	stable, stableErr := o.endAt(o.eventsTopic(), readCommitted)
	return endErr == nil && stableErr == nil && stable < end
}

func (o *outsider) endAt(topic string, isolation int8) (int64, error) {
	request, partition := kmsg.NewPtrListOffsetsRequest(), kmsg.NewListOffsetsRequestTopicPartition()
	request.IsolationLevel, partition.Timestamp = isolation, -1
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	response, err := request.RequestWith(o.t.Context(), o)
	if err != nil {
		return 0, err
	}
	found := response.Topics[0].Partitions[0]
	return found.Offset, kerr.ErrorForCode(found.ErrorCode)
}

// read returns the committed records of a topic's partition 0.
func (o *outsider) read(topic string) (records []*kgo.Record, err error) {
	end, err := o.end(topic)
	if err != nil {
		return nil, err
	}
	consumer := o.outsider(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(o.t.Context(), must.Patience)
	defer cancel()
	for next := int64(0); next < end; {
		fetched := consumer.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			return nil, err
		}
		for _, record := range fetched.Records() {
			if next = record.Offset + 1; !record.Attrs.IsControl() {
				records = append(records, record)
			}
		}
	}
	return records, nil
}

// groupHasCaughtUp looks where lag tools do.
func (o *outsider) groupHasCaughtUp() error {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = o.kafka.Prefix
	response, err := request.RequestWith(o.t.Context(), o)
	if err != nil {
		return err
	}
	if len(response.Topics) == 0 {
		return errors.New("the consumer group has no offset")
	}
	end, err := o.end(o.eventsTopic())
	if copied := response.Topics[0].Partitions[0].Offset; err == nil && copied != end {
		err = fmt.Errorf("the consumer group is at offset %d, and the log ends at %d", copied, end)
	}
	return err
}

func (o *outsider) addPartition() {
	o.t.Helper()
	request := kmsg.CreatePartitionsRequest{
		TimeoutMillis: adminTimeoutMillis, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: o.eventsTopic(), Count: 2}},
	}
	response, err := request.RequestWith(o.t.Context(), o)
	must.OK(o.t, err)
	must.OK(o.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func (o *outsider) deleteTopic(topic string) {
	o.t.Helper()
	request := kmsg.DeleteTopicsRequest{
		TimeoutMillis: adminTimeoutMillis, TopicNames: []string{topic}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}},
	}
	response, err := request.RequestWith(o.t.Context(), o)
	must.OK(o.t, err)
	must.OK(o.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func (o *outsider) createTopic(topic string) {
	o.t.Helper()
	request := kmsg.CreateTopicsRequest{TimeoutMillis: adminTimeoutMillis, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: topic, NumPartitions: 1, ReplicationFactor: 1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "retention.ms", Value: new("-1")}},
	}}}
	must.Eventually(o.t, func() error {
		response, err := request.RequestWith(o.t.Context(), o)
		must.OK(o.t, err)
		return kerr.ErrorForCode(response.Topics[0].ErrorCode)
	})
}
