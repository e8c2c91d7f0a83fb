package projections

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// ErrReplayRunning says that another rebuild or verify has the database.
var ErrReplayRunning = errors.New("another rebuild or verify is running")

// replay carries the log into fresh tables beside the live ones, with the same code that keeps those.
// One that is stopped or killed leaves the live tables as they were, and the next clears up after it.
type replay struct {
	*pipeline
	store      *Store
	progress   func(report.Progress)
	generation generation
	total      int64
	result     report.Replay
}

// Verify compares the live tables with a replay, and the replay's hashes with those expected at some sequences.
func (p *Projector) Verify(ctx context.Context, expected map[int64]string, progress func(report.Progress)) (*report.Replay, error) {
	return p.replay(ctx, progress, func(run *replay) error {
		if _, err := run.deferUpkeep(ctx); err != nil {
			return err
		}
		// These tables are thrown away, so neither the write-ahead log nor a replica need have them.
		for _, table := range comparedTables {
			if _, err := run.writer.Exec(ctx, `ALTER TABLE `+table.name+` SET UNLOGGED`); err != nil {
				return err
			}
		}
		if _, err := run.compareWithLive(ctx, everyRow); err != nil {
			return err
		}
		return run.checkExpected(ctx, expected)
	})
}

// Rebuild compares the live tables with a replay, and then puts the replay in their place.
// It returns ErrBrokenLog if the log is not the one that the live tables were made from.
func (p *Projector) Rebuild(ctx context.Context, progress func(report.Progress)) (*report.Replay, error) {
	return p.replay(ctx, progress, func(run *replay) error {
		indexes, err := run.deferUpkeep(ctx)
		if err != nil {
			return err
		}
		sameLog, err := run.compareWithLive(ctx, checksumsFirst)
		if err != nil {
			return err
		}
		if !sameLog {
			return brokenLog("up to sequence %d, %s hashes to %s, which is not the hash that Postgres recorded; "+
				"`allocledger verify` names the first difference", run.result.Sequence, p.Log.Name(), run.result.HeadHash)
		}
		run.report("switching")
		if err := run.finishTables(ctx, indexes); err != nil {
			return fmt.Errorf("indexing the new tables: %w", err)
		}
		if err := run.switchOver(ctx); err != nil {
			return err
		}
		_ = p.CheckLog(ctx) // A halt that the rebuild mended ends now, not at the next check.
		return nil
	})
}

func (p *Projector) replay(ctx context.Context, progress func(report.Progress), work func(*replay) error) (*report.Replay, error) {
	guard, err := p.Store.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer disconnect(ctx, guard)
	// The lock of a replay that was just killed takes a moment to go.
	if _, err := guard.Exec(ctx, `SET LOCAL lock_timeout = '3s'; SELECT pg_advisory_lock(`+replayLock.keys()+`)`); hasCode(err, lockNotAvailable) {
		return nil, ErrReplayRunning
	} else if err != nil {
		return nil, err
	}
	if err := dropUnused(ctx, guard); err != nil {
		return nil, err
	}
	run := &replay{store: p.Store, progress: progress, result: report.Replay{Differences: []report.Difference{}}}
	if run.generation, err = createGeneration(ctx, guard); err != nil {
		return nil, err
	}
	err = run.withPipeline(ctx, p.Log, p.BatchRecords, work)

	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_ = dropUnused(cleanup, guard) // What is left now is dropped by the next replay.
	return &run.result, err
}

func (r *replay) withPipeline(ctx context.Context, log *kafkalog.Topic, batchRecords int, work func(*replay) error) error {
	writer, err := r.store.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(ctx, writer)
	// The switch is a durable commit, and so makes all before it durable.
	if _, err := writer.Exec(ctx, `SET synchronous_commit = off`); err != nil {
		return err
	}
	if r.pipeline, err = r.store.newPipeline(ctx, writer, r.generation, log, batchRecords); err != nil {
		return err
	}
	defer r.close(ctx)
	if err := r.preparer.FilterSearches(ctx, 0, 0); err != nil {
		return err
	}
	r.committed = func(*tables.Batch) { r.report("replaying") }
	return work(r)
}

func (r *replay) report(stage string) {
	r.progress(report.Progress{Stage: stage, Done: r.checkpoint.Sequence, Total: max(r.total, r.checkpoint.Sequence)})
}

// follow brings the replay to where the live tables were at a checkpoint.
func (r *replay) follow(ctx context.Context, live tables.Checkpoint) error {
	if err := checkBounds(ctx, r.log, live); err != nil {
		return err
	}
	r.total = live.Sequence
	return r.advance(ctx, live.NextOffset)
}

// catchUp comes close to the live tables, so that what follows holds them for only a moment.
func (r *replay) catchUp(ctx context.Context) error {
	const rounds, nearEnough = 10, 1000
	for range rounds {
		live, err := r.store.head(ctx)
		if err != nil || live.NextOffset-r.checkpoint.NextOffset <= nearEnough {
			return err
		}
		if err := r.follow(ctx, live.checkpoint); err != nil {
			return err
		}
	}
	return nil
}

// compareWithLive fills the result. It reports whether the live tables were made from this log, whatever was done to them since.
func (r *replay) compareWithLive(ctx context.Context, how rigour) (sameLog bool, err error) {
	if err := r.catchUp(ctx); err != nil {
		return false, err
	}
	err = r.store.Read(ctx, func(live *Snapshot) error {
		if err := r.follow(ctx, live.checkpoint); err != nil {
			return err
		}
		r.report("comparing")
		r.result.Sequence, r.result.HeadHash = r.checkpoint.Sequence, r.checkpoint.Hash.String()
		err := live.tx.QueryRow(ctx, `SELECT $2 IN ((SELECT head_hash FROM checkpoint), (SELECT hash FROM journal WHERE sequence = $1)) IS TRUE`,
			r.checkpoint.Sequence, r.checkpoint.Hash[:]).Scan(&sameLog)
		if err != nil {
			return err
		}
		r.result.Differences, err = compareTables(ctx, live.tx, r.store.pool, r.generation, how)
		return err
	})
	return sameLog, err
}

// switchOver tries until no query of a user's is in the way.
func (r *replay) switchOver(ctx context.Context) error {
	const attempts, deadlockDetected = 30, "40P01"
	blocked := errors.New("a long query or open transaction on the schema allocledger keeps its views from being switched; end it and rebuild again")
	var err error
	r.result.Switched, err = backoff.Retry(ctx, func() (bool, error) {
		if err := r.catchUp(ctx); err != nil {
			return false, backoff.Permanent(err)
		}
		err := pgx.BeginFunc(ctx, r.store.pool, func(tx pgx.Tx) error { return r.trySwitch(ctx, tx) })
		if hasCode(err, lockNotAvailable) || hasCode(err, deadlockDetected) {
			return false, blocked
		}
		return err == nil, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	return err
}

// trySwitch stops the live projector at its checkpoint, replays to exactly there, and moves the pointer and the views.
func (r *replay) trySwitch(ctx context.Context, tx pgx.Tx) error {
	// Projection waits for this transaction, so it must end even if this process freezes.
	if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '30s'`); err != nil {
		return err
	}
	if err := lockSchemas(ctx, tx); err != nil {
		return err
	}
	live, err := takeSnapshot(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE checkpoint SET retired = true; SET LOCAL lock_timeout = '500ms'`); err != nil {
		return err
	}
	if live.checkpoint, err = tables.ReadCheckpoint(ctx, tx); err != nil {
		return err
	}
	if err := r.follow(ctx, live.checkpoint); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE `+pointerTable+` SET generation = $1`, int(r.generation)); err != nil {
		return err
	}
	return r.generation.publishIfChanged(ctx, tx)
}
