package projections

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

// advisoryLock is the second key of one of our advisory locks. They are local to a database.
type advisoryLock int32

const (
	lockSpace       = 0x616c6c6f // "allo", the first key
	importLockSpace = 0x696d706f // "impo", whose second key is a hash of a cluster's name
)

const (
	schemaLock advisoryLock = iota + 1
	projectorLock
	replayLock
)

func (l advisoryLock) keys() string { return strconv.Itoa(lockSpace) + ", " + strconv.Itoa(int(l)) }

// ImportLock keeps other imports and voids out of some clusters, on every instance, for as long as its connection lasts.
type ImportLock struct{ conn *pgx.Conn }

// LockImports returns once it has the clusters' lock, and calls waiting now and then until it does.
func (s *Store) LockImports(ctx context.Context, clusters []string, waiting func()) (*ImportLock, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	// Taking them in one order keeps two callers from waiting for each other.
	for _, cluster := range slices.Sorted(slices.Values(clusters)) {
		err := repeat(ctx, backoff.NewConstantBackOff(100*time.Millisecond), func() (held bool, err error) {
			err = conn.QueryRow(ctx, fmt.Sprintf(`SELECT pg_try_advisory_lock(%d, hashtext($1))`, importLockSpace), cluster).Scan(&held)
			if err == nil && !held {
				waiting()
			}
			return held, err
		})
		if err != nil {
			disconnect(ctx, conn)
			return nil, err
		}
	}
	return &ImportLock{conn}, nil
}

// Check fails if the lock has been lost.
func (l *ImportLock) Check(ctx context.Context) error { return l.conn.Ping(ctx) }

// Release gives the lock up.
func (l *ImportLock) Release(ctx context.Context) { disconnect(ctx, l.conn) }
