package server

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

const (
	publishingInterval = 2 * time.Second
	// stuckAfter is how long changes may wait before a standby says so.
	stuckAfter = 10 * time.Second
)

var errNotPublished = errors.New("changes are waiting; the status of the active instance gives the reason")

// publishingProblem says why anomalies are not reaching their topic, if they are not.
func (l *leader) publishingProblem() error { return *cmp.Or(l.stuck.Load(), new(error)) }

// watchPublishing lets a standby, which cannot see the leader's failures, tell from the topic that publishing is stuck.
func (l *leader) watchPublishing(ctx context.Context) {
	onlooker := onlooker{publisher: publisher{store: l.store, log: l.kafka.Events(), topic: l.kafka.Anomalies()}}
	ticks := time.NewTicker(publishingInterval)
	defer ticks.Stop()
	for lastWell := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		if l.leading.Load() {
			lastWell = time.Now()
			continue
		}
		problem := onlooker.look(ctx)
		if problem == nil {
			lastWell = time.Now()
		}
		if (problem == nil || time.Since(lastWell) > stuckAfter) && !l.leading.Load() {
			l.stuck.Store(&problem)
		}
	}
}

// An onlooker follows the place of another instance's publisher.
type onlooker struct {
	publisher
	end int64 // of the topic at the last look
}

// look returns nil if the topic has grown since the last look, or lacks nothing.
func (o *onlooker) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	end, err := o.topic.End(ctx)
	if errors.Is(err, kafkalog.ErrNoTopic) {
		return nil // The leader makes it again at the next change.
	}
	if err != nil {
		return err
	}
	if end != o.end {
		o.end, o.cursor = end, nil
		return nil
	}
	if o.cursor == nil {
		if err := o.resume(ctx); err != nil {
			o.cursor = nil
			return err
		}
	}
	changes, err := o.waiting(ctx, 1)
	if len(changes) > 0 {
		return errNotPublished
	}
	return err
}
