package cli

import (
	"io"
	"os"
	"path/filepath"

	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/termsfile"
	"github.com/spf13/cobra"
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
		Long: `Record the terms that are new in the file, and void those that it gave before and no longer has.
Without --yes, this only shows the difference, and what it does to each month's total.`,
		Example: `  allocledger terms apply terms.yaml --yes`,
		Args:    oneArg("a FILE"),
	}, "/v1/terms/apply", bills.ApplyTakes(), bills.WriteApplied)
}

// readBody reads the file that a command was given, and names it to the server unless the user has.
func readBody(cmd *cobra.Command, path string, args report.Args) ([]byte, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		if input = file; args["as"] == nil {
			args["as"] = []string{filepath.Base(path)}
		}
	}
	return io.ReadAll(io.LimitReader(input, termsfile.MaxBytes+1))
}
