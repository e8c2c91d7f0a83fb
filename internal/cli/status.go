package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/render"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the ledger's sequence, head hash, lag, clusters and sources",
		Example: `  allocledger status
  psql "$(allocledger status -o json | jq -r .postgres)"`,
		Args: noArgs,
	}
	wait := cmd.Flags().Bool("wait", false, "first wait until all that is in the log now is in the reports")
	zone := addZoneFlag(cmd, "the IANA `ZONE` of the table's times (default UTC)")
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		status, err := ledger.Status(cmd.Context(), *wait)
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), status)
		}
		return render.Status(cmd.OutOrStdout(), status, zone.location())
	}
	return cmd
}
