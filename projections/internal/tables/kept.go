package tables

import (
	"encoding/binary"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
)

// keptHistory holds the records of a live container to which nothing unusual has happened, so that its next event
// needs no query. As plain bytes they take a third of the memory of decoded events, and the collector need not scan them.
type keptHistory struct {
	whole   bool // it has every standing event, and the container has no open anomaly
	records []byte
}

const maxKeptBytes = 2 << 10

// note follows a record about the container.
func (k *keptHistory) note(record *Record, effect *ledger.Effect) {
	switch {
	case !k.whole || effect.Outcome != ledger.Applied:
	case effect.Voided.Event != nil || record.Event.Type == events.ContainerReleased || len(k.records)+len(record.Bytes) > maxKeptBytes:
		*k = keptHistory{}
	default:
		k.records = append(make([]byte, 0, len(k.records)+len(record.Bytes)+binary.MaxVarintLen64), k.records...)
		k.records = binary.AppendVarint(binary.AppendVarint(k.records, record.Sequence), int64(len(record.Bytes)))
		k.records = append(k.records, record.Bytes...)
	}
}

func (k *keptHistory) entries() (entries []ledger.Entry, err error) {
	entries = make([]ledger.Entry, 0, 2)
	for rest := k.records; len(rest) > 0; {
		sequence, width := binary.Varint(rest)
		length, more := binary.Varint(rest[width:])
		rest = rest[width+more:]
		entry, err := decodeEntry(sequence, rest[:length])
		if err != nil {
			return nil, err
		}
		entries, rest = append(entries, entry), rest[length:]
	}
	return entries, nil
}
