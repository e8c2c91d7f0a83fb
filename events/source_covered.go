package events

import (
	"errors"
	"time"
)

// SourceCovered says that its source watched the cluster's containers through a stretch of time, and reported what it saw.
const SourceCovered Type = "source.covered"

// Coverage is the data of SourceCovered. The two times are the same for a single look.
type Coverage struct{ From, To time.Time }

var sourceCovered = fact(
	Definition{Type: SourceCovered, since: 2, Help: "The source watched the cluster's containers from one time to another."},
	required("from", aTime, func(c *Coverage) *time.Time { return &c.From }, "when the stretch began"),
	required("to", aTime, func(c *Coverage) *time.Time { return &c.To }, "when it ended"),
)

func (c *Coverage) check() error {
	if c.To.Before(c.From) {
		return errors.New("to: is before from")
	}
	return nil
}
