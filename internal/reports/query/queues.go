package query

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// Queues answers report.Queues.
func Queues(q *Question) (*report.Result[report.Queue], error) {
	at, step := q.at(), q.resources("minimum-allocation")
	labels, err := q.labelsAt(at)
	if err != nil {
		return nil, err
	}
	queues, err := q.queuesAt(at, labels.settings)
	if err != nil {
		return nil, err
	}
	var rows []report.Queue
	for _, label := range labels.matching(&q.filter) {
		capacity := labels.capacity(label)
		for _, queue := range slices.SortedFunc(maps.Keys(queues[label]), compareQueues) {
			if q.filter.queue != "" && !strings.HasPrefix(queue+".", q.filter.queue+".") {
				continue
			}
			held := queues[label][queue]
			share, configured := labels.share(label, queue)
			places, _ := share.FloatPrec()
			used, guaranteed := held[allocatedBook].resources(), labels.guarantee(label, queue, capacity, step)
			rows = append(rows, report.Queue{
				Cluster: label.cluster, Label: label.label, Queue: queue,
				Share: json.Number(share.FloatString(places)), Configured: configured, Guaranteed: report.AmountsOf(guaranteed),
				Used: held[allocatedBook].amounts(), Reserved: held[reservedBook].amounts(), Pending: held[pendingBook].amounts(),
				UsedCapacityPercent:         100 * labels.ratio(label.cluster, capacity, used, guaranteed),
				AbsoluteUsedCapacityPercent: 100 * labels.ratio(label.cluster, capacity, used, capacity),
			})
		}
	}
	return result(q.frameAt(at), rows), nil
}

// queuesAt returns what each queue holds with its descendants, for those that have a share or hold something, and their ancestors.
func (q *Question) queuesAt(at int64, configured *settings) (map[labelName]map[string]*books, error) {
	queues := map[labelName]map[string]*books{}
	add := func(label labelName, queue string, held *books) {
		if queues[label] == nil {
			queues[label] = map[string]*books{}
		}
		for _, name := range lineage(queue) {
			if queues[label][name] == nil {
				queues[label][name] = new(books)
			}
			queues[label][name].add(held, 1)
		}
	}
	for label, shares := range configured.shares {
		for queue := range shares {
			add(label, queue, new(books))
		}
	}
	groups, err := q.stateAt(at, "cluster", "label", "queue")
	for _, g := range groups {
		if queue := g.values[2]; queue != "" && g.state().any(func(q quantity) bool { return q.count() > 0 }) {
			add(labelName{g.values[0], g.values[1]}, queue, g.state())
		}
	}
	return queues, err
}

// compareQueues puts each queue's descendants straight after it.
func compareQueues(a, b string) int {
	return slices.Compare(strings.Split(a, "."), strings.Split(b, "."))
}
