package query

import (
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// labelStates is every label that exists at an instant, in the question's clusters, whatever its other filters.
type labelStates struct {
	*settings
	held map[labelName]*books
}

func (q *Question) wholeClusters() *Question {
	whole := *q
	whole.filter = filter{cluster: q.filter.cluster}
	return &whole
}

func (q *Question) labelsAt(at int64) (*labelStates, error) {
	configured, err := q.settingsAt(at)
	if err != nil {
		return nil, err
	}
	groups, err := q.wholeClusters().stateAt(at, "cluster", "label")
	if err != nil {
		return nil, err
	}
	labels := &labelStates{configured, map[labelName]*books{}}
	for name := range configured.named {
		labels.held[name] = new(books)
	}
	for _, g := range groups {
		// A label whose events were all voided has postings, but they cancel.
		sums := g.segments[0]
		if sums != nil && slices.ContainsFunc(slices.Concat(sums.change[:], sums.weighted[:]), func(q quantity) bool { return len(q) > 0 }) {
			labels.held[labelName{g.values[0], g.values[1]}] = g.state()
		}
	}
	return labels, nil
}

func (l *labelStates) books(name labelName) *books {
	if held := l.held[name]; held != nil {
		return held
	}
	return new(books)
}

func (l *labelStates) capacity(name labelName) resources.Resources {
	return l.books(name)[capacityBook].resources()
}

// matching lists the labels that pass the filter. One that is asked for and that no cluster knows is listed all the same.
func (l *labelStates) matching(f *filter) []labelName {
	names := slices.SortedFunc(maps.Keys(l.held), labelName.compare)
	if f.label == nil {
		return names
	}
	if known := slices.DeleteFunc(slices.Clone(names), func(name labelName) bool { return name.label != *f.label }); len(known) > 0 {
		return known
	}
	if len(names) == 0 && f.cluster != "" {
		names = []labelName{{cluster: f.cluster}}
	}
	for i := range names {
		names[i].label = *f.label
	}
	return slices.Compact(names)
}

// eachCluster calls visit with each cluster's labels, of a list that is in order.
func eachCluster(names []labelName, visit func(cluster string, names []labelName)) {
	for len(names) > 0 {
		count := 1
		for count < len(names) && names[count].cluster == names[0].cluster {
			count++
		}
		visit(names[0].cluster, names[:count])
		names = names[count:]
	}
}

// balance is one or more labels' or nodes' books. What is available and overcommitted is worked out for each, and then summed.
type balance struct {
	books
	available, overcommitted resources.Resources
}

func balanceOf(all ...*books) (sum balance) {
	for _, held := range all {
		available, overcommitted := held[capacityBook].resources().Remove(held[allocatedBook].resources())
		sum.add(held, 1)
		sum.available, sum.overcommitted = sum.available.Add(available), sum.overcommitted.Add(overcommitted)
	}
	return sum
}

func (l *labelStates) balance(names ...labelName) balance {
	all := make([]*books, len(names))
	for i, name := range names {
		all[i] = l.books(name)
	}
	return balanceOf(all...)
}

func (b *balance) row(cluster string, configured *settings) report.Books {
	capacity := b.books[capacityBook].resources()
	return report.Books{
		Capacity: b.books[capacityBook].amounts(), Allocated: b.books[allocatedBook].amounts(), Reserved: b.books[reservedBook].amounts(),
		Available: report.AmountsOf(b.available), Overcommitted: report.AmountsOf(b.overcommitted),
		Load: configured.ratio(cluster, capacity, b.books[allocatedBook].resources(), capacity),
	}
}

// Labels answers report.Labels.
func Labels(q *Question) (*report.Result[report.Label], error) {
	at := q.at()
	labels, err := q.labelsAt(at)
	if err != nil {
		return nil, err
	}
	sum := func(cluster string, names ...labelName) report.Label {
		total := labels.balance(names...)
		return report.Label{
			Cluster: cluster, ActiveNodes: total.books[capacityBook].count(),
			Books: total.row(cluster, labels.settings), Pending: total.books[pendingBook].amounts(),
		}
	}
	answer := result[report.Label](q.frameAt(at), nil)
	eachCluster(labels.matching(&q.filter), func(cluster string, names []labelName) {
		for _, name := range names {
			row := sum(cluster, name)
			row.Label, row.Exclusive = name.label, !labels.shared[name]
			answer.Rows = append(answer.Rows, row)
		}
		answer.Clusters = append(answer.Clusters, sum(cluster, names...))
	})
	return answer, nil
}
