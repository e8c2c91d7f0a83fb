package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
)

// Tour writes each cluster's labels at its last event and its usage from first to last, the last statement, and the open anomalies.
func Tour(ctx context.Context, w io.Writer, ledger *client.Client, zone *time.Location) error {
	status, err := ledger.Status(ctx, true)
	if err != nil {
		return err
	}
	for _, cluster := range status.Clusters {
		instant := report.Question{Clusters: []string{cluster.Cluster}, Zone: zone.String()}
		window := instant
		if instant.At, window.From, window.To = cluster.LastTime, cluster.FirstTime, cluster.LastTime; err == nil && !instant.At.IsZero() {
			err = show(ctx, w, ledger, state.Labels, state.Params{Question: instant})
		}
		for _, keys := range [][]string{{"label"}, {"queue", "user"}} {
			if err == nil && window.From.Before(window.To) {
				err = show(ctx, w, ledger, usage.Totals, usage.Params{Question: window, Grouping: report.Grouping{By: keys}, Top: 10})
			}
		}
	}
	if err == nil && status.Closed != nil {
		var statement report.Result[bills.Line]
		if err = ledger.Report(ctx, bills.Statement.Name, report.Args{"month": {status.Closed.Last}}, &statement); err == nil {
			err = write(w, bills.Statement, nil, &statement)
		}
	}
	if err != nil {
		return err
	}
	return show(ctx, w, ledger, audit.AnomalyKinds, audit.AnomalyParams{Question: report.Question{Zone: zone.String()}})
}

func show[P report.Params, Row any](ctx context.Context, w io.Writer, ledger *client.Client, r *define.Report[P, Row], params P) error {
	result, err := client.Ask(ctx, ledger, r, params)
	if err != nil {
		return err
	}
	return write(w, r, report.Encode(params), result)
}

func write[P report.Params, Row any](w io.Writer, r *define.Report[P, Row], args report.Args, result *report.Result[Row]) error {
	if _, err := fmt.Fprint(w, "\n\n"); err != nil {
		return err
	}
	return r.Write(w, render.Table, args, result)
}
