package server

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	leaderInterval = time.Second
	// readLimit ends a read on a connection that has stalled.
	readLimit = 30 * time.Second
)

// leader does what only the leading projector's instance may: it tells Kafka of anomalies and of the books' offset.
type leader struct {
	store     *projections.Store
	kafka     *kafkalog.Client
	logger    *slog.Logger
	changed   chan struct{}
	published atomic.Pointer[query.ChangeCursor] // nil unless this instance leads and has read the topic
	leading   atomic.Bool
	stuck     atomic.Pointer[error] // why anomalies are not reaching their topic
}

func newLeader(store *projections.Store, kafka *kafkalog.Client, logger *slog.Logger) *leader {
	return &leader{store: store, kafka: kafka, logger: logger, changed: make(chan struct{}, 1)}
}

func (l *leader) committed(commit projections.Commit) {
	if len(commit.Raised) > 0 || commit.Resolved > 0 {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
}

func (l *leader) run(ctx context.Context) {
	anomalies := publisher{store: l.store, log: l.kafka.Events(), topic: l.kafka.Anomalies(), published: &l.published}
	defer l.published.Store(nil)
	l.leading.Store(true)
	defer l.leading.Store(false)
	ticks := time.NewTicker(leaderInterval)
	defer ticks.Stop()
	var copied int64
	for unpublished, failing := true, false; ; {
		if unpublished {
			err := anomalies.publish(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				l.logger.WarnContext(ctx, "anomalies cannot be published, and will be tried again", "error", err)
			}
			if ctx.Err() == nil {
				l.stuck.Store(&err)
			}
			unpublished, failing = err != nil, err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-l.changed:
			unpublished = true
		case <-ticks.C:
			// The copy is only for lag tools, so a failure just means another try.
			if offset, err := l.booksOffset(ctx); err == nil && offset != copied && l.kafka.Events().CopyOffset(ctx, offset) == nil {
				copied = offset
			}
		}
	}
}

// booksOffset asks Postgres, since the last commit may have been an earlier leader's.
func (l *leader) booksOffset(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return l.store.NextOffset(ctx)
}
