package sources

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"

	"github.com/allocledger/allocledger/events"
)

const (
	// unnamed begins the text that an id is the digest of.
	unnamed = `{"specversion":"1.0","id":"-","source":"-","subject":"-"`
	// blankID is as long as every derived id.
	blankID = "--------------------"
)

// Identify sets the event's id from its type, time and data and whether it is inferred, so that whoever sees the same fact
// gives it the same id. It returns the event's fault if it is not valid.
func Identify(event *events.Event) error {
	content, err := events.Encode(&events.Event{
		ID: "-", Source: "-", Cluster: events.AllClusters, Type: event.Type, Time: event.Time, Inferred: event.Inferred, Data: event.Data, Fact: event.Fact,
	})
	if err == nil {
		event.ID = idOf(append([]byte(unnamed), content[len(unnamed):]...))
	}
	return err
}

// Encode is Identify and then events.Encode, for the cost of one. The event must have no extensions.
func Encode(event *events.Event) ([]byte, error) {
	event.ID = blankID
	record, err := events.Encode(event)
	if err != nil {
		return nil, err
	}
	// No value can pose as one of these keys, since its quotes are escaped.
	from := func(key string) int { return bytes.Index(record, []byte(key)) }
	rest := from(`,"data":`)
	if event.Inferred {
		rest = from(`,"inferred":`)
	}
	afterTime := rest
	if event.Import != "" {
		afterTime = from(`,"import":`)
	}
	content := append(make([]byte, 0, 512), unnamed...)
	event.ID = idOf(append(append(content, record[from(`,"type":`):afterTime]...), record[rest:]...))
	copy(record[from(blankID):], event.ID)
	return record, nil
}

func idOf(content []byte) string {
	digest := sha256.Sum256(content)
	return base64.RawURLEncoding.EncodeToString(digest[:15])
}
