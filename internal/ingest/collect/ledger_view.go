package collect

import (
	"context"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/projections/query"
)

// ledgerView is the latest state of one cluster in the ledger.
type ledgerView struct {
	ledger  *client.Client
	cluster string
	status  report.ClusterStatus // with no name if the ledger has never heard of the cluster

	labels     map[string]state.Label
	shares     map[queueOnLabel]state.Queue
	nodes      map[string]state.Node // those present
	containers map[string]usage.Container
	lost       map[string]time.Time // when each lost container's node was removed
}

type queueOnLabel struct{ queue, label string }

func readLedger(ctx context.Context, ledger *client.Client, cluster string) (*ledgerView, error) {
	v, err := readStatus(ctx, ledger, cluster)
	if err != nil || v.status.Cluster == "" {
		return v, err
	}
	return v, v.readReports(ctx)
}

// readStatus returns a view that has no rows.
func readStatus(ctx context.Context, ledger *client.Client, cluster string) (*ledgerView, error) {
	v := &ledgerView{
		ledger: ledger, cluster: cluster,
		labels: map[string]state.Label{}, shares: map[queueOnLabel]state.Queue{}, nodes: map[string]state.Node{},
		containers: map[string]usage.Container{}, lost: map[string]time.Time{},
	}
	status, err := ledger.Status(ctx, true)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(status.Clusters, func(s report.ClusterStatus) bool { return s.Cluster == cluster })
	if index >= 0 {
		v.status = status.Clusters[index]
	}
	return v, nil
}

func (v *ledgerView) readReports(ctx context.Context) error {
	// The state after the last event, rather than now: a scheduler's clock may be ahead of the ledger's.
	latest := v.about(report.Question{At: v.status.LastTime, Wait: true})
	now, lost := state.Params{Question: latest}, audit.AnomalyParams{Question: v.about(report.Question{}), AnomalyFilter: query.AnomalyFilter{Kind: "node_lost"}}
	err := client.Each(ctx, v.ledger, state.Labels, now, func(row state.Label) { v.labels[row.Label] = row })
	if err == nil {
		err = client.Each(ctx, v.ledger, state.Queues, now, func(row state.Queue) { v.shares[queueOnLabel{row.Queue, row.Label}] = row })
	}
	if err == nil {
		err = client.Each(ctx, v.ledger, state.Nodes, now, func(row state.Node) {
			if row.Present {
				v.nodes[row.Node] = row
			}
		})
	}
	if err == nil {
		err = client.Each(ctx, v.ledger, usage.Containers, usage.ContainerParams{Question: latest}, func(row usage.Container) { v.containers[row.Container] = row })
	}
	if err == nil {
		err = client.Each(ctx, v.ledger, audit.Anomalies, lost, func(row report.Anomaly) { v.lost[row.Container] = row.Time })
	}
	return err
}

// about keeps a question to the cluster.
func (v *ledgerView) about(question report.Question) report.Question {
	question.Clusters = []string{v.cluster}
	return question
}

// onlyFrom reports whether no other source has written to the cluster.
func (v *ledgerView) onlyFrom(source string) bool {
	return !slices.ContainsFunc(v.status.Sources, func(s report.SourceStatus) bool { return s.Source != source })
}
