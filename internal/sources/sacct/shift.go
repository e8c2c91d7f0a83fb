package sacct

import (
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// Shifted returns an event of a job's first container as Read would have given it under a zone that makes it so much later.
// It has yet to get its id.
func Shifted(event *events.Event, by time.Duration) *events.Event {
	job, text, _ := strings.Cut(event.Data.Container, "@")
	start, _ := time.Parse(sources.StartLayout, text) // containerID wrote it.
	shifted := *event
	shifted.Time, shifted.Data.Container = event.Time.Add(by), containerID(job, start.Add(by))
	return &shifted
}
