package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

func readingCommands() []*cobra.Command {
	return []*cobra.Command{
		newReportCommand(report.Labels, render.Labels.Write, `  allocledger labels
  allocledger labels --cluster prod --at '2026-03-10 03:12' --tz Europe/Berlin`),
		newReportCommand(report.Nodes, render.Nodes.Write, `  allocledger nodes --label gpu
  allocledger nodes --node worker7 --at -24h`),
		newReportCommand(report.Containers, render.Containers.Write, `  allocledger containers --node worker7 --at '2026-03-10 03:12'
  allocledger containers --month 2026-03 --user u1
  allocledger containers --older-than 7d`),
		newReportCommand(report.Queues, render.Queues.Write, `  allocledger queues --queue root.batch --minimum-allocation cpu=1,memory=1Gi`),
		newReportCommand(report.Usages, render.Usage.Write, `  allocledger usage --month 2026-03 --by queue
  allocledger usage --from -7d --to now --by label --step day --tz Europe/Berlin
  allocledger usage --month 2026-03 --by tag.team --as-of 81234 -o csv
  allocledger usage --month 2026-03 --by tag.team --since 81234`),
		newAppCommand(),
		newReportCommand(report.Headrooms, render.Headroom.Write, `  allocledger headroom --request cpu=2,memory=8Gi`),
		newHistoryCommand(),
		newReportCommand(report.Diffs, render.Diff, `  allocledger diff --from '2026-03-10 03:00' --to '2026-03-10 03:15'`),
		newReportCommand(report.Anomalies, render.Anomalies.Write, `  allocledger anomalies
  allocledger anomalies --kind clamped --all`),
		newReportCommand(report.Imports, render.Imports.Write, `  allocledger imports --cluster prod`),
	}
}

func newReportCommand[Row any](spec report.Spec, write render.Writer[Row], example string) *cobra.Command {
	cmd := &cobra.Command{Use: spec.Name, Short: spec.Summary, Example: example, Args: noArgs}
	addParamFlags(cmd, spec.Params)
	output, connection := addOutputFlag(cmd, render.CSV), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		query := paramValues(cmd.Flags(), spec.Params)
		if output.format != render.JSON {
			result, err := client.Get[Row](cmd.Context(), ledger, spec, query)
			if err != nil {
				return err
			}
			return write(cmd.OutOrStdout(), output.format, result, query)
		}
		// Rows stay as the server wrote them, so that no digit or newer field is lost.
		result, err := client.Get[json.RawMessage](cmd.Context(), ledger, spec, query)
		if err != nil {
			return err
		}
		return render.WriteJSON(cmd.OutOrStdout(), result)
	}
	return cmd
}

func newAppCommand() *cobra.Command {
	cmd := newReportCommand(report.Apps, render.App.Write, `  allocledger app application_1772355600000_0042
  allocledger app etl --cluster prod --at '2026-03-10 03:12'`)
	cmd.Use += " ID"
	cmd.Flags().Lookup("app").Hidden = true
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().Changed("app") {
			return nil
		}
		if err := oneArg("the application's ID")(cmd, args); err != nil {
			return err
		}
		return cmd.Flags().Set("app", args[0])
	}
	return cmd
}
