package imports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// longestPowerUp bounds how far Slurm moves a running job's start, which it does once the job's nodes have booted.
// A start that is later still has been cut by sacct -T, and the time before it was really used.
const longestPowerUp = 6 * time.Hour

// Clash is why an input cannot be imported beside what the ledger has.
type Clash struct { //nolint:errname // It is a result as much as an error.
	// With is the import that is in the way, or "" if the events came in none.
	With   string `json:"with"`
	Detail string `json:"detail"`
}

func (c *Clash) Error() string { return c.Detail }

func clash(with *Import, format string, arguments ...any) *Clash {
	return &Clash{with.ID, fmt.Sprintf(format, arguments...)}
}

func show(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// mergeLives is for inputs that tell each run whole: the newest telling of a run is all that stands of it.
func (m *merger) mergeLives(tellings []*telling) error {
	var runs []*telling
	for _, ofRun := range groupBy(tellings, (*telling).run) {
		newest := ofRun[len(ofRun)-1]
		for _, t := range ofRun[:len(ofRun)-1] {
			if err := m.checkSameLife(t, newest); err != nil {
				return err
			}
			if t.by == m.draft && !t.isOpen() && !sameIDs(t.events, newest.events) {
				m.overruled++
			}
		}
		runs = append(runs, newest)
	}
	runs = append(runs, split(&Import{}, nil, slices.Clone(m.followed))...)
	slices.SortStableFunc(runs, func(a, b *telling) int { return a.start().Compare(b.start()) })
	var last *telling // of the runs so far, the one that ends last
	for i, run := range runs {
		if run.by.ID != "" && startMoved(run, runs[i+1:]) {
			continue
		}
		if run.by.ID != "" {
			m.wanted = append(m.wanted, run.events...)
		}
		if run.first(events.ContainerAllocated) == nil {
			continue
		}
		if last != nil && last.run() != run.run() && run.start().Before(last.finish()) && run.start().Before(run.finish()) {
			if err := m.refuseOverlap(last, run); err != nil {
				return err
			}
		}
		if last == nil || run.finish().After(last.finish()) {
			last = run
		}
	}
	return nil
}

func (t *telling) run() string { return RunOf(t.events[0].Data.Container) }

func (t *telling) start() time.Time {
	return cmp.Or(t.first(events.ContainerAllocated), t.events[0]).Time
}

func (t *telling) finish() time.Time { return cmp.Or(t.end(), t.events[len(t.events)-1]).Time }

func sameIDs(a, b []*events.Event) bool {
	ids := make(map[string]bool, len(a))
	for _, e := range a {
		ids[e.ID] = true
	}
	return !slices.ContainsFunc(b, func(e *events.Event) bool { return !ids[e.ID] })
}

// startMoved holds for a run that was seen running, if the same submission is told again with a later start.
func startMoved(run *telling, following []*telling) bool {
	if !run.isOpen() {
		return false
	}
	for _, next := range following {
		moved := next.start().Sub(run.start())
		if moved > longestPowerUp {
			break
		}
		if moved > 0 && next.events[0].Time.Equal(run.events[0].Time) && next.first(events.ContainerAllocated) != nil && !next.start().Before(run.finish()) {
			return true
		}
	}
	return false
}

// rival returns the other of two tellings if just one is the draft's.
func (m *merger) rival(a, b *telling) (own, other *telling) {
	switch {
	case a.by == b.by:
	case a.by == m.draft:
		return a, b
	case b.by == m.draft, m.drafts:
		return b, a
	}
	return nil, nil
}

func (m *merger) refuseOverlap(a, b *telling) error {
	own, other := m.rival(a, b)
	if own == nil {
		return nil
	}
	return clash(other.by, "job %s runs from %s to %s here, and from %s to %s in %s, but two runs of one job never overlap; "+
		"one of the dumps was read with a wrong --tz, or made with sacct -T",
		m.subject.Name, show(own.start()), show(own.finish()), show(other.start()), show(other.finish()), other.by)
}

// checkSameLife refuses an id that is used for another lifetime, and a newer input that only knows less.
func (m *merger) checkSameLife(older, newer *telling) error {
	own, other := m.rival(older, newer)
	if own == nil {
		return nil
	}
	for _, stage := range []events.Type{events.ContainerAllocated, events.ContainerRequested} {
		a, b := own.first(stage), other.first(stage)
		if a == nil || b == nil {
			continue
		}
		if !a.Time.Equal(b.Time) {
			return clash(other.by, "container %q begins at %s here, and at %s in %s, but an id stands for one lifetime; "+
				"if ids are reused, give their column as --map name=COLUMN", own.run(), show(a.Time), show(b.Time), other.by)
		}
		if lacking := lacks(a, b); lacking != "" && own == newer {
			return clash(other.by, "container %q has no %s here, but has in %s, and the newer input would take its place; "+
				"give the input the same columns", own.run(), lacking, other.by)
		}
		return nil
	}
	// One has only the wait and the other only the run, or one never began.
	waited, ran := own, other
	if waited.first(events.ContainerAllocated) != nil {
		waited, ran = other, own
	}
	if ran.first(events.ContainerAllocated) != nil && waited.first(events.ContainerRequested) != nil && !waited.isOpen() && !waited.finish().Equal(ran.start()) {
		return clash(other.by, "container %q ends at %s without having run, and runs from %s, here and in %s, but an id stands for one lifetime; "+
			"if ids are reused, give their column as --map name=COLUMN", own.run(), show(waited.finish()), show(ran.start()), other.by)
	}
	return nil
}

// lacks names something that one start of a container has and the other has not.
func lacks(start, other *events.Event) string {
	switch a, b := &start.Data, &other.Data; {
	case a.Node == "" && b.Node != "":
		return "node"
	case a.User == nil && b.User != nil:
		return "user"
	case a.Queue == nil && b.Queue != nil:
		return "queue"
	case a.Resources.Get(resources.Memory).IsZero() && !b.Resources.Get(resources.Memory).IsZero():
		return "memory"
	}
	return ""
}
