// Package ledger holds the rules of the books: records go in, postings and anomalies come out.
//
// A cluster's books are what its standing events give when they are sorted by time, ties in log order, and applied one
// by one. The ledger gets there record by record: it derives what a record touches as it was and as it now is, and posts
// the difference. It has no clock and does no I/O of its own, and its output depends on the records alone.
// Times are Unix milliseconds.
package ledger

import (
	"math"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/resources"
)

// Record is one record of the log.
type Record struct {
	Sequence   int64
	RecordedAt int64
	Cluster    string
	Event      *events.Event // nil if the record was refused; never changed after Apply has seen it
	Refusal    string
	Rules      events.Rules // those that the records before it adopted; zero is as the first
	// IdentityHash is for a store that has worked it out already.
	IdentityHash int32
}

// Entry is an event and its place in the log.
type Entry = recall.Entry

// Outcome says what became of a record.
type Outcome string

// The outcomes. An event stands after Applied or NothingToVoid, until it is voided.
const (
	Applied       Outcome = "applied"
	Duplicate     Outcome = "duplicate"
	Conflicting   Outcome = "conflict"
	Refused       Outcome = "rejected"
	StaysVoid     Outcome = "stays_void"
	NothingToVoid Outcome = "nothing_to_void"
	Superseded    Outcome = "superseded"
)

// Outcomes returns every outcome.
func Outcomes() []Outcome {
	return []Outcome{Applied, Duplicate, Conflicting, Refused, StaysVoid, NothingToVoid, Superseded}
}

// Effect is all that one record did.
type Effect struct {
	Outcome  Outcome
	Voided   Entry // the event that the record cancelled, if Voided.Event is not nil
	Postings []Posting
	Resolved []string // anomaly ids
	Raised   []Anomaly
	// Horizons is for a store: each node whose horizon moved.
	Horizons []recall.Horizon
	// NeedsLimits says that the record was applied, and that later rules would have refused it.
	NeedsLimits bool
}

// weight is about how many rows the effect makes.
func (e *Effect) weight() int {
	weight := len(e.Resolved) + 4*len(e.Raised)
	for i := range e.Postings {
		weight += 1 + e.Postings[i].Size.Len()/4
	}
	return weight
}

// reset keeps the memory that nearly every record needs, unless an earlier one made it large.
func (e *Effect) reset() {
	const usualPostings = 4
	postings, horizons := e.Postings, e.Horizons
	if *e = (Effect{}); cap(postings) <= usualPostings && cap(horizons) <= usualPostings {
		e.Postings, e.Horizons = postings[:0], horizons[:0]
	}
}

// Ledger applies a log's records. It is not safe for concurrent use.
type Ledger struct {
	store       recall.Store
	identities  map[recall.HashedIdentity]*identity
	containers  map[recall.Name]*container
	nodes       map[recall.Name]*node
	calculators map[string]timeline
	statements  *recall.Statements
	strained    map[string]map[*node]struct{} // by cluster
	hasAllNodes map[string]bool               // the clusters whose present nodes are all in memory

	batches        int64
	batchEnd       int64 // the last sequence of the batch being applied
	usedContainers []*container
	lingering      []containerUse
	usedNodes      []nodeUse
	effects        []Effect
}

// New returns an empty ledger that keeps every event in memory.
func New() *Ledger { return Resume(nothingStored{}) }

// Resume is for the projector. Its ledger goes on from what a store holds, and fetches from it what records name.
func Resume(store recall.Store) *Ledger {
	return &Ledger{
		store:       store,
		identities:  map[recall.HashedIdentity]*identity{},
		containers:  map[recall.Name]*container{},
		nodes:       map[recall.Name]*node{},
		calculators: map[string]timeline{},
		strained:    map[string]map[*node]struct{}{},
		hasAllNodes: map[string]bool{},
	}
}

// Apply returns the effect of each record. Records must come in the order of their sequences, each once.
// The effects are good until the next call. Only a store causes errors, and after one the Ledger must be thrown away.
func (l *Ledger) Apply(records []Record) ([]Effect, error) { return l.ApplySome(records, math.MaxInt) }

// ApplySome is for the projector. It is like Apply, but stops after the record with which the effects come to about so many rows.
func (l *Ledger) ApplySome(records []Record, rows int) ([]Effect, error) {
	if len(records) == 0 {
		return nil, nil
	}
	l.forget()
	l.batches++
	l.batchEnd = records[len(records)-1].Sequence
	identities, err := l.prefetch(records)
	if err != nil {
		return nil, err
	}
	l.effects = slices.Grow(l.effects[:0], len(records))[:len(records)]
	effects := l.effects
	step := step{Ledger: l, records: records, prefetched: identities, wasAllocated: map[nodeResource]resources.Amount{}}
	for i, record := range records {
		effects[i].reset()
		step.Record, step.Effect, step.touched = record, &effects[i], step.touched[:0]
		if err := step.run(); err != nil {
			return nil, err
		}
		if rows -= effects[i].weight(); rows <= 0 {
			clear(effects[i+1:])
			return effects[:i+1], nil
		}
	}
	return effects, nil
}

// step is the application of one record.
type step struct {
	*Ledger
	Record
	*Effect
	records      []Record // of the batch
	prefetched   []*identity
	touched      []touchedNode
	wasAllocated map[nodeResource]resources.Amount // of those outside usualNames that the record has moved
	// before and after are scratch space, kept from record to record.
	before, after walk
}

func (s *step) run() error {
	if s.Event == nil {
		s.refuse(s.Refusal)
		return nil
	}
	var own, target *identity
	if own = s.nextIdentity(); s.Event.Type == events.EventVoided {
		target = s.nextIdentity()
	}
	if s.Event.Type == events.RulesAdopted {
		if s.Outcome = Duplicate; s.Rules.After(s.Event) > s.Rules {
			s.Outcome = Applied
		}
		return nil
	}
	if s.Rules.Supersedes(s.Event) {
		s.Outcome = Superseded
		return nil
	}
	if own.standing.Event == nil {
		reason, err := s.overLimit()
		if err != nil || (reason != "" && s.Rules >= events.HolderLimits) {
			s.refuse(reason)
			return err
		}
		s.NeedsLimits = reason != ""
		if reason, err = s.againstStatements(target); err != nil || reason != "" {
			s.refuse(reason)
			return err
		}
	}
	if s.Outcome = s.admit(own); s.Outcome != Applied {
		return nil
	}
	if target == nil {
		return s.amend(edit{Entry: s.entry()})
	}
	if s.Voided = s.cancel(target); s.Voided.Event == nil {
		s.Outcome = NothingToVoid
		return nil
	}
	return s.amend(edit{Entry: s.Voided, remove: true})
}

// refuse may also be the end of a valid event that the books cannot take. It must come before admit.
func (s *step) refuse(reason string) {
	s.Outcome = Refused
	s.raise(Anomaly{Kind: Rejected, Time: s.RecordedAt, Cause: Cause{Sequence: s.Sequence}, Reason: reason})
}

func (s *step) entry() Entry { return Entry{Sequence: s.Sequence, Event: s.Event} }

// amend changes the standing events by one, and posts the difference.
func (s *step) amend(change edit) (err error) {
	switch change.Event.About() {
	case events.AboutContainer:
		err = s.amendContainer(change)
	case events.AboutNode:
		err = s.amendNode(change)
	case events.AboutCalculator:
		err = s.amendCalculator(change)
	default:
		s.amendStatements(change)
		return nil
	}
	if err != nil {
		return err
	}
	return s.judgeTouchedNodes(change.Time())
}
