package demo

import (
	"context"
	_ "embed"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
)

//go:embed terms.yaml
var terms []byte

// Bill gives the Sample its terms, and closes its month.
func Bill(ctx context.Context, ledger *client.Client) error {
	if _, err := client.Post[bills.Applied](ctx, ledger, "/v1/terms/apply", report.Args{"as": {"terms.yaml"}, "yes": {"true"}}, terms); err != nil {
		return err
	}
	_, err := client.Post[report.Result[bills.Line]](ctx, ledger, "/v1/statement/close", report.Args{
		"month": {start.Format("2006-01")}, "despite": {"uncovered"}, "reason": {"the sample has only one week"}, "yes": {"true"},
	}, nil)
	return err
}
