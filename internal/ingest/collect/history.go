package collect

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// pastEvent is an event that was applied, with the data that says what it is about.
type pastEvent struct {
	kind            events.Type
	time            time.Time
	source, id      string
	guessed, voided bool
	about           struct{ Node, Container, Queue, Label, Reason string }
}

func (e pastEvent) onlyLastSeen() bool { return e.guessed && e.about.Reason == events.ReasonLastSeen }

// pastEvents are in time order.
type pastEvents []pastEvent

// history returns the standing events that match the filters of the history report.
func (v *ledgerView) history(ctx context.Context, filters report.Question) (pastEvents, error) {
	found, err := v.records(ctx, filters)
	return found.standing(), err
}

// records has the voided events too.
func (v *ledgerView) records(ctx context.Context, filters report.Question) (pastEvents, error) {
	if v.status.Cluster == "" {
		return nil, nil
	}
	return v.readHistory(ctx, filters)
}

func (v *ledgerView) readHistory(ctx context.Context, filters report.Question) (pastEvents, error) {
	var found pastEvents
	var unreadable error
	err := client.Each(ctx, v.ledger, audit.History, audit.HistoryParams{Question: v.about(filters)}, func(row report.Record) {
		if row.Outcome == "applied" {
			f := pastEvent{kind: events.Type(row.Type), time: row.Time, source: row.Source, id: row.ID, guessed: row.Inferred, voided: row.VoidedBy != 0}
			unreadable = errors.Join(unreadable, json.Unmarshal(row.Data, &f.about))
			found = append(found, f)
		}
	})
	slices.SortStableFunc(found, func(a, b pastEvent) int { return a.time.Compare(b.time) })
	return found, errors.Join(err, unreadable)
}

func (v *ledgerView) containerHistory(ctx context.Context, id string) (pastEvents, error) {
	found, err := v.containerRecords(ctx, id)
	return found.standing(), err
}

func (v *ledgerView) containerRecords(ctx context.Context, id string) (pastEvents, error) {
	found, err := v.records(ctx, report.Question{Container: id})
	return found.where(func(f pastEvent) bool { return f.about.Container == id }), err
}

func (v *ledgerView) nodeHistory(ctx context.Context, node string, kind events.Type) (pastEvents, error) {
	found, err := v.history(ctx, report.Question{Node: node, Type: kind})
	return found.where(func(f pastEvent) bool { return f.about.Node == node }), err
}

func (all pastEvents) where(keep func(pastEvent) bool) pastEvents {
	return slices.DeleteFunc(slices.Clone(all), func(f pastEvent) bool { return !keep(f) })
}

func (all pastEvents) of(kinds ...events.Type) pastEvents {
	return all.where(func(f pastEvent) bool { return slices.Contains(kinds, f.kind) })
}

func (all pastEvents) from(source string) pastEvents {
	return all.where(func(f pastEvent) bool { return f.source == source })
}

func (all pastEvents) stated() pastEvents {
	return all.where(func(f pastEvent) bool { return !f.guessed })
}

func (all pastEvents) inferred() pastEvents {
	return all.where(func(f pastEvent) bool { return f.guessed })
}

func (all pastEvents) standing() pastEvents {
	return all.where(func(f pastEvent) bool { return !f.voided })
}

func (all pastEvents) starts() pastEvents {
	return all.of(events.ContainerRequested, events.ContainerReserved, events.ContainerAllocated)
}

// latest is the zero time if there are none.
func (all pastEvents) latest() time.Time {
	if len(all) == 0 {
		return time.Time{}
	}
	return all[len(all)-1].time
}
