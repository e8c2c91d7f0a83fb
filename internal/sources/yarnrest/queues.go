package yarnrest

import (
	"context"
	"errors"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
)

// queueInfo has the fields of both schedulers.
type queueInfo struct {
	QueueName word

	AbsoluteCapacity fraction // in percent
	Capacities       object[struct {
		QueueCapacitiesByPartition list[struct {
			PartitionName    word
			AbsoluteCapacity fraction
		}]
	}]
	Queues members[queueInfo]

	SteadyFairResources, ClusterResources resourceInfo
	RootQueue                             *queueInfo
	ChildQueues                           members[queueInfo]
}

func (r *reading) readScheduler(ctx context.Context) error {
	reply, err := get[struct {
		Scheduler struct{ SchedulerInfo *queueInfo }
	}](ctx, r.manager, "scheduler", nil)
	if err != nil {
		return err
	}
	switch root := reply.Scheduler.SchedulerInfo; {
	case root == nil:
		return errors.New("the ResourceManager's account of its scheduler has no schedulerInfo")
	case root.RootQueue != nil:
		r.Calculator = events.CalculatorDominant
		r.addFairQueues(root.RootQueue)
	default:
		r.addCapacityQueues(root, "root")
	}
	return nil
}

func (r *reading) addCapacityQueues(parent *queueInfo, parentPath string) {
	for i := range parent.Queues {
		queue := &parent.Queues[i]
		name := string(queue.QueueName)
		if name = name[strings.LastIndexByte(name, '.')+1:]; name == "" {
			continue
		}
		path := parentPath + "." + name
		if len(queue.Queues) == 0 {
			r.queuePaths[name] = path
		}
		partitions := queue.Capacities.value.QueueCapacitiesByPartition
		if len(partitions) == 0 {
			r.addShare(path, "", float64(queue.AbsoluteCapacity)/100)
		}
		for _, partition := range partitions {
			r.addShare(path, string(partition.PartitionName), float64(partition.AbsoluteCapacity)/100)
		}
		r.addCapacityQueues(queue, path)
	}
}

// addFairQueues takes the steady fair share, which is what a queue gets when every queue is busy.
func (r *reading) addFairQueues(parent *queueInfo) {
	for i := range parent.ChildQueues {
		queue := &parent.ChildQueues[i]
		if whole := queue.ClusterResources.Memory; whole > 0 {
			r.addShare(yarnlog.QueuePath(string(queue.QueueName)), "", float64(queue.SteadyFairResources.Memory)/float64(whole))
		} else {
			r.Complete.Shares = false
		}
		r.addFairQueues(queue)
	}
}

func (r *reading) addShare(queue, label string, share float64) {
	r.Shares = append(r.Shares, sources.Share{Queue: queue, Label: events.NormalizeLabel(label), Fraction: yarnlog.Share(share)})
}

func (r *reading) queuePath(name word) string {
	if path, ok := r.queuePaths[string(name)]; ok {
		return path
	}
	return yarnlog.QueuePath(string(name))
}
