package cli

import (
	"fmt"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/spf13/cobra"
)

// newActionCommand makes a command that posts its flags to a route, and shows the answer.
func newActionCommand[Answer any, Pointer interface {
	*Answer
	fmt.Stringer
}](cmd *cobra.Command, path string, params []report.Param) *cobra.Command {
	cmd.Args = noArgs
	addParamFlags(cmd, params)
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		answer, err := client.Post[Answer](cmd.Context(), ledger, path, paramValues(cmd.Flags(), params), nil)
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), answer)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), Pointer(answer))
		return err
	}
	return cmd
}

func newAcknowledgeCommand() *cobra.Command {
	return newActionCommand[audit.Acknowledged](&cobra.Command{
		Use: "ack", Short: "Mark the open anomalies that match as seen",
		Long:    "Mark the open anomalies that match as seen, so that check and the alerts pass over them.\nWithout --yes, this only counts them.",
		Example: `  allocledger anomalies ack --kind rejected --month 2026-03 --reason 'a test producer' --yes`,
	}, "/v1/anomalies/ack", audit.AcknowledgeTakes())
}
