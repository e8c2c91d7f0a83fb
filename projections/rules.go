package projections

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Adopt sees to it that what is appended next is judged by at least these rules. Where it cannot tell, as when another
// instance has just done the same or Postgres is down, it appends an adoption that turns out to be a duplicate.
func (p *Projector) Adopt(ctx context.Context, rules events.Rules, sender string) error {
	if rules <= max(events.FirstRules, p.lastSeen().Rules) {
		return nil
	}
	p.adopting.Lock()
	defer p.adopting.Unlock()
	if rules <= p.adopted {
		return nil
	}
	look, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if p.lookAtBooks(look) == nil && rules <= p.lastSeen().Rules {
		return nil
	}
	now := time.Now()
	adoption, err := events.Encode(rules.Adoption(now))
	if err == nil {
		_, err = p.Append(ctx, []kafkalog.Record{journal.NewRecord(adoption, sender, now.UnixMilli())})
	}
	if err == nil {
		p.adopted = rules
	}
	return err
}

// RefusedAdoptions looks at the adoptions that the tables hold as rejected. It returns the newest version that this
// program knows and an older one did not, and the newest that this one does not know either. Each is 0 if there is none.
func (s *Store) RefusedAdoptions(ctx context.Context) (known, unknown events.Rules, err error) {
	err = s.Read(ctx, func(books *Snapshot) error {
		// The reason spares nearly every other rejected record from being read.
		rows, _ := books.tx.Query(ctx, `SELECT record, a.time FROM anomalies a JOIN entries e ON e.sequence = a.cause_sequence
			WHERE a.container = '' AND a.node = '' AND a.resolved_sequence IS NULL AND a.kind = 'rejected' AND a.reason ~ 'version|null'
				AND position('rules.adopted'::bytea IN record) > 0`)
		var record []byte
		var recordedAt int64
		_, err := pgx.ForEachRow(rows, []any{&record, &recordedAt}, func() error {
			event, _ := events.FirstRules.Judge(record, time.UnixMilli(recordedAt))
			_, err := events.Decode(record)
			version, _ := errors.AsType[events.UnknownRulesError](err)
			known, unknown = known.After(event), max(unknown, events.Rules(version))
			return nil
		})
		return err
	})
	return known, unknown, err
}

// replayMisjudged rebuilds tables that an older program made from a log whose rules it did not know.
func (p *Projector) replayMisjudged(ctx context.Context) {
	_ = repeat(ctx, backoff.NewConstantBackOff(10*time.Second), func() (bool, error) { // Only the context fails it.
		known, _, err := p.Store.RefusedAdoptions(ctx)
		if err == nil && known > 0 {
			p.Logger.WarnContext(ctx, "an older allocledger rejected rules that the log adopts; rebuilding the tables", "rules", known)
			_, err = p.Rebuild(ctx, func(report.Progress) {})
		}
		if err != nil && ctx.Err() == nil {
			p.Logger.ErrorContext(ctx, "the tables could not be brought to the log's rules; trying again", "error", err)
		}
		return err == nil, nil
	})
}
