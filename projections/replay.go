package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// ErrReplayRunning says that another rebuild or verify has the database.
var ErrReplayRunning = errors.New("another rebuild or verify is running")

const replayBatchRecords = 15_000

// replay carries the log into fresh tables beside the live ones, with the same code that keeps those.
// One that is stopped or killed leaves the live tables as they were, and the next clears up after it.
type replay struct {
	*pipeline
	store      *Store
	progress   func(report.Progress)
	generation generation
	total      int64 // the sequence that progress is counted towards
	result     report.Replay
	upgrades   bool // the live tables have the first layout

	deferred upkeep
	findable int64 // the offset up to which the preparer's finder has room
}

// Verify compares the live tables with a replay, and the replay's hashes with those expected at some sequences.
func (p *Projector) Verify(ctx context.Context, expected map[int64]string, progress func(report.Progress)) (*report.Replay, error) {
	return p.replay(ctx, progress, func(run *replay) error {
		// These tables are thrown away, so neither the write-ahead log nor a replica need have them.
		if _, err := run.writer.Exec(ctx, alterTables(`SET UNLOGGED`)); err != nil {
			return err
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
		if err := run.fill(ctx); err != nil {
			return err
		}
		var analyzing errgroup.Group
		analyzing.Go(func() error { return run.analyze(ctx) })
		sameLog, err := run.compareWithLive(ctx, checksumsFirst)
		if err = cmp.Or(err, analyzing.Wait()); err != nil {
			return err
		}
		if !sameLog {
			return brokenLog("up to sequence %d, %s hashes to %s, which is not the hash that Postgres recorded; "+
				"`allocledger verify` names the first difference", run.result.Sequence, p.Log.Name(), run.result.HeadHash)
		}
		if err := run.takeOver(ctx); err != nil {
			return err
		}
		_ = p.CheckLog(ctx) // A halt that the rebuild mended ends now, not at the next check.
		return nil
	})
}

func (p *Projector) replay(ctx context.Context, progress func(report.Progress), work func(*replay) error) (*report.Replay, error) {
	run := &replay{store: p.Store, progress: progress, result: report.Replay{Differences: []report.Difference{}}}
	// The lock of a replay that was just killed takes a moment to go.
	return &run.result, p.Store.withReplayLock(ctx, 3*time.Second, func(guard *pgx.Conn) error {
		return run.inNewGeneration(ctx, guard, fromTopic(p.Log), p.BatchRecords, func() error { return work(run) })
	})
}

// withReplayLock waits for the lock so long, or with 0 for ever. It drops unused generations before and after the work.
func (s *Store) withReplayLock(ctx context.Context, patience time.Duration, work func(guard *pgx.Conn) error) error {
	guard, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(ctx, guard)
	_, err = guard.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d; SELECT pg_advisory_lock(%s)`, patience.Milliseconds(), replayLock.keys()))
	if hasCode(err, lockNotAvailable) {
		return ErrReplayRunning
	} else if err != nil {
		return err
	}
	if err := dropUnused(ctx, guard); err != nil {
		return err
	}
	err = work(guard)

	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_ = dropUnused(cleanup, guard) // What is left now is dropped by the next replay.
	return err
}

// inNewGeneration makes empty tables and a pipeline into them, and then does the work.
func (r *replay) inNewGeneration(ctx context.Context, guard *pgx.Conn, from source, batchRecords int, work func() error) (err error) {
	if r.generation, err = createGeneration(ctx, guard); err != nil {
		return err
	}
	live, err := r.livePosition(ctx, guard)
	if err == nil {
		err = r.trust(ctx, guard, live)
	}
	if err != nil {
		return err
	}
	writer, err := r.store.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(ctx, writer)
	// The switch is a durable commit, and so makes all before it durable.
	if _, err := writer.Exec(ctx, `SET synchronous_commit = off`); err != nil {
		return err
	}
	if r.pipeline, err = r.store.newPipeline(ctx, writer, r.generation, from, cmp.Or(batchRecords, replayBatchRecords)); err != nil {
		return err
	}
	defer r.close(ctx)
	if err := r.preparer.FilterSearches(ctx, 0, 0); err != nil {
		return err
	}
	if err := r.deferUpkeep(ctx); err != nil {
		return err
	}
	const meanwhile = 100_000 // about the most that a live ledger takes in while a replay of a million runs
	r.findable = min(live.NextOffset+max(live.NextOffset/20, meanwhile), tables.MostFindable)
	r.preparer.FindInMemory(r.findable)
	r.preparer.CarryTotals()
	r.committed = func(*tables.Batch) { r.report("replaying") }
	return work()
}

// livePosition returns the live tables' sequence and offsets, whichever layout they have.
func (r *replay) livePosition(ctx context.Context, db tables.Querier) (live tables.Checkpoint, err error) {
	current, err := generationInUse(ctx, db)
	if err != nil {
		return live, err
	}
	trusted := "trusted_offset"
	if r.upgrades {
		trusted = "next_offset"
	}
	err = db.QueryRow(ctx, `SELECT sequence, next_offset, `+trusted+` FROM `+current.schema()+`.checkpoint`).
		Scan(&live.Sequence, &live.NextOffset, &live.TrustedOffset)
	return live, err
}

// trust gives the new tables the live ones' trusted offset.
func (r *replay) trust(ctx context.Context, db tables.Querier, live tables.Checkpoint) error {
	return db.QueryRow(ctx, `UPDATE `+r.generation.schema()+`.checkpoint SET trusted_offset = $1 RETURNING 1`, live.TrustedOffset).Scan(nil)
}

func (r *replay) report(stage string) {
	r.progress(report.Progress{Stage: stage, Done: r.checkpoint.Sequence, Total: max(r.total, r.checkpoint.Sequence)})
}

// follow brings the replay to where the live tables were at a checkpoint.
func (r *replay) follow(ctx context.Context, live tables.Checkpoint) error {
	if err := r.advanceTo(ctx, live); err != nil {
		return err
	}
	return r.preparer.WriteCarried(ctx, r.writer)
}

// advanceTo is follow without the totals.
func (r *replay) advanceTo(ctx context.Context, live tables.Checkpoint) error {
	if err := r.source.reaches(ctx, live); err != nil {
		return err
	}
	r.total = live.Sequence
	if live.NextOffset > r.findable {
		if err := r.advance(ctx, r.findable); err != nil {
			return err
		} else if err := r.leaveFinder(ctx); err != nil {
			return err
		}
	}
	return r.advance(ctx, live.NextOffset)
}

// catchUp comes close to the live tables, so that what follows holds them for only a moment.
func (r *replay) catchUp(ctx context.Context) error {
	const rounds, nearEnough = 10, 1000
	for range rounds {
		live, err := r.livePosition(ctx, r.store.pool)
		if err != nil || live.NextOffset-r.checkpoint.NextOffset <= nearEnough {
			return err
		}
		if err := r.follow(ctx, live); err != nil {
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
		err := live.tx.QueryRow(ctx, `SELECT $2 IN ((SELECT head_hash FROM checkpoint), (SELECT hash FROM entries WHERE sequence = $1)) IS TRUE`,
			r.checkpoint.Sequence, r.checkpoint.Hash[:]).Scan(&sameLog)
		if err != nil {
			return err
		}
		r.result.Differences, err = compareTables(ctx, live.tx, r.store.pool, r.generation, how)
		return err
	})
	return sameLog, err
}
