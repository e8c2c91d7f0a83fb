// Package sources holds what the readers of every file format and scheduler share.
package sources

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/allocledger/allocledger/events"
)

// DefaultCluster is the cluster of events for which neither a flag nor the file names one.
const DefaultCluster = "default"

// File is one input.
type File struct {
	Name string
	// Open returns the text from its start, decompressed and as UTF-8. It may be called more than once.
	Open func() (io.ReadCloser, error)
}

// Options holds the flags of import that mean the same in every format.
type Options struct {
	Cluster string         // "" if not given
	Source  string         // "" for the format's own default
	Zone    *time.Location // of times that state none; nil if not given
	Origin  time.Time      // the start of nodes that state none; zero if not given
}

// Sink takes what a reader finds. An error from it stops the reader.
type Sink interface {
	// Event takes a complete event and where it came from. Events of one instant are sent in the order of these calls.
	Event(at Position, event *events.Event) error
	// Invalid takes a line or row that cannot be read.
	Invalid(at Position, cause error) error
	// Note takes something that the user should know, such as a zone that was worked out.
	Note(message string)
}

// Held returns the nodes and containers that the ledger holds from a source, each dated by its last change.
type Held func(ctx context.Context, cluster, source string) (*Snapshot, error)

// Position is a place in an input.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }
