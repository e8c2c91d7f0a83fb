package state

import (
	"cmp"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Free is what is available. It is nil, and null in JSON, where that is unknown.
type Free = *report.Amounts

// freedom is what is free on each label's nodes, whichever labels their containers count under.
type freedom struct {
	nodes   []query.FreeNode
	free    map[query.Key]resources.Resources
	unknown map[query.Key]bool // by label
	blurred map[string]bool    // the clusters in which it is unknown for every label
}

func (l *labelStates) readFreedom(v *query.View) (*freedom, error) {
	nodes, unplaced, err := v.FreeNodes(v.Instant())
	f := &freedom{nodes, map[query.Key]resources.Resources{}, map[query.Key]bool{}, map[string]bool{}}
	for _, node := range nodes {
		f.free[node.Key] = f.free[node.Key].Add(node.Free)
	}
	// What is on no known node is on one of its own label's, if it has a label and that has nodes. Else it may be on any.
	for _, label := range unplaced {
		f.unknown[label] = true
		f.blurred[label.Cluster] = f.blurred[label.Cluster] || label.Label == "" || l.capacity(label).IsZero()
	}
	return f, err
}

// available adds up what is free in some labels of one cluster.
func (f *freedom) available(labels []query.Key) (sum resources.Resources, amounts Free) {
	for _, label := range labels {
		if f.unknown[label] || f.blurred[label.Cluster] {
			return resources.Resources{}, nil
		}
		sum = sum.Add(f.free[label])
	}
	return sum, new(report.AmountsOf(sum))
}

// Known returns the amounts, or none if they are unknown.
func Known(free Free) report.Amounts { return *cmp.Or(free, new(report.Amounts)) }

// sayUnknown puts the word in the columns of what is available, in the rows where that is unknown.
func sayUnknown[Row any](columns []render.Column, rows []Row, free func(Row) Free) []render.Column {
	for _, c := range columns {
		for i, row := range rows {
			if header := strings.ToLower(c.Header); free(row) == nil && (strings.HasPrefix(header, "available") || strings.HasPrefix(header, "free ")) {
				c.Cells[i] = render.Unknown
			}
		}
	}
	return columns
}
