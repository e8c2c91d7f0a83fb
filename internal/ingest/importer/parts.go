package importer

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/sources"
)

// part is what was taken at one time: a file, or a set of logs.
type part struct {
	events.ImportReading
	name          string
	clusters      map[string]bool
	hasContainers bool
	incomplete    bool // lines were left out, so what it lacks may not have gone
	file          *imports.Import
	jobs          jobWindow
	logged        []events.Coverage
}

func (c *intake) part() *part { return c.parts[len(c.parts)-1] }

func (c *intake) beginPart(name string, reading events.ImportReading) {
	c.parts = append(c.parts, &part{ImportReading: reading, name: name, clusters: map[string]bool{}})
}

func (p *part) observe(event *events.Event) {
	p.clusters[event.Cluster], p.hasContainers = true, p.hasContainers || event.Data.Container != ""
	if p.From.IsZero() || event.Time.Before(p.From) {
		p.From = event.Time
	}
	p.see(event.Time)
	p.jobs.observe(event)
}

func (p *part) see(at time.Time) {
	if at.After(p.TakenAt) {
		p.TakenAt = time.UnixMilli(at.UnixMilli()).UTC()
	}
}

func (c *intake) Seen(at time.Time) { c.part().see(at) }

func (c *intake) Listed(label string, at time.Time) {
	p := c.part()
	if p.ListedAt = at; !slices.Contains(p.Lists, label) {
		p.Lists = append(p.Lists, label)
	}
}

func (c *intake) NamedAfter(column string) { c.part().Naming = column }

// settleParts decides when each part was taken. One with no events is on record in the cluster given.
func (c *intake) settleParts(takenAt time.Time, cluster string) error {
	for order, p := range c.parts {
		if len(p.clusters) == 0 {
			p.clusters[cluster] = true
		}
		if p.Manner == "" {
			continue
		}
		switch latest, others := c.besides(p); {
		case !takenAt.IsZero() && p.TakenAt.After(takenAt):
			return fmt.Errorf("%s shows %s, which is after --taken-at %s", p.name, p.TakenAt.Format(time.RFC3339Nano), takenAt.UTC().Format(time.RFC3339Nano))
		case !takenAt.IsZero():
			p.see(takenAt)
		case p.TakenAt.After(c.now.Add(24 * time.Hour)):
			return fmt.Errorf("%s shows something running at %s, which is more than a day from now", p.name, p.TakenAt.Format(time.RFC3339))
		case others == 0 && p.hasContainers:
			p.see(latest) // A file of nodes beside the only one of containers was taken with it.
		}
		if p.incomplete {
			p.ListedAt, p.Lists, p.ListsAll = time.Time{}, nil, false
		}
		p.file = &imports.Import{
			ID: p.name, ImportStart: &events.ImportStart{Readings: []events.ImportReading{p.ImportReading}}, Order: int64(order), Finished: true,
		}
	}
	return nil
}

// besides returns when the last part of the same source was taken, and how many of the others have containers.
func (c *intake) besides(p *part) (latest time.Time, others int) {
	for _, other := range c.parts {
		if other.Source != p.Source || other.Manner == "" {
			continue
		}
		latest = sources.Latest(latest, other.TakenAt)
		if other != p && other.hasContainers {
			others++
		}
	}
	return latest, others
}

func (c *intake) clusters() []string {
	all := map[string]bool{}
	for _, p := range c.parts {
		maps.Copy(all, p.clusters)
	}
	return slices.Sorted(maps.Keys(all))
}

// readings sums up a cluster's parts, for each source.
func (c *intake) readings(cluster string) (all []events.ImportReading) {
	for _, p := range c.parts {
		if p.Manner == "" || !p.clusters[cluster] {
			continue
		}
		at := slices.IndexFunc(all, func(r events.ImportReading) bool { return r.Source == p.Source })
		if at < 0 {
			at, all = len(all), append(all, p.ImportReading)
		}
		sum := &all[at]
		if sum.From.IsZero() || (!p.From.IsZero() && p.From.Before(sum.From)) {
			sum.From = p.From
		}
		sum.TakenAt = sources.Latest(sum.TakenAt, p.TakenAt)
		if p.ListedAt.After(sum.ListedAt) {
			sum.ListedAt, sum.Lists, sum.ListsAll = p.ListedAt, p.Lists, p.ListsAll
		} else if p.ListedAt.Equal(sum.ListedAt) {
			sum.Lists = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sum.Lists, p.Lists))))
		}
		if p.Naming != "" {
			sum.Naming = p.Naming
		}
		// Events of several kinds under one source can only be added up.
		if sum.Manner != p.Manner || c.origins[origin{cluster, p.Source}] {
			sum.Manner = events.LogLines
		}
	}
	return all
}
