package property

import (
	"fmt"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/test/model"
)

var peaks = reportCheck("peaks", planning.Peaks.Spec(), func(a asker) model.Query {
	q := a.usage()
	q.Top, q.RankBy = 0, ""
	q.Book, q.Above = a.sometimes(40, "pending", "reserved", "preempted", "capacity"), a.sometimes(40, "cpu=2", "memory=1Gi,gpu=1")
	return q
}, (*model.Ledger).Peaks, func(all facts, row planning.Peak) {
	if row.Peak != "0" {
		addFacts(all, fmt.Sprintf("%s %q %s", row.Start.UTC().Format(timeLayout), row.Group, row.Resource), row)
	}
})

var waits = reportCheck("waits", planning.Waits.Spec(), func(a asker) model.Query {
	q := a.usage()
	if a.Chance(50) {
		q = model.Query{From: q.From, To: q.To, By: q.By[:min(len(q.By), 1)]}
	}
	q.Top, q.RankBy, q.Step, q.Per = 0, "", "", a.sometimes(40, "app")
	return q
}, (*model.Ledger).Waits, func(all facts, row planning.Wait) { addFacts(all, fmt.Sprintf("%q", row.Group), row) })

var downtime = reportCheck("downtime", planning.Downtimes.Spec(), func(a asker) model.Query {
	q := a.window()
	return model.Query{Cluster: q.Cluster, Label: q.Label, Node: q.Node, From: q.From, To: q.To, By: strings.Fields(a.sometimes(40, "label"))}
}, (*model.Ledger).Downtime, func(all facts, row planning.Downtime) {
	addFacts(all, key(row.Cluster, row.Label, row.Node, fmt.Sprint(row.Gone)), row)
})
