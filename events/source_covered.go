package events

import (
	"errors"
	"time"
)

// SourceCovered says that its source reported all that happened to the cluster's containers in a stretch of time.
const SourceCovered Type = "source.covered"

// Coverage is the data of SourceCovered. The two times are the same for a single look.
type Coverage struct {
	From, To time.Time
	Import   string // if set, it counts only while that import stands
}

var sourceCovered = fact(
	Definition{Type: SourceCovered, since: 2, Help: "The source reported all that happened to the cluster's containers from one time to another."},
	required("from", aTime, func(c *Coverage) *time.Time { return &c.From }, "when the stretch begins"),
	required("to", aTime, func(c *Coverage) *time.Time { return &c.To }, "when it ends"),
	optional("import", aName, func(c *Coverage) *string { return &c.Import }, "the import's id").flagged("of-import"),
)

func (c *Coverage) check() error {
	if c.To.Before(c.From) {
		return errors.New("to: is before from")
	}
	return nil
}

// Index implements Indexed.
func (c *Coverage) Index() Index { return Index{c.Import, c.From, c.To} }
