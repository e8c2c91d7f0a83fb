package kafkalog

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxPageBytes ends a page after the batch that takes it past this size, decompressed.
const maxPageBytes = 16 << 20

var errPageFull = errors.New("the page is full")

// An inflater decompresses the batches of one page, and refuses more once that is full. It keeps its buffer:
// batches seldom state their full size, and growing a new one for each allocates five times as much.
type inflater struct {
	codecs    kgo.Decompressor
	scratch   []byte
	pageBytes int
}

var inflaters = sync.Pool{New: func() any {
	i := &inflater{scratch: make([]byte, 2*maxBatchBytes)}
	i.codecs = kgo.DefaultDecompressor(i)
	return i
}}

func (i *inflater) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return i.scratch }

func (*inflater) PutDecompressBytes([]byte) {}

func (i *inflater) Decompress(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if i.pageBytes >= maxPageBytes {
		return nil, errPageFull
	}
	plain, err := i.codecs.Decompress(compressed, codec)
	i.pageBytes += len(plain)
	return bytes.Clone(plain), err
}

// decodePage checks and unpacks fetched batches. The records before a damaged batch are returned
// first, and the fetch that starts at the damage fails.
func decodePage(fetched *kmsg.FetchResponseTopicPartition, offset int64) (Page, error) {
	if err := brokerError(fetched.ErrorCode); err != nil {
		return Page{}, err
	}
	i := inflaters.Get().(*inflater)
	defer inflaters.Put(i)
	i.pageBytes = 0
	decoded, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted()}, fetched, i, nil)
	if decoded.Err != nil && !errors.Is(decoded.Err, errPageFull) {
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
	page := Page{Records: make([]Record, len(decoded.Records)), Next: next, End: fetched.LastStableOffset}
	for n, r := range decoded.Records {
		page.Records[n] = Record{Offset: r.Offset, Time: r.Timestamp.UnixMilli(), Key: r.Key, Value: r.Value, Headers: r.Headers}
		// The library multiplies milliseconds into 64 bits of nanoseconds, and what has wrapped is no whole millisecond.
		page.Records[n].TimeOverflows = r.Timestamp.Nanosecond()%int(time.Millisecond) != 0
	}
	return page, nil
}
