package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
)

func newVoidCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use:   "void",
		Short: "Retract one event, an import, or the events that match filters",
		Long: `Retract events by recording voids of them. Nothing is deleted: history keeps the events, who voided them and why.
Without --yes, this only shows what it would do.`,
		Example: `  allocledger void --cluster prod --source rm1 --id 42 --reason 'wrong node' --yes
  allocledger void --cluster prod --import IMPORT --reason 'wrong time zone'`,
	}, "/v1/void", audit.VoidTakes(), render.Voided)
}
