package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/bills"
)

func newCloseCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use: "close", Short: "Record a month's statement, with adjustments for earlier months",
		Long: `Record what is sent for a month: its lines, and an adjustment for whatever has changed in the closed months before it.
It runs check first. Without --yes, it only shows the statement.`,
		Example: `  allocledger statement close --month 2026-03 --yes
  allocledger statement close --month 2026-03 --despite uncovered --reason 'the cluster was off' --yes`,
	}, "/v1/statement/close", bills.CloseTakes(), bills.WriteOutcome("close", "Closed"))
}

func newWithdrawCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use: "withdraw", Short: "Take back the latest statement",
		Long:    "Void the latest statement, so that its month can be closed again. It stays in history.\nWithout --yes, this only shows it.",
		Example: `  allocledger statement withdraw --reason 'it was never sent' --yes`,
	}, "/v1/statement/withdraw", bills.WithdrawTakes(), bills.WriteOutcome("withdraw", "Withdrew"))
}

func newApplyCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use: "apply FILE", Short: "Make the ledger's terms those of a YAML file",
		Long: `Record the terms that are new in the file, and void those that it gave before and no longer has. - is standard input.
Without --yes, this only shows the difference, and what it does to each month's total.`,
		Example: `  allocledger terms apply terms.yaml --yes`,
		Args:    oneArg("a FILE"),
	}, "/v1/terms/apply", bills.ApplyTakes(), bills.WriteApplied)
}
