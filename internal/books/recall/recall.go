// Package recall is what the ledger's rules ask of storage. It is apart from them so that it is no promise to users.
package recall

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// Store gives back what earlier effects recorded. What it says of identities and containers must reflect every earlier
// call of Apply. A lookup of several keys returns a value for each, in order: the zero value for one that is new.
// If all are new it may return nil. Lists of names and of open anomalies may have repeats.
type Store interface {
	// StoredThrough returns a sequence up to which what it says of nodes and calculators reflects the records.
	StoredThrough() int64
	// Identities returns, in log order, the records that stood under each identity, or conflicted with one that did.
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

// IdentityOf returns an event's identity.
func IdentityOf(e *events.Event) Identity { return Identity{e.Cluster, e.Source, e.ID} }

// TargetOf returns the identity that a void names.
func TargetOf(void *events.Event) Identity {
	return Identity{void.Cluster, void.Data.Source, void.Data.ID}
}

// Entry is an event and its place in the log.
type Entry struct {
	Sequence int64
	Event    *events.Event
}

// Use is one record's use of an Identity.
type Use struct {
	Entry
	Conflicted, Voided bool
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
	Kind          string
	CauseSequence int64
}

// NodeHistory adds what a node's own events do not tell.
type NodeHistory struct {
	History
	Allocated resources.Resources // the sum of the spans on it, in the allocated book, that have no end
	Horizon   int64
}

// Horizon is the time of the latest posting that a node, or a container on it, has ever had.
type Horizon struct {
	Node string
	Time int64
}
