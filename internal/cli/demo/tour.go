package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Tour writes each cluster's labels at its last event and its usage from first to last, and then the open anomalies.
func Tour(ctx context.Context, w io.Writer, ledger *client.Client, zone *time.Location) error {
	status, err := ledger.Status(ctx, true)
	if err != nil {
		return err
	}
	t := tour{w, ledger, zone}
	for _, cluster := range status.Clusters {
		if err := t.cluster(ctx, cluster); err != nil {
			return err
		}
	}
	return show(ctx, t, report.Anomalies, url.Values{}, render.AnomalyKinds.Write)
}

type tour struct {
	w      io.Writer
	ledger *client.Client
	zone   *time.Location
}

func (t tour) cluster(ctx context.Context, status report.ClusterStatus) error {
	if status.LastTime.IsZero() {
		return nil
	}
	first, last := status.FirstTime.Format(time.RFC3339Nano), status.LastTime.Format(time.RFC3339Nano)
	err := show(ctx, t, report.Labels, url.Values{"cluster": {status.Cluster}, "at": {last}}, render.Labels.Write)
	if err != nil || first == last {
		return err
	}
	for _, query := range []url.Values{{"by": {"label"}, "top": {"10"}}, {"by": {"queue,user"}, "top": {"10"}}} {
		maps.Copy(query, url.Values{"cluster": {status.Cluster}, "from": {first}, "to": {last}})
		if err := show(ctx, t, report.Usages, query, render.Usage.Write); err != nil {
			return err
		}
	}
	return nil
}

func show[Row any](ctx context.Context, t tour, spec report.Spec, query url.Values, write render.Writer[Row]) error {
	query.Set("tz", t.zone.String())
	result, err := client.Get[Row](ctx, t.ledger, spec, query)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(t.w, "\n\n"); err != nil {
		return err
	}
	return write(t.w, render.Table, result, query)
}
