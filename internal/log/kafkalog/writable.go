package kafkalog

import (
	"context"
	"fmt"
	"time"
)

// failureMemory is how long a failed write counts when no other follows it.
const failureMemory = 30 * time.Second

type writeFailure struct {
	err error
	at  time.Time
}

// CheckWritable says why a write would fail or be refused even though the leader answers reads. It writes nothing.
// The last write is evidence too, since a cluster that has lost its controllers still lists dead replicas as in sync.
func (t *Topic) CheckWritable(ctx context.Context) error {
	if err := t.CheckSafe(ctx); err != nil {
		return err
	}
	if last := t.lastFailure.Load(); last != nil && time.Since(last.at) < failureMemory {
		return t.failed("append to", last.err)
	}
	found, err := t.layout(ctx)
	if err == nil && len(found.partitions) > 0 {
		log := found.partitions[0]
		if needed := inSyncFor(len(log.ReplicaNodes)); len(log.IsrNodes) < needed {
			err = fmt.Errorf("%d of its replicas are in sync, and a write needs %d", len(log.IsrNodes), needed)
		}
	}
	return t.failed("append to", err)
}

func inSyncFor(replicas int) int {
	if replicas >= maxReplicas {
		return 2
	}
	return 1
}
