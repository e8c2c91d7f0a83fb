package archive

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// maxLineBytes has room for a rejected record far over any usual broker's limit, with every byte escaped.
const maxLineBytes = 256 << 20

var errNotExport = errors.New("it is not a file that `allocledger export` wrote")

// Check reads a whole export, and works its hash chain out afresh.
func Check(file io.Reader) (Summary, error) {
	return read(file, func(kafkalog.Record, journal.Head) error { return nil })
}

// read calls visit with each record that is sound, and the chain's head after it.
func read(file io.Reader, visit func(kafkalog.Record, journal.Head) error) (Summary, error) {
	text, err := gzip.NewReader(file)
	if err != nil {
		return Summary{}, errNotExport
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	var first header
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &first) != nil || first.Format != formatName {
		return Summary{}, errNotExport
	}
	if first.Version != formatVersion {
		return Summary{}, fmt.Errorf("the export has format version %d, and this allocledger reads version %d; use a newer one", first.Version, formatVersion)
	}
	var head journal.Head
	damaged := func(sequence int64, cause error) (Summary, error) {
		return Summary{}, fmt.Errorf("the export is damaged at sequence %d of %d: %w", sequence, first.Records, cause)
	}
	for lines.Scan() && lines.Err() == nil {
		var l line
		if err := json.Unmarshal(lines.Bytes(), &l); err != nil {
			return damaged(head.Sequence+1, errors.New("the line cannot be read"))
		}
		record := l.record()
		if entry := head.Append(record); entry.Sequence != l.Sequence {
			return damaged(entry.Sequence, fmt.Errorf("the record is missing, and %d comes in its place", l.Sequence))
		} else if entry.Hash.String() != l.Hash {
			return damaged(entry.Sequence, errors.New("the record does not match its hash"))
		}
		if err := visit(record, head); err != nil {
			return Summary{}, err
		}
	}
	switch {
	case lines.Err() != nil:
		return damaged(min(head.Sequence+1, first.Records), lines.Err())
	case head.Sequence < first.Records:
		return damaged(head.Sequence+1, errors.New("the file ends before it"))
	case head.Sequence > first.Records || head.Hash.String() != first.HeadHash:
		return damaged(head.Sequence, errors.New("the chain does not end at the header's hash"))
	}
	return first.Summary, nil
}
