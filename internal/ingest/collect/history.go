package collect

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// fact is a standing event, with the data that says what it is about.
type fact struct {
	kind       events.Type
	time       time.Time
	source, id string
	inferred   bool
	about      struct{ Node, Container, Queue, Label string }
}

// facts are in time order.
type facts []fact

// history returns the standing events that match the filters of the history report.
func (b *books) history(ctx context.Context, filters url.Values) (facts, error) {
	if b.status.Cluster == "" {
		return nil, nil
	}
	var found facts
	var unreadable error
	err := each(ctx, b, report.History, filters, func(row report.Record) {
		if row.Outcome == "applied" && row.VoidedBy == 0 {
			f := fact{kind: events.Type(row.Type), time: row.Time, source: row.Source, id: row.ID, inferred: row.Inferred}
			unreadable = errors.Join(unreadable, json.Unmarshal(row.Data, &f.about))
			found = append(found, f)
		}
	})
	slices.SortStableFunc(found, func(a, b fact) int { return a.time.Compare(b.time) })
	return found, errors.Join(err, unreadable)
}

func (b *books) containerHistory(ctx context.Context, id string) (facts, error) {
	found, err := b.history(ctx, url.Values{"container": {id}})
	return found.where(func(f fact) bool { return f.about.Container == id }), err
}

func (b *books) nodeHistory(ctx context.Context, node string, kind events.Type) (facts, error) {
	found, err := b.history(ctx, url.Values{"node": {node}, "type": {string(kind)}})
	return found.where(func(f fact) bool { return f.about.Node == node }), err
}

func (all facts) where(keep func(fact) bool) facts {
	return slices.DeleteFunc(slices.Clone(all), func(f fact) bool { return !keep(f) })
}

func (all facts) of(kinds ...events.Type) facts {
	return all.where(func(f fact) bool { return slices.Contains(kinds, f.kind) })
}

func (all facts) from(source string) facts {
	return all.where(func(f fact) bool { return f.source == source })
}

func (all facts) stated() facts { return all.where(func(f fact) bool { return !f.inferred }) }

func (all facts) starts() facts {
	return all.of(events.ContainerRequested, events.ContainerReserved, events.ContainerAllocated)
}

// latest is the zero time if there are none.
func (all facts) latest() time.Time {
	if len(all) == 0 {
		return time.Time{}
	}
	return all[len(all)-1].time
}
