package events

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// The types that put an import on record, in the order in which they come. They post nothing.
const (
	ImportStarted   Type = "import.started"
	ImportRead      Type = "import.read"
	ImportHeld      Type = "import.held"
	ImportFinished  Type = "import.finished"
	ImportWithdrawn Type = "import.withdrawn"
	ImportCleared   Type = "import.cleared"
)

// SupersededMark ends the import attribute of an event that is recorded only to be kept: a newer input tells it otherwise.
const SupersededMark = "/superseded"

// Supersedes reports whether these rules keep an event out of the books for its mark.
func (r Rules) Supersedes(e *Event) bool {
	return r >= supersededEvents && strings.HasSuffix(e.Import, SupersededMark)
}

// AboutImport is the data of any of those types.
type AboutImport interface {
	Fact
	ImportID() string
}

// OfImport names the import that a fact is about.
type OfImport struct{ Import string }

// ImportID returns the import's id.
func (o *OfImport) ImportID() string { return o.Import }

func (*OfImport) check() error { return nil }

// Index implements Indexed.
func (o *OfImport) Index() Index { return Index{Key: o.Import} }

// ImportStart is the data of ImportStarted.
type ImportStart struct {
	OfImport
	Digest   string            // of the files and the settings
	Settings map[string]string // by the name of their flag
	Readings []ImportReading
}

// ImportReading says how an import's events from one source are to be set against those of other imports.
// The events of a source that has none are taken as they are.
type ImportReading struct {
	Source, Format string
	Manner         ImportManner
	Naming         string // what its containers are named after, where the format has several ways
	From, TakenAt  time.Time

	// From WatchedFrom until TakenAt, a log would have shown the end of any container, except across one of the scheduler's Stops.
	WatchedFrom time.Time
	Stops       []time.Time

	// At ListedAt, the input has every node with one of the labels in Lists, or with any if ListsAll.
	ListedAt time.Time
	Lists    []string
	ListsAll bool
}

// ImportManner is how a format tells of a container.
type ImportManner string

// The manners.
const (
	WholeLives ImportManner = "lives"     // each row is all there is to say of one
	Snapshots  ImportManner = "snapshots" // it is shown as it is now
	LogLines   ImportManner = "lines"     // each input has a part of its life
)

// ImportFile is the data of ImportRead.
type ImportFile struct {
	OfImport
	Name, Format, SHA256 string
	Invalid              int64
	Skipped              string // the first of the invalid lines, as in "3,7-9"
}

// ImportHold is the data of ImportHeld.
type ImportHold struct {
	OfImport
	Sequences string
}

// ImportFinish is the data of ImportFinished.
type ImportFinish struct{ OfImport }

// ImportWithdrawal is the data of ImportWithdrawn.
type ImportWithdrawal struct{ OfImport }

// ImportClearance is the data of ImportCleared.
type ImportClearance struct {
	OfImport
	Through int64
}

var numberRuns = regexp.MustCompile(`^\d{1,18}(-\d{1,18})?(,\d{1,18}(-\d{1,18})?)*$`)

func (h *ImportHold) check() error {
	if !numberRuns.MatchString(h.Sequences) {
		return errors.New("sequences: must be a list such as 3,7-9")
	}
	return nil
}

func importFact[T any, Pointer interface {
	*T
	AboutImport
	id() *string
}](t Type, help string, own ...field[T]) *Definition {
	id := required("import", aName, func(fact *T) *string { return Pointer(fact).id() }, "the import's id").flagged("of-import")
	return fact[T, Pointer](Definition{Type: t, since: 2, Help: help}, append([]field[T]{id}, own...)...)
}

func (o *OfImport) id() *string { return &o.Import }

var (
	importStarted = importFact(ImportStarted, "An import begins. It does not stand until it has finished.",
		required("digest", aName, func(s *ImportStart) *string { return &s.Digest }, "a digest of the files and the settings"),
		optional("settings", mapOf("setting", textOf(maxListBytes), MaxTags), func(s *ImportStart) *map[string]string { return &s.Settings },
			"the flags that decided how the files were read"),
		optional("readings", listOf(aReading), func(s *ImportStart) *[]ImportReading { return &s.Readings },
			"for each source, how its events are set against those of other imports"))
	importRead = importFact(ImportRead, "An import read a file.",
		required("file", textOf(maxReasonBytes), func(f *ImportFile) *string { return &f.Name }, "the file's name"),
		required("format", aName, func(f *ImportFile) *string { return &f.Format }, "its format"),
		required("sha256", aName, func(f *ImportFile) *string { return &f.SHA256 }, "the SHA-256 of its bytes"),
		optional("invalid", aCount, func(f *ImportFile) *int64 { return &f.Invalid }, "how many of its lines were left out"),
		optional("skipped", textOf(maxListBytes), func(f *ImportFile) *string { return &f.Skipped }, "those lines, as in 3,7-9"))
	importHeld = importFact(ImportHeld, "An import's input has events that the log had already.",
		required("sequences", textOf(maxListBytes), func(h *ImportHold) *string { return &h.Sequences }, "their records, in rising order, as in 3,7-9"))
	importFinished  = importFact[ImportFinish](ImportFinished, "An import is recorded in full, and stands.")
	importWithdrawn = importFact[ImportWithdrawal](ImportWithdrawn, "An import is voided or replaced, and stands no more.")
	importCleared   = importFact(ImportCleared, "The books show nothing more of an import that was interrupted or withdrawn.",
		required("through", aCount, func(c *ImportClearance) *int64 { return &c.Through }, "the last sequence that was looked at"))
)

var aReading = structOf(
	required("source", aName, func(r *ImportReading) *string { return &r.Source }, "the events' source"),
	required("format", aName, func(r *ImportReading) *string { return &r.Format }, "the files' format"),
	required("manner", aName, func(r *ImportReading) *string { return (*string)(&r.Manner) }, "how it tells of a container: lives, snapshots or lines"),
	optional("naming", aName, func(r *ImportReading) *string { return &r.Naming }, "what containers are named after"),
	optional("from", aTime, func(r *ImportReading) *time.Time { return &r.From }, "the time of its first event"),
	optional("taken_at", aTime, func(r *ImportReading) *time.Time { return &r.TakenAt }, "when the input was taken"),
	optional("watched_from", aTime, func(r *ImportReading) *time.Time { return &r.WatchedFrom }, "since when a log would have shown any container's end"),
	optional("stops", listOf(aTime), func(r *ImportReading) *[]time.Time { return &r.Stops }, "when the scheduler stopped, in order"),
	optional("listed_at", aTime, func(r *ImportReading) *time.Time { return &r.ListedAt }, "when it lists all nodes of some labels"),
	optional("lists", listOf(aLabel), func(r *ImportReading) *[]string { return &r.Lists }, "those labels"),
	optional("lists_all", aBoolean, func(r *ImportReading) *bool { return &r.ListsAll }, "whether it lists the nodes of every label"),
)
