// Package archive writes the whole log to an export file, and restores an installation from one.
//
// The file is gzipped JSON Lines: a header, then a line for each record. docs/audit.md describes it.
package archive

import (
	"time"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

const (
	formatName    = "allocledger-export"
	formatVersion = 1
)

// Summary says which log a file holds.
type Summary struct {
	Records  int64  `json:"records"`
	HeadHash string `json:"head_hash"`
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Summary
}

// line holds a record as text where it is UTF-8, and otherwise in base64.
type line struct {
	Sequence   int64     `json:"sequence"`
	RecordedAt time.Time `json:"recorded_at"`
	Sender     string    `json:"sender"`
	Hash       string    `json:"hash"`
	Text       string    `json:"record,omitempty"`
	Bytes      []byte    `json:"record_base64,omitempty"`
}

func lineOf(entry *journal.Entry) line {
	l := line{Sequence: entry.Sequence, RecordedAt: time.UnixMilli(entry.RecordedAt).UTC(), Sender: entry.Sender, Hash: entry.Hash.String()}
	if utf8.Valid(entry.Bytes) {
		l.Text = string(entry.Bytes)
	} else {
		l.Bytes = entry.Bytes
	}
	return l
}

func (l *line) record() kafkalog.Record {
	record := journal.NewRecord(append(l.Bytes, l.Text...), l.Sender, l.RecordedAt.UnixMilli())
	if record.Time == 0 {
		record.Time = -1 // Kafka's "no timestamp", since Append takes 0 for now.
	}
	return record
}
