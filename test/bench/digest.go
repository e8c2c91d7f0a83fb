package main

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// digest is what the benchmark remembers of the events that it has sent.
type digest struct {
	changes             []change
	firstTime, lastTime int64
	samples             []*container   // of those released
	byUser              [userCount]int // how many changes each has
}

// change sets what one container is allocated from an instant on.
type change struct {
	time                   int64
	container              int32
	user, cores, mebibytes int32
	gpus                   int16
	begins                 bool
}

func (d *digest) add(f fact) {
	d.firstTime, d.lastTime = cmp.Or(d.firstTime, f.time), max(d.lastTime, f.time)
	if f.container == nil || f.kind == "container.requested" {
		return
	}
	if f.kind == "container.released" {
		if f.size = (size{}); f.container.number%1000 == 0 {
			d.samples = append(d.samples, f.container)
		}
	}
	d.byUser[f.container.app.user]++
	d.changes = append(d.changes, change{
		f.time, int32(f.container.number), int32(f.container.app.user), int32(f.size.cores), int32(f.size.mebibytes), int16(f.size.gpus),
		f.kind == "container.allocated",
	})
}

func (d *digest) rarestUser() string {
	fewest := slices.Min(slices.DeleteFunc(slices.Clone(d.byUser[:]), func(count int) bool { return count == 0 }))
	return fmt.Sprint("u", slices.Index(d.byUser[:], fewest))
}

// intervals yields each stretch of one size, with its end, or 0 if it has none. It is a naive reading of the workload:
// it sorts each container's events by time, and ignores a container whose allocation has not been delivered.
func (d *digest) intervals() iter.Seq2[change, int64] {
	slices.SortFunc(d.changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.container, b.container), cmp.Compare(a.time, b.time))
	})
	return func(yield func(change, int64) bool) {
		var running int32
		for i, c := range d.changes {
			if c.begins {
				running = c.container
			}
			var end int64
			if i+1 < len(d.changes) && d.changes[i+1].container == c.container {
				end = d.changes[i+1].time
			}
			if running == c.container && c.cores > 0 && !yield(c, end) {
				return
			}
		}
	}
}
