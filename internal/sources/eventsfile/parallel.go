package eventsfile

import (
	"bytes"
	"cmp"
	"runtime"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// line is one event of a file, which may not have been decoded yet.
type line struct {
	number int
	record []byte
	event  *events.Event
}

// chunk is some lines, and a channel that is closed once they are prepared.
type chunk struct {
	lines    []line
	prepared chan struct{}
}

// inParallel hands a file's lines to take in order. While take has some, other processors prepare the next.
func inParallel(file sources.File, prepare func(*line), take func(*line) error) error {
	const chunkBytes, lineBytes = 128 << 10, 64
	var underWay []chunk
	var filling []line
	var size int
	var refusal error
	// start begins on the lines in hand, and then takes the oldest chunks until only so many are under way.
	start := func(most int) error {
		next := chunk{filling, make(chan struct{})}
		underWay, filling, size = append(underWay, next), make([]line, 0, len(filling)), 0
		go func() {
			defer close(next.prepared)
			for i := range next.lines {
				prepare(&next.lines[i])
			}
		}()
		for ; len(underWay) > most && refusal == nil; underWay = underWay[1:] {
			<-underWay[0].prepared
			for i := 0; i < len(underWay[0].lines) && refusal == nil; i++ {
				refusal = take(&underWay[0].lines[i])
			}
		}
		return refusal
	}
	err := split(file, func(number int, record []byte) error {
		if filling, size = append(filling, line{number: number, record: bytes.Clone(record)}), size+lineBytes+len(record); size < chunkBytes {
			return nil
		}
		return start(min(2*runtime.GOMAXPROCS(0), 16))
	})
	// What is wrong with an earlier line comes before what stopped the splitting.
	return cmp.Or(start(0), err)
}
