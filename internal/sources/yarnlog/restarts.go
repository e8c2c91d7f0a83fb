package yarnlog

import (
	"maps"
	"slices"
	"time"
)

// RecoveryTime is how long nodes have to report their containers after a restart: YARN's default node expiry.
const RecoveryTime = 10 * time.Minute

// writer is the state of the process behind a log. A standby, or a second process that fails to start,
// writes the same lines about starting and stopping as the active ResourceManager, and changes nothing.
type writer struct {
	auditOnly   bool
	idle        bool      // started or stood down, and not active since
	activeSince time.Time // zero if that was before the log
	announced   bool      // has said that it is active
}

type change uint8

const (
	unchanged change = iota
	tookOver
	stoodDown
)

func (w *writer) follow(line kind, now time.Time) change {
	switch line {
	case processStarted, becomingActive:
		w.idle = true
	case becameStandby, processEnded:
		wasIdle := w.idle
		// Once a process that never became active has gone, further lines are from one that was there before it.
		w.idle = line == becameStandby
		if !wasIdle {
			return stoodDown
		}
	case becameActive, nodeRegistered, nodeAdded:
		// Nodes may register before the process says that it is active.
		fresh := w.idle || line == becameActive && (w.announced || w.activeSince.IsZero())
		w.announced = line == becameActive || w.announced && !fresh
		if fresh {
			w.idle, w.activeSince = false, now
			return tookOver
		}
	default:
	}
	return unchanged
}

// run is one spell of an active ResourceManager.
type run struct {
	since     time.Time // zero if it began before the logs
	lastLine  moment
	stopped   bool
	inherits  bool // what earlier imports left
	recoverBy time.Time
}

func (h *history) followRun(line kind, from *writer) {
	if h.out.watch.line(h.now.time, from.auditOnly); from.auditOnly {
		return
	}
	if h.run.inherits && h.run.lastLine.time.IsZero() {
		h.run.lastLine = h.now // If the logs begin with a restart, they have no earlier line.
	}
	wasIdle := from.idle
	change := from.follow(line, h.now.time)
	current := !from.activeSince.Before(h.run.since)
	switch {
	case change == tookOver:
		h.out.watch.tookOver(h.now.time)
		h.stop(h.run.lastLine)
		h.run = run{since: h.now.time, lastLine: h.now, recoverBy: h.now.time.Add(RecoveryTime)}
	case change == stoodDown && current:
		h.out.watch.stopped(h.now.time)
		h.stop(h.now)
	case current && !wasIdle && !from.idle:
		h.run.lastLine, h.out.watch.lastActive = h.now, h.now.time
	}
}

// stop ends a run. Its nodes are inactive until they register again, and its containers must be recovered to go on.
func (h *history) stop(when moment) {
	if h.run.stopped || when.time.IsZero() {
		return
	}
	h.run.stopped, h.run.recoverBy = true, time.Time{}
	if h.run.since.IsZero() && !h.run.inherits {
		h.out.miss(gapRestart, when.at)
	}
	h.admitRegistered()
	for _, n := range sortedValues(h.nodes) {
		h.suspend(n, when)
	}
	for _, c := range h.containers {
		if c.orphaned.time.IsZero() {
			c.orphaned = when
		}
	}
}

// endUnrecovered ends containers at the last instant at which they were known to run.
func (h *history) endUnrecovered() {
	h.run.recoverBy = time.Time{}
	for _, c := range sortedValues(h.containers) {
		if !c.orphaned.time.IsZero() {
			h.abandon(c, c.orphaned, "not recovered after a ResourceManager restart")
		}
	}
	maps.DeleteFunc(h.apps, func(_ string, a *app) bool { return len(a.containers) == 0 && a.seen.Before(h.run.since) })
}

// sortedValues keeps the order of events the same from one reading to the next.
func sortedValues[V any](byName map[string]V) []V {
	values := make([]V, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}
