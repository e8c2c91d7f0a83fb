package ledger

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// Store gives back what earlier effects recorded. It must reflect the records that Forget asks for, and may reflect
// later ones. A lookup of several keys returns a value for each, in order: the zero value for one that is new.
// If all are new it may return nil. Lists of names and of open anomalies may have repeats.
type Store interface {
	// Identities returns, in log order, the records with each identity whose outcome was Applied, NothingToVoid or Conflicting.
	Identities(identities []Identity) ([][]Use, error)
	Containers(names []Name) ([]History, error)
	Nodes(names []Name) ([]NodeHistory, error)
	// ContainersOn returns at least the containers with a span on the node that touches [from, to].
	ContainersOn(node Name, from, to int64) ([]string, error)
	// NodeNames returns every node of a cluster.
	NodeNames(cluster string) ([]string, error)
	// Calculators returns a cluster's standing cluster.configured events.
	Calculators(cluster string) ([]Entry, error)
}

// Name names a node or a container.
type Name struct{ Cluster, Name string }

// Identity identifies an event.
type Identity struct{ Cluster, Source, ID string }

// Entry is an event and its place in the log.
type Entry struct {
	Sequence int64
	Event    *events.Event
}

// Use is one record's use of an Identity.
type Use struct {
	Entry
	Outcome Outcome
	Voided  bool
}

// History is what is recorded of one container or node: its standing events, in any order, and its open anomalies.
// An anomaly that names both belongs to the container.
type History struct {
	Entries []Entry
	Open    []OpenAnomaly
}

// OpenAnomaly is enough of an anomaly to resolve it.
type OpenAnomaly struct {
	ID            string
	Kind          Kind
	CauseSequence int64
}

// NodeHistory adds what a node's own events do not tell.
type NodeHistory struct {
	History
	Allocated resources.Resources // the sum of the spans on it, in the Allocated book, that have no end
	Horizon   int64
}
