package kafkalog

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func encodedBatch(t *testing.T, offset uint64, value string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	set := protocol.RecordSet{Version: 2, Records: kafka.NewRecordReader(kafka.Record{Value: kafka.NewBytes([]byte(value))})}
	if _, err := set.WriteTo(&buffer); err != nil {
		t.Fatal(err)
	}
	batch := buffer.Bytes()[4:] // after the set's size
	binary.BigEndian.PutUint64(batch, offset)
	return batch
}

func TestDamageIsNeitherDeliveredNorSkipped(t *testing.T) {
	const lengthAt, magicAt = 8, 16
	for name, damage := range map[string]func(batch []byte){
		"value":  func(batch []byte) { batch[bytes.Index(batch, []byte("100"))] = '9' },
		"magic":  func(batch []byte) { batch[magicAt] = 7 },
		"length": func(batch []byte) { batch[lengthAt] = 1 },
	} {
		damaged := encodedBatch(t, 1, "amount=100")
		damage(damaged)
		rest := append(damaged, encodedBatch(t, 2, "after")...) //nolint:gocritic // damaged is not used again
		fetched := &kmsg.FetchResponseTopicPartition{LastStableOffset: 3, RecordBatches: append(encodedBatch(t, 0, "before"), rest...)}
		if page, err := decodePage(fetched, 0); err != nil || len(page.Records) != 1 || page.Next != 1 {
			t.Errorf("%s: got %+v, %v; want only the record before the damage", name, page, err)
		}
		fetched.RecordBatches = rest
		if page, err := decodePage(fetched, 1); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %+v, %v; want an error", name, page, err)
		}
	}
}
