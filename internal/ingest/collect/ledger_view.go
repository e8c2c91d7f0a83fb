package collect

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// ledgerView is the latest state of one cluster in the ledger.
type ledgerView struct {
	ledger  *client.Client
	cluster string
	status  report.ClusterStatus // with no name if the ledger has never heard of the cluster

	labels     map[string]report.Label
	shares     map[queueOnLabel]report.Queue
	nodes      map[string]report.Node // those present
	containers map[string]report.Container
	lost       map[string]time.Time // when each lost container's node was removed
}

type queueOnLabel struct{ queue, label string }

func readLedger(ctx context.Context, ledger *client.Client, cluster string) (*ledgerView, error) {
	v := &ledgerView{
		ledger: ledger, cluster: cluster,
		labels: map[string]report.Label{}, shares: map[queueOnLabel]report.Queue{}, nodes: map[string]report.Node{},
		containers: map[string]report.Container{}, lost: map[string]time.Time{},
	}
	status, err := ledger.Status(ctx, true)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(status.Clusters, func(s report.ClusterStatus) bool { return s.Cluster == cluster })
	if index < 0 {
		return v, nil
	}
	v.status = status.Clusters[index]
	return v, v.readReports(ctx)
}

func (v *ledgerView) readReports(ctx context.Context) error {
	// The state after the last event, rather than now: a scheduler's clock may be ahead of the ledger's.
	latest := url.Values{"wait": {"true"}}
	if !v.status.LastTime.IsZero() {
		latest.Set("at", timeParam(v.status.LastTime))
	}
	err := each(ctx, v, report.Labels, latest, func(row report.Label) { v.labels[row.Label] = row })
	if err == nil {
		err = each(ctx, v, report.Queues, latest, func(row report.Queue) { v.shares[queueOnLabel{row.Queue, row.Label}] = row })
	}
	if err == nil {
		err = each(ctx, v, report.Nodes, latest, func(row report.Node) {
			if row.Present {
				v.nodes[row.Node] = row
			}
		})
	}
	if err == nil {
		err = each(ctx, v, report.Containers, latest, func(row report.Container) { v.containers[row.Container] = row })
	}
	if err == nil {
		err = each(ctx, v, report.Anomalies, url.Values{"kind": {"node_lost"}}, func(row report.Anomaly) { v.lost[row.Container] = row.Time })
	}
	return err
}

// each visits every row of one of the cluster's reports, page after page.
func each[Row any](ctx context.Context, v *ledgerView, spec report.Spec, filters url.Values, visit func(Row)) error {
	query := url.Values{"cluster": {v.cluster}}
	maps.Copy(query, filters)
	for {
		result, err := client.Get[Row](ctx, v.ledger, spec, query)
		if err != nil {
			return err
		}
		for _, row := range result.Rows {
			visit(row)
		}
		if result.Next == "" {
			return nil
		}
		query.Set("cursor", result.Next)
	}
}

// onlyFrom reports whether no other source has written to the cluster.
func (v *ledgerView) onlyFrom(source string) bool {
	return !slices.ContainsFunc(v.status.Sources, func(s report.SourceStatus) bool { return s.Source != source })
}

func timeParam(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
