package local

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// refuseFutureTimestamps does what message.timestamp.after.max.ms does on Apache Kafka, which this broker ignores.
// One such record would hold up the recorded time of all that follow. The journal itself disbelieves one in another unit.
func refuseFutureTimestamps(cluster *kfake.Cluster) {
	cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response, refused := request.ResponseKind().(*kmsg.ProduceResponse), false
		latest := time.Now().Add(kafkalog.MaxTimestampLead).UnixMilli()
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				var batch kmsg.RecordBatch
				refused = refused || (batch.ReadFrom(partition.Records) == nil && batch.MaxTimestamp > latest && batch.MaxTimestamp <= journal.LatestTimestamp)
				answer.Partitions = append(answer.Partitions,
					kmsg.ProduceResponseTopicPartition{Partition: partition.Partition, ErrorCode: kerr.InvalidTimestamp.Code, BaseOffset: -1})
			}
			response.Topics = append(response.Topics, answer)
		}
		if refused && request.(*kmsg.ProduceRequest).Acks == 0 {
			return nil, kerr.InvalidTimestamp, true // Such a producer reads no answer, so it is hung up on.
		}
		return response, nil, refused
	})
}
