package kafkalog

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxPageBytes ends a page after the batch that takes it past this size, decompressed.
const maxPageBytes = 16 << 20

var errPageFull = errors.New("the page is full")

// An inflater decompresses into a buffer that it keeps. Batches seldom state their
// full size, and growing a new buffer for each allocates five times as much.
type inflater struct {
	decompressor kgo.Decompressor
	scratch      []byte
}

var inflaters = sync.Pool{New: func() any {
	i := &inflater{scratch: make([]byte, 2*maxBatchBytes)}
	i.decompressor = kgo.DefaultDecompressor(i)
	return i
}}

func (i *inflater) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return i.scratch }

func (*inflater) PutDecompressBytes([]byte) {}

func inflate(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	i := inflaters.Get().(*inflater)
	defer inflaters.Put(i)
	plain, err := i.decompressor.Decompress(compressed, codec)
	return bytes.Clone(plain), err
}

// pageBudget refuses further batches once a page is full.
type pageBudget struct {
	usedBytes int
	exhausted bool
}

func (b *pageBudget) Decompress(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if b.usedBytes >= maxPageBytes {
		b.exhausted = true
		return nil, errPageFull
	}
	plain, err := inflate(compressed, codec)
	b.usedBytes += len(plain)
	return plain, err
}

// decodePage checks and unpacks fetched batches. The records before a damaged batch are returned
// first, and the fetch that starts at the damage fails.
func decodePage(fetched *kmsg.FetchResponseTopicPartition, offset int64) (Page, error) {
	var budget pageBudget
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted()}
	decoded, next := kgo.ProcessFetchPartition(options, fetched, &budget, nil)
	if decoded.Err != nil && !budget.exhausted {
		if len(decoded.Records) == 0 {
			return Page{}, fmt.Errorf("damaged batch: %w", decoded.Err)
		}
		// The decoder steps over some kinds of damage, which a ledger must not.
		next = decoded.Records[len(decoded.Records)-1].Offset + 1
	}
	// A broker always sends its first batch whole, so a reader that cannot pass it would spin.
	if next == offset && len(fetched.RecordBatches) > 0 && offset < fetched.LastStableOffset {
		return Page{}, errors.New("damaged batch: it is cut short")
	}
	return Page{Records: convert(decoded.Records), Next: next, End: fetched.LastStableOffset}, nil
}

func convert(decoded []*kgo.Record) []Record {
	headerCount := 0
	for _, record := range decoded {
		headerCount += len(record.Headers)
	}
	records, headers := make([]Record, len(decoded)), make([]Header, 0, headerCount)
	for i, record := range decoded {
		records[i] = Record{Offset: record.Offset, Time: record.Timestamp.UnixMilli(), Key: record.Key, Value: record.Value}
		if len(record.Headers) == 0 {
			continue
		}
		first := len(headers)
		for _, header := range record.Headers {
			headers = append(headers, Header(header))
		}
		records[i].Headers = headers[first:len(headers):len(headers)]
	}
	return records
}
