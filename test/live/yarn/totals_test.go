//go:build long && unix

package yarn_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/resources"
)

type resource struct {
	ResourceInformations struct {
		ResourceInformation []struct {
			Name  string
			Value int64
		}
	}
}

func (c *cluster) amounts(r resource) resources.Resources {
	texts := map[string]string{}
	for _, one := range r.ResourceInformations.ResourceInformation {
		texts[one.Name] = fmt.Sprint(one.Value)
	}
	size, err := resources.FromMap(texts)
	must.OK(c.t, err)
	return size
}

// totals returns each label's books as the scheduler's queues have them, which is not where the collector looks.
func (c *cluster) totals() (string, error) {
	type queue struct {
		Capacities struct {
			QueueCapacitiesByPartition []struct {
				PartitionName        string
				EffectiveMaxResource resource
			}
		}
		Resources struct {
			ResourceUsagesByPartition []struct {
				PartitionName           string
				Used, Reserved, Pending resource
			}
		}
	}
	var reply struct {
		Scheduler struct {
			SchedulerInfo struct{ Queues struct{ Queue []queue } }
		}
	}
	if err := c.get("scheduler", &reply); err != nil {
		return "", err
	}
	capacity, used, reserved, pending := perLabel{}, perLabel{}, perLabel{}, perLabel{}
	for _, q := range reply.Scheduler.SchedulerInfo.Queues.Queue {
		for _, label := range q.Capacities.QueueCapacitiesByPartition {
			capacity[label.PartitionName] = c.amounts(label.EffectiveMaxResource) // Every queue may grow to the whole.
		}
		for _, label := range q.Resources.ResourceUsagesByPartition {
			name := label.PartitionName
			used[name], reserved[name] = used[name].Add(c.amounts(label.Used)), reserved[name].Add(c.amounts(label.Reserved))
			pending[name] = pending[name].Add(c.amounts(label.Pending))
		}
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		allocated, _ := used[name].Remove(reserved[name]) // YARN counts reservations as used.
		text.WriteString(yarntest.LabelLine(name, report.AmountsOf(capacity[name]), report.AmountsOf(allocated),
			report.AmountsOf(reserved[name]), report.AmountsOf(pending[name])))
	}
	return text.String(), nil
}

type perLabel map[string]resources.Resources
