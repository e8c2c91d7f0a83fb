package collect

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
)

// maxPerDemand bounds the containers made for one demand. The last one holds the rest, so the amounts stay exact.
const maxPerDemand = 10_000

// expand turns demands into numbered containers.
func expand(demands []sources.Demand) []sources.Container {
	var all []sources.Container
	for _, demand := range demands {
		for number := 1; number <= min(demand.Count, maxPerDemand); number++ {
			size := demand.Each
			if number == maxPerDemand {
				size = size.Multiply(big.NewRat(int64(demand.Count-number+1), 1))
			}
			all = append(all, sources.Container{
				ID: fmt.Sprintf("%s#%d", demand.Key, number), IDIsReused: true,
				Stage: demand.Stage, Label: demand.Label, Resources: size, Owner: demand.Owner,
			})
		}
	}
	return all
}

// undated returns the reused id that a dated one was made from, or "".
func undated(id string) string { return id[:max(0, strings.LastIndexByte(id, '@'))] }

// dateReusedIDs appends its start to each reused id, and notes that the containers which they replace have gone.
func (p *plan) dateReusedIDs(ctx context.Context, all []sources.Container) ([]sources.Container, error) {
	occupants := map[string]usage.Container{}
	for _, id := range slices.Sorted(maps.Keys(p.containers)) {
		occupants[undated(id)] = p.containers[id]
	}
	var newcomers []*sources.Container
	for i := range all {
		if c := &all[i]; c.IDIsReused {
			if held, taken := occupants[c.ID]; taken && (held.App == c.App || p.outdated(held.Since)) {
				c.ID = held.Container
			} else {
				newcomers = append(newcomers, c)
			}
		}
	}
	vacated, err := p.vacated(ctx, newcomers)
	if err != nil {
		return nil, err
	}
	for _, c := range newcomers {
		c.Started = c.Started.Or(p.now.Time).NotBefore(vacated[c.ID])
		if held, taken := occupants[c.ID]; taken {
			seen, _ := p.lastSeen(sightingsOf(held)...)
			c.Started, p.gone[held.Container] = c.Started.NotBefore(seen).NotBefore(held.Since), true
		}
		c.ID += "@" + c.Started.Time.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	return all, nil
}

// vacated says when reused ids were last given up, as far as that is after a newcomer's start: the time before is already counted.
func (p *plan) vacated(ctx context.Context, newcomers []*sources.Container) (map[string]time.Time, error) {
	last := map[string]time.Time{}
	note := func(id string, at time.Time) {
		if reused := undated(id); at.After(last[reused]) {
			last[reused] = at
		}
	}
	for id, lostAt := range p.lost {
		note(id, lostAt)
	}
	earliest := p.now.Time
	for _, c := range newcomers {
		if c.Started.Known() && c.Started.Time.Before(earliest) {
			earliest = c.Started.Time
		}
	}
	if earliest.Equal(p.now.Time) {
		return last, nil
	}
	releases, err := p.history(ctx, report.Question{
		Type: events.ContainerReleased, Source: p.config.Source, From: earliest, To: p.now.Time.Add(time.Millisecond),
	})
	for _, release := range releases {
		note(release.about.Container, release.time)
	}
	return last, err
}
