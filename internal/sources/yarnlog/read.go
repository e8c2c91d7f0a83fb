// Package yarnlog turns the logs of a YARN ResourceManager into events.
//
// No single line has a container's size, node and owner, so lines are joined: each is parsed into a fact, a history
// applies the facts in order of time, and an outbox holds each event back until the lines that complete it have passed.
//
// Any part of a log may be read again with more or less around it. An event made with less context therefore
// says less, never something else, and an end that is not the scheduler's own word is inferred, so that it yields.
package yarnlog

import (
	"context"
	"fmt"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// Source is the default source of events about YARN, whether from its logs or from its REST API.
const Source = "yarn"

// Logs reads ResourceManager and audit logs.
type Logs struct {
	Held sources.Held // nil for no knowledge of the ledger
	Saw  func(Watch)  // may be nil; called once, at the end
}

// Read reads files, given in any order, as one history. It opens each twice.
func (l Logs) Read(ctx context.Context, files []sources.File, options sources.Options, sink sources.Sink) error {
	ahead := newHindsight()
	var surveys []*survey
	for _, file := range files {
		found, err := surveyFile(ctx, file, ahead)
		if err != nil {
			return err
		}
		if found.cutLine > 0 {
			sink.Note(fmt.Sprintf("%s:%d: the last line is unfinished and was left out", file.Name, found.cutLine))
		}
		if !found.first.IsZero() {
			surveys = append(surveys, found)
		}
	}
	if len(surveys) == 0 {
		return nil
	}
	zone, err := chooseZone(surveys, options.Zone, sink.Note)
	if err != nil {
		return err
	}
	h := newHistory(newOutbox(options, sink), ahead)
	if l.Held != nil {
		held, err := l.Held(ctx, h.out.cluster, h.out.source)
		if err != nil {
			return err
		}
		begin, _, _ := calendar.Instants(firstTime(surveys).Time, zone)
		h.inherit(held, begin)
	}
	if err := merge(ctx, surveys, zone, h); err != nil {
		return err
	}
	if l.Saw != nil {
		l.Saw(h.out.watch.result(zone))
	}
	return h.finish()
}
