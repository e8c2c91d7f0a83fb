package projections

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

// takeOver puts the replay in the place of the live tables. It tries until no query of a user's is in the way.
func (r *replay) takeOver(ctx context.Context) error {
	r.report("switching")
	const attempts, deadlockDetected = 30, "40P01"
	blocked := errors.New("a long query or open transaction on the schema allocledger keeps its views from being switched; end it and try again")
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
	current, err := generationInUse(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE `+current.schema()+`.checkpoint SET retired = true; SET LOCAL lock_timeout = '500ms'`); err != nil {
		return err
	}
	live, err := r.livePosition(ctx, tx)
	if err != nil {
		return err
	}
	if err := r.follow(ctx, live); err != nil {
		return err
	}
	if err := r.trust(ctx, tx, live); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE `+pointerTable+` SET generation = $1`, int(r.generation)); err != nil {
		return err
	}
	return r.generation.publishIfChanged(ctx, tx)
}
