package kafkalog

import (
	"bytes"
	"errors"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestABatchIsCompressedWithAWindowOfItsOwnSize(t *testing.T) {
	batch := bytes.Repeat([]byte("an event"), maxBatchBytes/8)
	for range 2 { // The second may get the first's encoder.
		var compressed bytes.Buffer
		writer := kafka.Zstd.Codec().NewWriter(&compressed)
		_, err := writer.Write(batch)
		var frame zstd.Header
		if err := errors.Join(err, writer.Close(), writer.Close(), frame.Decode(compressed.Bytes())); err != nil {
			t.Fatal(err)
		}
		if frame.WindowSize != 1<<20 {
			t.Errorf("the window has %d bytes", frame.WindowSize)
		}
		if plain, err := kgo.DefaultDecompressor().Decompress(compressed.Bytes(), kgo.CodecZstd); err != nil || !bytes.Equal(plain, batch) {
			t.Errorf("%d bytes of %d came back, and %v", len(plain), len(batch), err)
		}
	}
}
