package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

func newVoidCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "void",
		Short: "Retract one event, an import, or the events that match filters",
		Long: `Retract events by recording voids of them. Nothing is deleted: history keeps the events, who voided them and why.
Without --yes, this only shows what it would do.`,
		Example: `  allocledger void --cluster prod --source rm1 --id 42 --reason 'wrong node' --yes
  allocledger void --cluster prod --import IMPORT --reason 'wrong time zone'`,
		Args: noArgs,
	}
	addParamFlags(cmd, audit.VoidTakes())
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		args := paramValues(cmd.Flags(), audit.VoidTakes())
		zone, err := calendar.ParseZone(cmp.Or(args["tz"]...))
		if err != nil {
			return usagef("--tz: %w", err)
		}
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		voided, err := ledger.Void(cmd.Context(), args)
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), voided)
		}
		return render.Voided(cmd.OutOrStdout(), voided, zone)
	}
	return cmd
}
