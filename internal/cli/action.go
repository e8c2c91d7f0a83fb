package cli

import (
	"io"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/spf13/cobra"
)

// newActionCommand makes a command that posts its flags to a route, and shows the answer. An argument names a file, which is the body.
func newActionCommand[Answer any](cmd *cobra.Command, path string, params []report.Param, show func(io.Writer, *Answer) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = noArgs
	}
	addParamFlags(cmd, params)
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		ledger, err := connection.client()
		var body []byte
		args := paramValues(cmd.Flags(), params)
		if err == nil && len(files) > 0 {
			body, err = readBody(cmd, files[0], args)
		}
		if err != nil {
			return err
		}
		answer, err := client.Post[Answer](cmd.Context(), ledger, path, args, body)
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), answer)
		}
		return show(cmd.OutOrStdout(), answer)
	}
	return cmd
}

func newAcknowledgeCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use: "ack", Short: "Mark the open anomalies that match as seen",
		Long:    "Mark the open anomalies that match as seen, so that check and the alerts pass over them.\nWithout --yes, this only counts them.",
		Example: `  allocledger anomalies ack --kind rejected --month 2026-03 --reason 'a test producer' --yes`,
	}, "/v1/anomalies/ack", audit.AcknowledgeTakes(), audit.WriteAcknowledged)
}
