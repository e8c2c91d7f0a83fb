// Package recall is what the ledger's rules ask of storage. It is apart from them so that it is no promise to users.
package recall

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// Store gives back what earlier effects recorded. What it says of identities and parked containers reflects every
// earlier call of Apply. A lookup of several keys returns a value for each, in order: the zero value for one
// that is new. If all are new it may return nil. Lists of names may have repeats.
type Store interface {
	// StoredThrough returns a sequence up to which what it says of nodes and calculators reflects the records.
	StoredThrough() int64
	// Identities returns, in log order, the records that stood under each identity, or conflicted with one that did.
	Identities(identities []HashedIdentity) ([][]Use, error)
	// Containers hands some containers to the ledger. Park takes one back, with its entries in order of time.
	Containers(names []Name) ([]History, error)
	Park(name Name, history History)
	Nodes(names []Name) ([]NodeHistory, error)
	// ContainersOn returns at least the containers with a span on the node that touches [from, to].
	ContainersOn(node Name, from, to int64) ([]string, error)
	// NodeNames returns every node of a cluster.
	NodeNames(cluster string) ([]string, error)
	// Calculators returns a cluster's standing cluster.configured events.
	Calculators(cluster string) ([]Entry, error)
	Statements() (*Statements, error)
}

// Statements is what stands of billing's configuration and its statements, in log order.
type Statements struct {
	Billings []Entry
	Closed   []*events.Statement
	Parts    map[string]int64 // how many statement.lines each id has
}

// Name names a node or a container.
type Name struct{ Cluster, Name string }

// Identity identifies an event.
type Identity struct{ Cluster, Source, ID string }

// Hash is the value of the journal's identity column, and never 0. Different identities may share one.
func (i Identity) Hash() int32 {
	text := make([]byte, 0, 160)
	for _, part := range [...]string{i.Cluster, i.Source, i.ID} {
		text = append(append(text, part...), 0)
	}
	digest := sha256.Sum256(text)
	return cmp.Or(int32(binary.BigEndian.Uint32(digest[:])), 1)
}

// HashedIdentity is an identity and its hash.
type HashedIdentity struct {
	Identity
	Hash int32
}

// Hashed returns the identity with its hash.
func (i Identity) Hashed() HashedIdentity { return HashedIdentity{i, i.Hash()} }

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

// Time returns the event's time in Unix milliseconds.
func (e Entry) Time() int64 { return e.Event.Time.UnixMilli() }

// Use is one record's use of an Identity.
type Use struct {
	Entry
	Conflicted bool
	Void       *events.Event // what cancelled it, or the event that it conflicted with
}

// History is what is recorded of one container or node: its standing events, in any order, and its open anomalies.
// An anomaly that names both belongs to the container.
type History struct {
	Entries []Entry
	Open    OpenAnomalies
}

// AnomalyKey tells apart the open anomalies of one container or node.
type AnomalyKey struct {
	Kind  string
	Cause int64 // a sequence
}

// OpenAnomalies holds ids. It is nil until one is set.
type OpenAnomalies map[AnomalyKey]string

// Set adds an anomaly.
func (o *OpenAnomalies) Set(key AnomalyKey, id string) {
	if *o == nil {
		*o = OpenAnomalies{}
	}
	(*o)[key] = id
}

// NodeHistory adds what a node's own events do not tell.
type NodeHistory struct {
	History
	Allocated map[string]resources.Amount // the sum of the spans on it, in the allocated book, that have no end
	Horizon   int64
}

// Horizon is the time of the latest posting that a node, or a container on it, has ever had.
type Horizon struct {
	Node string
	Time int64
}
