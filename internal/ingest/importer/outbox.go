package importer

import (
	"encoding/binary"
	"encoding/json"
)

// outbox holds records in the order of sending: the voids that lead, the events by time, and the other voids.
type outbox struct {
	spool
	key []byte
}

const (
	leading byte = iota
	inTime
	trailing
)

func newOutbox() *outbox { return &outbox{spool: spool{limit: runBytes}} }

func (o *outbox) addItem(i item) error {
	o.key = binary.BigEndian.AppendUint64(append(o.key[:0], inTime), uint64(i.event.Time.UnixMilli())) // Times are after 1970.
	o.key = binary.BigEndian.AppendUint64(append(o.key, byte(i.rank)), i.ordinal)
	return o.add(o.key, i.record)
}

func (o *outbox) addVoids(phase byte, voids []json.RawMessage) error {
	for _, void := range voids {
		if err := o.add([]byte{phase}, void); err != nil {
			return err
		}
	}
	return nil
}
