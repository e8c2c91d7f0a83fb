package kafkalog

import (
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// windowBytes covers a whole batch. With kafka-go's own setting each encoder holds 16 MiB, and compresses no better.
const windowBytes = 1 << 20

// kafka-go takes its codecs from this table alone.
func init() { compress.Codecs[compress.Zstd] = batchCodec{&compress.ZstdCodec} }

type batchCodec struct{ compress.Codec }

func (batchCodec) NewWriter(out io.Writer) io.WriteCloser {
	encoder := encoders.Get().(*zstd.Encoder)
	encoder.Reset(out)
	return &pooledEncoder{encoder}
}

var encoders = sync.Pool{New: func() any {
	// Only an invalid option is an error.
	encoder, _ := zstd.NewWriter(nil, zstd.WithWindowSize(windowBytes), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
		zstd.WithEncoderLevel(zstd.SpeedFastest))
	return encoder
}}

type pooledEncoder struct{ *zstd.Encoder }

// Close may be called again, as kafka-go does.
func (p *pooledEncoder) Close() error {
	if p.Encoder == nil {
		return nil
	}
	err := p.Encoder.Close()
	p.Reset(nil)
	encoders.Put(p.Encoder)
	p.Encoder = nil
	return err
}
