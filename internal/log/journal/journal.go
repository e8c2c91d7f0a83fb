// Package journal numbers the log's records and chains their hashes.
package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// SenderHeader names who sent a record. The API sets it.
const SenderHeader = "allocledger-sender"

const (
	maxSenderBytes = 512
	// latestRecordedAt, the start of the year 3000, bounds what a stray timestamp can do to arithmetic on times.
	latestRecordedAt = 32503680000000
)

// Hash is a SHA-256 hash.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Entry is a record with its place in the chain.
type Entry struct {
	Sequence   int64
	Offset     int64
	RecordedAt int64 // Unix milliseconds
	Sender     string
	Bytes      []byte
	Hash       Hash
}

// Head is the end of a chain. The zero value is the empty chain.
type Head struct {
	Sequence   int64
	RecordedAt int64
	Hash       Hash
}

// Append gives the log's next record its place.
func (h *Head) Append(record kafkalog.Record) Entry {
	var sender string
	for _, header := range record.Headers {
		if header.Key == SenderHeader {
			sender = cleanSender(header.Value)
		}
	}
	h.Sequence++
	h.RecordedAt = min(max(h.RecordedAt, record.Time), latestRecordedAt)

	digest := sha256.Sum256(record.Value)
	link := append(make([]byte, 0, 160), h.Hash[:]...)
	link = binary.BigEndian.AppendUint64(link, uint64(h.Sequence))
	link = binary.BigEndian.AppendUint64(link, uint64(h.RecordedAt))
	h.Hash = sha256.Sum256(append(append(link, digest[:]...), sender...))
	return Entry{h.Sequence, record.Offset, h.RecordedAt, sender, record.Value, h.Hash}
}

// cleanSender makes any producer's header into text that Postgres can hold. Cleaning twice changes nothing.
func cleanSender(header []byte) string {
	text := string(header[:min(len(header), maxSenderBytes)])
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}

// NewRecord returns what to append to the log, so that it is journalled with a sender and at a time.
func NewRecord(bytes []byte, sender string, recordedAt int64) kafkalog.Record {
	return kafkalog.Record{Time: recordedAt, Value: bytes, Headers: []kafkalog.Header{{Key: SenderHeader, Value: []byte(sender)}}}
}
