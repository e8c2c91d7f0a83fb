package projections

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/allocledger/allocledger/internal/reports/report"
)

const (
	// replicaPatience is how long a report waits for a replica to connect and catch up.
	replicaPatience = 500 * time.Millisecond
	// replicaRest is how long one that has failed is left alone, so that few reports wait for it.
	replicaRest = 5 * time.Second
)

// Replicas lets standbys of a store's database answer reports. It is safe for concurrent use.
type Replicas struct {
	store *Store
	all   []*replica
	turn  atomic.Uint64
	// Tried, if set, is called each time that a replica has answered, or has been passed over for a reason.
	Tried func(address string, reason error)
}

type replica struct {
	pool       *pgxpool.Pool
	address    string
	restsUntil atomic.Int64 // in Unix milliseconds
}

// OpenReplicas connects to none yet, so that a server starts while one is down. With no URLs, the store answers everything.
func (s *Store) OpenReplicas(ctx context.Context, urls []string) (*Replicas, error) {
	replicas := &Replicas{store: s}
	for _, url := range urls {
		pool, err := newPool(ctx, url, nil)
		if err != nil {
			replicas.Close()
			return nil, fmt.Errorf("a replica: %w", err)
		}
		config := pool.Config().ConnConfig
		replicas.all = append(replicas.all, &replica{pool: pool, address: fmt.Sprintf("%s:%d", config.Host, config.Port)})
	}
	return replicas, nil
}

// Close drops the connections to the replicas.
func (r *Replicas) Close() {
	for _, one := range r.all {
		one.pool.Close()
	}
}

// Read is like Store.Read, but from a replica if one has all that the primary has now. So an answer is never older than the
// primary's would have been, whatever it waited for or is pinned to. If the replica fails, read is called again for the primary,
// even if it had returned no error.
func (r *Replicas) Read(ctx context.Context, read func(*Snapshot) error) error {
	one := r.next()
	if one == nil {
		return r.store.Read(ctx, read)
	}
	primary, err := r.store.head(ctx)
	if err != nil {
		return err
	}
	err = one.read(ctx, &primary, read)
	if _, refused := errors.AsType[*report.RefusalError](err); err == nil || refused {
		r.tried(one, nil)
		return err
	} else if ctx.Err() != nil {
		return err
	}
	one.restsUntil.Store(time.Now().Add(replicaRest).UnixMilli())
	r.tried(one, err)
	return r.store.Read(ctx, read)
}

func (r *Replicas) next() *replica {
	for range r.all {
		if one := r.all[r.turn.Add(1)%uint64(len(r.all))]; one.restsUntil.Load() <= time.Now().UnixMilli() {
			return one
		}
	}
	return nil
}

func (r *Replicas) tried(one *replica, reason error) {
	if r.Tried != nil {
		r.Tried(one.address, reason)
	}
}

var errBehind = fmt.Errorf("it is behind the primary, or did not answer within %s", replicaPatience)

func (one *replica) read(ctx context.Context, primary *Snapshot, read func(*Snapshot) error) error {
	// The time limit is lifted once the replica is known to be current.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := time.AfterFunc(replicaPatience, func() { cancel(errBehind) })
	defer limit.Stop()
	err := repeat(ctx, backoff.NewConstantBackOff(5*time.Millisecond), func() (current bool, err error) {
		err = readFrom(ctx, one.pool, func(own *Snapshot) error {
			holds, err := own.holds(ctx, primary)
			if current = holds && limit.Stop(); !current {
				return err
			}
			return read(own)
		})
		return current, err
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// holds reports whether the snapshot is another, or a later one of the same books.
func (s *Snapshot) holds(ctx context.Context, other *Snapshot) (bool, error) {
	if s.generation < other.generation || s.NextOffset < other.NextOffset {
		return false, nil
	}
	if other.Sequence == 0 || s.HeadHash == other.HeadHash {
		return true, nil
	}
	var same bool
	err := s.tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM entries WHERE sequence = $1 AND hash = $2)`, other.Sequence, other.checkpoint.Hash[:]).Scan(&same)
	if err == nil && !same {
		err = errors.New("it holds another ledger")
	}
	return same, err
}
