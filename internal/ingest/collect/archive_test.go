package collect_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/sources"
)

const hour, day = 3600, 24 * 3600

// archive has one run of one core, from the 10th second to the 110th, which it lists only from some call on.
type archive struct {
	calls, listsFrom, failsAt int
	longest                   time.Duration
}

func (a *archive) Runs(_ context.Context, from, to time.Time, _ []string) (*sources.Runs, error) {
	if a.calls++; a.calls == a.failsAt {
		return nil, errors.New("the archive is away")
	}
	a.longest = max(a.longest, to.Sub(from))
	found := &sources.Runs{From: from, To: to}
	if a.calls >= a.listsFrom && !from.After(at(110)) && to.After(at(10)) {
		found.List = []sources.Run{{App: "etl", Started: at(10), Ended: at(110), Containers: []sources.Container{ended(running("c1", 1, 10), exactly(110))}}}
	}
	return found, nil
}

func TestAnArchiveIsReadWithNoGap(t *testing.T) {
	worlds(t, map[string]func(*world){
		"a long outage, a day at a time": func(w *world) {
			a := new(archive)
			w.config.Archive = a
			w.once(says(-10 * day))
			w.once(says(20 * day))
			if w.wantCoreSeconds("100"); a.longest > 49*time.Hour {
				w.t.Errorf("one window is %s long", a.longest)
			}
		},
		"a backfill that fails goes on without its flag": func(w *world) {
			w.config.Archive, w.config.RunsSince = &archive{failsAt: 1}, at(-3*day)
			w.config.Scheduler = schedulerFunc(func() (*sources.Snapshot, error) { return new(says(20 * day)), nil })
			if _, err := collect.New(w.config).Once(w.t.Context()); err == nil {
				w.t.Fatal("the failure is not reported")
			}
			w.config.RunsSince = time.Time{}
			w.once(says(20 * day))
			w.wantCoreSeconds("100")
		},
		"a backfill before what is covered": func(w *world) {
			w.config.Archive = new(archive)
			w.once(says(20 * day))
			w.config.RunsSince = at(0)
			w.once(says(20*day + 60))
			w.wantCoreSeconds("100")
		},
		"a record that arrives hours late": func(w *world) {
			a := &archive{listsFrom: 4}
			w.config.Archive = a
			w.run(false, polls(says(0), says(5*hour), says(5*hour+60), says(5*hour+120), says(6*hour))...)
			w.wantCoreSeconds("100")
		},
	})
}
