package tables

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
)

// keptHistory holds the events of a live container to which nothing unusual has happened, so that its next event needs no query.
type keptHistory struct {
	whole  bool // it has every standing event, and the container has no open anomaly
	packed packed
}

const maxKeptBytes = 1 << 10

// note follows a record about the container.
func (k *keptHistory) note(record *Record, effect *ledger.Effect) {
	switch {
	case !k.whole || effect.Outcome != ledger.Applied:
	case effect.Voided.Event != nil || record.Event.Type == events.ContainerReleased || len(k.packed) > maxKeptBytes:
		*k = keptHistory{}
	default:
		k.packed = k.packed.with(recall.Entry{Sequence: record.Sequence, Event: record.Event})
	}
}
