package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// Kind is a kind of anomaly.
type Kind string

// The kinds of anomaly.
const (
	Clamped          Kind = "clamped"
	UnknownNode      Kind = "unknown_node"
	UnknownContainer Kind = "unknown_container"
	AlreadyReleased  Kind = "already_released"
	NodeLost         Kind = "node_lost"
	Overcommitted    Kind = "overcommitted"
	Conflict         Kind = "conflict"
	Rejected         Kind = "rejected"
)

// Kinds returns every kind of anomaly.
func Kinds() []Kind {
	return []Kind{Clamped, UnknownNode, UnknownContainer, AlreadyReleased, NodeLost, Overcommitted, Conflict, Rejected}
}

// Anomaly is something that the log says and that should not have happened. It is never input to the books.
type Anomaly struct {
	ID        string
	Kind      Kind
	Time      int64
	Cause     Cause
	Node      string
	Container string
	// Amounts are nil where they do not apply.
	Requested, Applied, Shortfall, Lost *resources.Resources
	Reason                              string
}

// Cause names the record behind an anomaly. A rejected record has only a sequence.
type Cause struct {
	Source, ID string
	Sequence   int64
}

func anomalyOf(kind Kind, cause Entry) Anomaly {
	e := cause.Event
	return Anomaly{
		Kind: kind, Time: cause.Time(), Cause: Cause{e.Source, e.ID, cause.Sequence},
		Node: e.Data.Node, Container: e.Data.Container,
	}
}

func (a Anomaly) id(cluster string, raisedBy int64) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%s\x00%d\x00%s\x00%s\x00%d",
		a.Kind, cluster, a.Cause.Source, a.Cause.ID, a.Cause.Sequence, a.Node, a.Container, raisedBy))
	return hex.EncodeToString(digest[:16])
}

func (s *step) raise(a Anomaly) string {
	a.ID = a.id(s.Cluster, s.Sequence)
	s.Raised = append(s.Raised, a)
	return a.ID
}

func (a Anomaly) key() recall.AnomalyKey {
	return recall.AnomalyKey{Kind: string(a.Kind), Cause: a.Cause.Sequence}
}

// reconcile resolves the anomalies that are gone or changed, and raises those that are new or changed.
func (s *step) reconcile(open *recall.OpenAnomalies, before, after []Anomaly) {
	gone, come := difference(before, after, (*Anomaly).key, func(a, b *Anomaly) bool {
		// The cause fixes all else.
		return sameAmounts(a.Applied, b.Applied) && sameAmounts(a.Lost, b.Lost)
	})
	for _, a := range gone {
		if id, ok := (*open)[a.key()]; ok {
			s.Resolved = append(s.Resolved, id)
			delete(*open, a.key())
		}
	}
	for _, a := range come {
		open.Set(a.key(), s.raise(a))
	}
}

func sameAmounts(a, b *resources.Resources) bool {
	return a == b || (a != nil && b != nil && a.Equal(*b))
}
