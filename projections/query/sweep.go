package query

import (
	"cmp"
	"maps"
	"strings"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
	"golang.org/x/sync/errgroup"
)

// Watcher is told, in order of time and without a gap, how much of one resource one group held.
type Watcher interface {
	Held(amount resources.Amount, from, to int64) error
}

// Sweep says what to follow through a window.
type Sweep struct {
	Book     ledger.Book
	Keys     []string
	From, To int64
	// WithTotal adds all groups together, as one whose values are nil.
	WithTotal bool
	// Watch is called when a group first has a resource, or with Holders, a node or container. It may return nil.
	Watch func(values []string, resource string) (Watcher, error)
}

// series is one resource of one group. Within an instant its amount may pass below zero, so what comes and what goes are kept apart.
type series struct {
	watcher    Watcher
	come, gone resources.Amount
	since      int64
}

func (s *series) advance(to int64) error {
	if to == s.since {
		return nil
	}
	from := s.since
	s.come, s.gone, s.since = s.come.Minus(s.gone), resources.Amount{}, to
	return s.watcher.Held(s.come, from, to)
}

type sizePart struct {
	series *series
	amount resources.Amount
}

// track is one group in a sweep.
type track struct {
	values []string
	series map[string]*series
	sizes  map[int64][]sizePart
}

type sweeper struct {
	Sweep
	view   *View
	tracks map[string]*track
	total  *track
	series []*series
	sizes  map[int64]Quantity
	budget *Budget
}

// Sweep goes through every matching posting of a window in order of time. It holds a bounded number of them at once.
func (v *View) Sweep(sweep Sweep) error {
	w := &sweeper{Sweep: sweep, view: v, tracks: map[string]*track{}, total: newTrack(nil), sizes: map[int64]Quantity{}, budget: v.Budget()}
	// Where an account changes its team, what it holds changes groups with no posting. So the sweep begins anew there.
	cuts, err := v.teamCuts(sweep.Keys, sweep.From, sweep.To)
	for i := 0; i+1 < len(cuts) && err == nil; i++ {
		w.view = v.withTeamsAt(number(cuts[i]))
		if err = w.open(cuts[i]); err == nil {
			err = v.scanning(func() error { return w.follow(cuts[i], cuts[i+1]) })
		}
		for _, s := range w.series {
			err = cmp.Or(err, s.advance(cuts[i+1]))
			s.come = resources.Amount{}
		}
	}
	return err
}

func newTrack(values []string) *track {
	return &track{values, map[string]*series{}, map[int64][]sizePart{}}
}

// tracksOf returns the tracks that a group's postings go to.
func (w *sweeper) tracksOf(values []string) []*track {
	key := strings.Join(values, "\x00")
	if w.tracks[key] == nil {
		w.tracks[key] = newTrack(append([]string{}, values...))
	}
	if w.WithTotal {
		return []*track{w.tracks[key], w.total}
	}
	return []*track{w.tracks[key]}
}

func (w *sweeper) partsOf(t *track, size Quantity) (parts []sizePart, err error) {
	for resource, units := range size {
		if t.series[resource] == nil {
			t.series[resource] = &series{since: w.From}
			if t.series[resource].watcher, err = w.Watch(t.values, resource); err != nil {
				return nil, err
			} else if t.series[resource].watcher != nil {
				w.series = append(w.series, t.series[resource])
			}
		}
		if amount, _ := resources.AmountOf(units); t.series[resource].watcher != nil {
			parts = append(parts, sizePart{t.series[resource], amount})
		}
	}
	return parts, w.budget.Bytes(entryBytes * (2 + len(size)))
}

// open begins with what was held just before an instant.
func (w *sweeper) open(at int64) error {
	groups, err := w.view.sums(w.Keys, []int64{at})
	for _, g := range groups {
		for _, t := range w.tracksOf(g.values) {
			parts, err := w.partsOf(t, g.segment(0).change[w.Book])
			if err = cmp.Or(err, apply(parts, at, true)); err != nil {
				return err
			}
		}
	}
	return err
}

func apply(parts []sizePart, at int64, comes bool) error {
	for _, part := range parts {
		if err := part.series.advance(at); err != nil {
			return err
		} else if comes {
			part.series.come = part.series.come.Plus(part.amount)
		} else {
			part.series.gone = part.series.gone.Plus(part.amount)
		}
	}
	return nil
}

// follow sweeps one slice of time while Postgres reads the next.
func (w *sweeper) follow(from, to int64) error {
	read := make(chan *timeSlice, 1)
	tasks, ctx := errgroup.WithContext(w.view.ctx)
	tasks.Go(func() error {
		defer close(read)
		return w.view.eachSlice(w.Book, w.Keys, from, to, func(slice *timeSlice) error {
			select {
			case read <- slice:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	tasks.Go(func() error {
		for slice := range read {
			if err := w.take(slice); err != nil {
				return err
			}
		}
		return nil
	})
	return tasks.Wait()
}

func (w *sweeper) take(slice *timeSlice) error {
	maps.Copy(w.sizes, slice.newSizes)
	changes := map[*track][]change{}
	for _, group := range slice.groups {
		for _, t := range w.tracksOf(group.values) {
			changes[t] = append(changes[t], group.changes...)
		}
	}
	for t, own := range changes {
		for _, c := range inOrder(own) {
			parts, known := t.sizes[c.size()]
			if !known {
				var err error
				if parts, err = w.partsOf(t, w.sizes[c.size()]); err != nil {
					return err
				}
				t.sizes[c.size()] = parts
			}
			if err := apply(parts, slice.start+c.offset(), c.comes()); err != nil {
				return err
			}
		}
	}
	return w.view.ctx.Err()
}
