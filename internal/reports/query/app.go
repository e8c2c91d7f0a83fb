package query

import (
	"fmt"
	"net/http"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// App answers report.Apps.
func App(q *Question) (*report.Result[report.App], error) {
	at, step := q.at(), q.resources("minimum-allocation")
	if q.filter.app == "" {
		q.fail("app", "is required")
	}
	labels, err := q.labelsAt(at)
	if err != nil {
		return nil, err
	}
	rows, err := q.appLifetimes(at)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, report.NewProblem(http.StatusNotFound, fmt.Sprintf("the application %q had held nothing by %s; "+
			"`allocledger usage --by app` lists the applications", q.filter.app, q.time(at).Format("2006-01-02T15:04:05Z07:00")))
	}
	held, err := q.stateAt(at, "cluster", "label", "queue")
	if err != nil {
		return nil, err
	}
	lifetime := q.untilNow(0, at)
	used, err := q.sums([]string{"cluster"}, lifetime)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		row := &rows[i]
		labels.fillApp(row, held, step)
		var total books
		for _, g := range used {
			if g.values[0] == row.Cluster {
				_ = g.eachUsage(lifetime, func(_ int, usage *books) error { total = *usage; return nil })
			}
		}
		row.Seconds = total.seconds()
	}
	return result(q.frameAt(at), rows), nil
}

// appLifetimes begins the application's row in each cluster. Its user and queue are those of its latest span.
func (q *Question) appLifetimes(at int64) (rows []report.App, err error) {
	row := report.App{App: q.filter.app}
	var start, end int64
	s := q.statement()
	const latest = " ORDER BY since DESC, container DESC))[1]"
	err = s.each(`SELECT a.cluster, (array_agg(a.user_name`+latest+`, (array_agg(a.queue`+latest+`, array_agg(DISTINCT a.label),
			min(since), max(until), count(DISTINCT container)
		FROM (`+s.standingSpans(-1, at)+`) spans JOIN accounts a ON a.id = spans.account GROUP BY a.cluster ORDER BY a.cluster`,
		[]any{&row.Cluster, &row.User, &row.Queue, &row.Labels, &start, &end, &row.Containers}, func() error {
			rows = append(rows, row)
			if rows[len(rows)-1].Start = q.time(start); end <= at {
				rows[len(rows)-1].End = q.time(end)
			}
			return nil
		})
	return rows, err
}

// fillApp adds what the application holds, from its groups by cluster, label and queue.
func (l *labelStates) fillApp(row *report.App, groups []*group, step resources.Resources) {
	var held books
	var clusterCapacity, labelCapacity, guaranteed resources.Resources
	for name := range l.held {
		if name.cluster == row.Cluster {
			clusterCapacity = clusterCapacity.Add(l.capacity(name))
		}
	}
	counted := map[labelName]bool{}
	for _, g := range groups {
		label := labelName{g.values[0], g.values[1]}
		if label.cluster != row.Cluster {
			continue
		}
		if held.add(g.state(), 1); g.state()[allocatedBook].count() == 0 {
			continue
		}
		guaranteed = guaranteed.Add(l.guarantee(label, g.values[2], l.capacity(label), step))
		if !counted[label] {
			counted[label], labelCapacity = true, labelCapacity.Add(l.capacity(label))
		}
	}
	used, reserved := held[allocatedBook].resources(), held[reservedBook].resources()
	row.UsedContainers, row.ReservedContainers, row.PendingContainers = held[allocatedBook].count(), held[reservedBook].count(), held[pendingBook].count()
	row.Used, row.Reserved, row.Needed = report.AmountsOf(used), report.AmountsOf(reserved), report.AmountsOf(used.Add(reserved))
	row.Pending = held[pendingBook].amounts()
	row.ClusterUsagePercent = 100 * l.ratio(row.Cluster, clusterCapacity, used, clusterCapacity)
	row.QueueUsagePercent = 100 * l.ratio(row.Cluster, labelCapacity, used, guaranteed)
}
