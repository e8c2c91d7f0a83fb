package yarnlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

const maxBatch = 2000

// FollowConfig says which logs to follow.
type FollowConfig struct {
	Paths []string // the main log, and the audit log if that is separate
	sources.Options
	// Since says how far the ledger has got, so that files rotated after that are read first. With the zero time none are.
	Since func(context.Context) (time.Time, error)
	Note  func(message string)
	Now   func() time.Time // nil for the system's clock
}

// Follower is a sources.Feed of the logs of a running ResourceManager, from the start of the current files.
// It leaves out reservations, whose sizes only the REST API has in every version.
type Follower struct {
	config  FollowConfig
	streams []*followed
	history *history // nil until the zone is known
	batch   batch
	running map[string]owner
	failure error // a wrong zone, after which nothing more can be dated
	began   time.Time
}

type followed struct {
	stream
	tail    *tail
	hasHead bool
	watch   *survey // of the lines as they pass
}

// Follow checks that the logs can be opened.
func Follow(config FollowConfig) (*Follower, error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	f := &Follower{config: config, batch: batch{note: config.Note}}
	for _, path := range config.Paths {
		file, err := open(path)
		if err != nil {
			return nil, err
		}
		_ = file.Close()
		t := &tail{path: path}
		s := &followed{tail: t, stream: stream{lines: newScanner(path, t)}, watch: newSurvey(sources.File{Name: path})}
		s.lines.growing = true
		f.streams = append(f.streams, s)
	}
	return f, nil
}

// Close closes the logs.
func (f *Follower) Close() (err error) {
	for _, s := range f.streams {
		err = errors.Join(err, s.tail.Close())
	}
	return err
}

// Observing returns the same scheduler, whose snapshots now also tell the follower who owns the applications
// that began before the log.
func (f *Follower) Observing(scheduler sources.Scheduler) sources.Scheduler {
	return observed{scheduler, f}
}

type observed struct {
	scheduler sources.Scheduler
	follower  *Follower
}

func (o observed) Snapshot(ctx context.Context) (*sources.Snapshot, error) {
	snapshot, err := o.scheduler.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	o.follower.running = map[string]owner{}
	for _, c := range snapshot.Containers {
		o.follower.running[c.App] = owner{c.User, c.Queue}
	}
	return snapshot, nil
}

// Next returns the events of the lines that have been written since the last call.
func (f *Follower) Next(ctx context.Context) ([]*events.Event, error) {
	if f.history == nil {
		if err := f.start(ctx); err != nil || f.history == nil {
			return nil, err
		}
	}
	f.history.running = f.running
	err := f.failure
	if err == nil {
		err = f.read(ctx)
	}
	found := f.batch.events
	f.batch.events = nil
	return found, err
}

func (f *Follower) read(ctx context.Context) error {
	began := f.config.Now()
	ready := slices.Clone(f.streams)
	for len(f.batch.events) < maxBatch && ctx.Err() == nil {
		var first *followed
		for _, s := range ready {
			if err := f.fill(s, began); err != nil {
				return err
			}
			if s.hasHead && (first == nil || s.precedes(&first.stream)) {
				first = s
			}
		}
		if first == nil {
			f.history.settle(began)
			f.history.out.noteGaps()
			return nil
		}
		ready = slices.DeleteFunc(ready, func(s *followed) bool { return !s.hasHead })
		first.hasHead = false
		if err := f.history.apply(&first.head, first.now, &first.writer); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (f *Follower) fill(s *followed, now time.Time) (err error) {
	if s.hasHead {
		return nil
	}
	if s.head, err = s.lines.next(); errors.Is(err, io.EOF) {
		// What is written from now on cannot be from an earlier pass of a repeated hour.
		s.previous = now
		return nil
	} else if err != nil {
		return err
	}
	s.watch.see(&s.head)
	s.writer.auditOnly = !s.watch.hasMain
	s.now, err = s.instant(&s.head)
	if f.failure = cmp.Or(err, f.checkZone(s, now)); f.failure != nil {
		return f.failure
	}
	s.hasHead, f.began = true, cmp.Or(f.began, s.now)
	return nil
}

// Began returns the time of the first line that it has read of the first log, or the zero time.
func (f *Follower) Began() time.Time { return f.began }

// checkZone stops the feed when the log's clock leaves the zone, which is better than usage that is an hour off.
func (f *Follower) checkZone(s *followed, now time.Time) error {
	err := contradiction(s.zone, s.watch.firm)
	switch {
	case s.now.Sub(now) > 30*time.Minute:
		err = fmt.Errorf("%s: read in %s, %s is in the future", s.head.at, s.zone, s.head.wall)
	case len(s.watch.stepsBack) > 0 && f.config.Zone == nil && !repeated(s.head.wall, s.zone):
		err = fmt.Errorf("%s: the log's clock stepped back to %s", s.head.at, s.head.wall)
	}
	s.watch.firm, s.watch.weak, s.watch.stepsBack = nil, nil, nil
	if err != nil {
		return fmt.Errorf("%w; %s", err, askForZone)
	}
	return nil
}

// start reads what has been written so far, for the zone and for hindsight.
func (f *Follower) start(ctx context.Context) error {
	since, err := f.config.Since(ctx)
	if err != nil {
		return err
	}
	ahead := newHindsight()
	var surveys []*survey
	for _, s := range f.streams {
		s.file = nil
		if err := errors.Join(s.tail.Close(), s.tail.openSince(since)); err != nil {
			return err
		}
		for _, file := range s.tail.files {
			text := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, math.MaxInt64)), nil }
			found, err := surveyFile(ctx, sources.File{Name: file.Name(), Open: text}, ahead)
			if err != nil {
				return err
			}
			s.file = cmp.Or(s.file, found)
			if info, err := file.Stat(); err == nil && !found.first.IsZero() {
				// A file that is in use was last changed when its last line was written.
				at := sources.Position{File: file.Name(), Line: found.lastLine}
				found.weak = withOffset(found.weak, at, found.last, info.ModTime().UnixMilli(), clockSlack)
				surveys = append(surveys, found)
			}
		}
	}
	if len(surveys) == 0 && f.config.Zone == nil {
		return nil
	}
	zone, err := chooseZone(surveys, f.config.Zone, f.config.Note)
	if err != nil {
		return err
	}
	for _, s := range f.streams {
		s.zone = zone
	}
	f.history = newHistory(newOutbox(f.config.Options, &f.batch), ahead)
	f.history.live = true
	return nil
}

// batch is the sink of a follower. A collector must go on, so a damaged line is only reported.
type batch struct {
	events []*events.Event
	note   func(string)
}

func (b *batch) Event(_ sources.Position, event *events.Event) error {
	b.events = append(b.events, event)
	return nil
}

func (b *batch) Invalid(at sources.Position, cause error) error {
	b.note(fmt.Sprintf("%s: left out: %v", at, cause))
	return nil
}

func (b *batch) Note(message string) { b.note(message) }
