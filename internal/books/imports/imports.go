// Package imports decides which events stand when several inputs tell of the same work.
//
// The log keeps what every import told, also where a newer one tells it otherwise. What should stand of one job,
// container or node follows from the standing imports alone, whatever the order in which they came and went. Importing,
// replacing and voiding are therefore one operation: change the set of standing imports, and record the difference.
// The package does no I/O.
package imports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

// Source is the source of the events that the ledger makes itself.
const Source = "allocledger"

// Import is what the log says of one import in one cluster. One that has only an ID is not on record: its sender
// merely gave events an import attribute.
type Import struct {
	ID string
	*events.ImportStart
	Started   int64 // the sequence of its first fact
	StartedAt time.Time
	Files     []events.ImportFile
	// Order breaks ties between inputs that were taken at the same instant.
	Order int64
	// Holds are the records of others that the input had too, and that it therefore did not send.
	Holds Sequences

	Finished bool
	// Withdrawn is the sequence of its withdrawal, or 0.
	Withdrawn int64
	// Changed is the sequence of its last record, and ClearedThrough the last that has been accounted for since it stopped standing.
	Changed, ClearedThrough int64
}

func (i *Import) String() string {
	switch {
	case i.ID == "":
		return "the ledger"
	case i.ImportStart != nil && i.Digest == "":
		return i.ID // a file of the import that is being made
	}
	return "import " + i.ID
}

// Stands reports whether the books follow the import.
func (i *Import) Stands() bool { return i.Withdrawn == 0 && (i.ImportStart == nil || i.Finished) }

// standsBehind reports whether the books follow one of its records. A sender may go on using an id that is not on
// record after it was voided.
func (i *Import) standsBehind(sequence int64) bool {
	return i.Stands() || (i.ImportStart == nil && sequence > i.Withdrawn)
}

// Shows reports whether a withdrawal would be news.
func (i *Import) Shows() bool { return i.Withdrawn == 0 || i.standsBehind(i.Changed) }

// LeftOver reports whether the books may still show an import that was interrupted or withdrawn.
func (i *Import) LeftOver() bool {
	return !i.Stands() && (i.ClearedThrough < 0 || (i.ImportStart != nil && i.Changed > i.ClearedThrough))
}

// State says in a word whether it stands.
func (i *Import) State() string {
	switch {
	case i.standsBehind(i.Changed):
		return "standing"
	case i.Withdrawn > 0:
		return "voided"
	}
	return "unfinished"
}

func (i *Import) readings() []events.ImportReading {
	if i.ImportStart == nil {
		return nil
	}
	return i.Readings
}

// reading returns how the import read one source, or nil if its events are to be taken as they are.
func (i *Import) reading(source string) *events.ImportReading {
	if at := slices.IndexFunc(i.readings(), func(r events.ImportReading) bool { return r.Source == source }); at >= 0 {
		return &i.Readings[at]
	}
	return nil
}

// Catalog is a cluster's imports that are on record or were withdrawn, in the order in which they began.
type Catalog []*Import

// Extent is the first and last sequence of the records that carry an import's id.
type Extent struct{ First, Last int64 }

// NewCatalog reads facts that are in order of sequence.
func NewCatalog(facts []recall.Entry, extents map[string]Extent) Catalog {
	var catalog Catalog
	byID, orders := map[string]*Import{}, map[string]int64{}
	for _, fact := range facts {
		// One that came in an imported file speaks of another log.
		about, ok := fact.Event.Fact.(events.AboutImport)
		if !ok || fact.Event.Import != "" {
			continue
		}
		i := byID[about.ImportID()]
		if i == nil {
			i = &Import{ID: about.ImportID(), Started: fact.Sequence, Order: fact.Sequence, Changed: extents[about.ImportID()].Last}
			byID[i.ID], catalog = i, append(catalog, i)
		}
		i.take(fact.Sequence, fact.Event.Time, about, extents[i.ID])
	}
	for _, i := range catalog {
		if i.ImportStart == nil || !i.Stands() {
			continue
		}
		// The same input is no newer for being imported again.
		if _, repeats := orders[i.Digest]; !repeats {
			orders[i.Digest] = i.Order
		}
		i.Order = orders[i.Digest]
	}
	return catalog
}

func (i *Import) take(sequence int64, at time.Time, about events.AboutImport, extent Extent) {
	switch fact := about.(type) {
	case *events.ImportStart:
		// A start after the fact would make a standing import look interrupted, and so let a writer void it.
		if i.ImportStart == nil && (extent.First == 0 || sequence < extent.First) {
			i.ImportStart, i.StartedAt = fact, at
		}
	case *events.ImportFile:
		i.Files = append(i.Files, *fact)
	case *events.ImportHold:
		if !i.Finished {
			i.Holds = i.Holds.with(fact.Sequences)
		}
	case *events.ImportFinish:
		i.Finished = true
	case *events.ImportWithdrawal:
		i.Withdrawn, i.ClearedThrough = sequence, -1
		return
	case *events.ImportClearance:
		i.ClearedThrough = min(fact.Through, sequence)
		return
	}
	i.Changed = max(i.Changed, sequence)
}

// Find returns the import with an id, on record or not.
func (c Catalog) Find(id string) *Import {
	return cmp.Or(find(c, func(i *Import) bool { return i.ID == id }), &Import{ID: id})
}

// Without returns the catalog as it will be once some imports are withdrawn.
func (c Catalog) Without(ids ...string) Catalog {
	rest := slices.DeleteFunc(slices.Clone(c), func(i *Import) bool { return slices.Contains(ids, i.ID) })
	for _, id := range ids {
		withdrawn := *c.Find(id)
		withdrawn.Withdrawn, withdrawn.ClearedThrough = newest, -1
		rest = append(rest, &withdrawn)
	}
	return rest
}

// LeftOver returns the imports that have yet to be cleared out of the books.
func (c Catalog) LeftOver() Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(i *Import) bool { return !i.LeftOver() })
}

// settledBy joins the import that an event is recorded for and the command that found it due. Such a record tells
// nothing new, and under the import's bare id it would stay void.
const settledBy = "/settled-by-"

// idOf returns the import in an event's import attribute, without what an imported file brought along.
func idOf(attribute string) string {
	id, _, _ := strings.Cut(attribute, "/")
	return id
}

func isSettlement(e *events.Event) bool {
	return strings.HasPrefix(e.Import[len(idOf(e.Import)):], settledBy)
}
