package yarnlog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// liveLog is a log being written, with its follower and their clock.
type liveLog struct {
	result
	t        *testing.T
	path     string
	now      time.Time
	follower *Follower
}

func newLiveLog(t *testing.T) *liveLog {
	l := &liveLog{t: t, path: filepath.Join(t.TempDir(), "rm.log"), now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	l.write("")
	return l
}

func (l *liveLog) follow(zone *time.Location, since time.Time, others ...string) {
	var err error
	l.follower, err = Follow(FollowConfig{
		Paths: append(others, l.path), Options: sources.Options{Zone: zone}, Note: l.Note, Now: func() time.Time { return l.now },
		Since: func(context.Context) (time.Time, error) { return since, nil },
	})
	must.OK(l.t, err)
	l.t.Cleanup(func() { must.OK(l.t, l.follower.Close()) })
}

func (l *liveLog) write(text string) {
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must.OK(l.t, err)
	_, err = file.WriteString(text)
	must.OK(l.t, errors.Join(err, file.Close(), os.Chtimes(l.path, l.now, l.now)))
}

// rotate does as log4j: rm.log becomes rm.log.1, and the older ones move up.
func (l *liveLog) rotate() {
	older, _ := filepath.Glob(l.path + ".*")
	for number := len(older); number > 0; number-- {
		must.OK(l.t, os.Rename(fmt.Sprint(l.path, ".", number), fmt.Sprint(l.path, ".", number+1)))
	}
	must.OK(l.t, os.Rename(l.path, l.path+".1"))
}

func (l *liveLog) tryDrain() error {
	for {
		found, err := l.follower.Next(l.t.Context())
		if l.events = append(l.events, found...); err != nil || len(found) == 0 {
			return err
		}
	}
}

func (l *liveLog) drain() { l.t.Helper(); must.OK(l.t, l.tryDrain()) }

func (l *liveLog) want(text string) {
	l.t.Helper()
	l.now = l.now.Add(time.Hour)
	l.drain()
	slices.SortStableFunc(l.events, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
	if diff := cmp.Diff(text, describe(l.events)); diff != "" {
		l.t.Error(diff)
	}
}

func TestFollowingGivesTheImportsEvents(t *testing.T) {
	for _, name := range []string{"nodes", "labels", "restart", "resizes"} {
		s := scripts(t)[name]
		for seed := range uint64(10) {
			random, l := rand.New(rand.NewPCG(seed, 2)), newLiveLog(t)
			l.now = l.now.Add(-3 * time.Hour)
			l.follow(time.UTC, time.Time{})
			l.drain()
			for line := range strings.Lines(s.logs[0]) {
				when, _, _ := splitHeader([]byte(line))
				l.now = slices.MaxFunc([]time.Time{when.wall.Time, l.now.Add(time.Microsecond)}, time.Time.Compare)
				cut := random.IntN(len(line))
				for _, part := range []string{line[:cut], line[cut:]} {
					if l.write(part); random.IntN(4) == 0 {
						l.drain()
					}
				}
				switch random.IntN(8) {
				case 0, 1:
					l.rotate()
				case 2:
					l.drain()
					must.OK(l.t, os.Truncate(l.path, 0))
					l.drain()
				}
			}
			l.want(s.events)
		}
	}
}

func TestFollowingCatchesUpOnRotatedFiles(t *testing.T) {
	l := newLiveLog(t)
	for _, label := range []string{"a", "b", "c", "d"} {
		l.now = l.now.Add(time.Minute)
		l.rotate()
		l.write(logOf(l.now.Format(time.DateTime) + " Add labels: [" + label + "]"))
	}
	l.follow(nil, l.now.Add(-150*time.Second))
	l.want("12:02:00 label.configured [b] true\n12:03:00 label.configured [c] true\n12:04:00 label.configured [d] true\n")
	if !l.noted("times are read as UTC") {
		t.Errorf("the files' times did not reveal the zone: %q", l.notes)
	}
}

type fixedScheduler sources.Snapshot

func (s *fixedScheduler) Snapshot(context.Context) (*sources.Snapshot, error) {
	return (*sources.Snapshot)(s), nil
}

func TestFollowingJoinsTheAuditLogAndTheAPI(t *testing.T) {
	l, audit := newLiveLog(t), newLiveLog(t)
	l.write(logOf(`
		10:00:00 C1 Container Transitioned from NEW to RESERVED
		10:00:01 C1 Container Transitioned from NEW to ALLOCATED
		10:00:02 C2 Container Transitioned from RESERVED to KILLED
		10:00:03 Added node a:1 clusterResource: <memory:x>`))
	audit.write(logOf("10:00:01 USER=u1⇥OPERATION=AM Allocated Container⇥RESULT=SUCCESS⇥CONTAINERID=C1⇥RESOURCE=<2G,1>⇥QUEUENAME=etl"))
	l.follow(time.UTC, time.Time{}, audit.path)
	owner := sources.Owner{App: "application_1700000000123_0001", User: "u1", Queue: "root.team-a.etl"}
	_, err := l.follower.Observing(&fixedScheduler{Containers: []sources.Container{{Owner: owner}}}).Snapshot(t.Context())
	must.OK(l.t, err)
	l.want("10:00:01 container.allocated C1 2G cpu=1 u1 root.team-a.etl\n")
	if !l.noted("rm.log:4: left out") {
		t.Errorf("the damaged line is not noted: %q", l.notes)
	}
}

func TestFollowingStopsWhenTheClockLeavesTheZone(t *testing.T) {
	for wall, want := range map[string]string{"13:00:01": "is in the future", "11:00:01": "stepped back"} {
		l := newLiveLog(t)
		l.write(logOf("12:00:00 Add labels: [a]"))
		l.follow(nil, time.Time{})
		l.drain()
		l.write(logOf(wall + " Add labels: [b]"))
		for range 2 {
			if err := l.tryDrain(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--tz") {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
