package cli

import (
	"cmp"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

func readingCommands() []*cobra.Command { return report.Map(reports.All, newReportCommand) }

func newReportCommand(entry define.Entry) *cobra.Command {
	spec := entry.Spec()
	cmd := &cobra.Command{Use: spec.Name, Short: spec.Summary, Example: spec.Example, Args: noArgs}
	if addParamFlags(cmd, spec.Params); spec.Argument != "" {
		takeArgument(cmd, spec.Params[0], spec.Argument)
	}
	if entry == audit.History {
		return withPaging(cmd)
	}
	output, connection := addOutputFlag(cmd, append([]render.Format{render.CSV}, report.Map(spec.Formats, asFormat)...)...), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		args := paramValues(cmd.Flags(), spec.Params)
		result := entry.For(args).NewResult()
		if output.format == render.JSON { // Rows stay as the server wrote them, so that no digit or newer field is lost.
			result = new(report.Result[json.RawMessage])
		}
		if err := ledger.Report(cmd.Context(), spec.Name, args, result); err != nil {
			return err
		} else if output.format == render.JSON {
			return cmp.Or(render.WriteJSON(cmd.OutOrStdout(), result), result.Err())
		}
		return cmp.Or(entry.For(args).Write(cmd.OutOrStdout(), output.format, args, result), result.Err())
	}
	if entry == audit.Anomalies {
		cmd.AddCommand(newAcknowledgeCommand())
	}
	return cmd
}

func asFormat(name string) render.Format { return render.Format(name) }

// takeArgument lets the command's argument stand for a parameter's flag.
func takeArgument(cmd *cobra.Command, param report.Param, what string) {
	cmd.Use += " " + param.Placeholder
	cmd.Flags().Lookup(param.Name).Hidden = true
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().Changed(param.Name) {
			return nil
		}
		if err := oneArg(what+"'s "+param.Placeholder)(cmd, args); err != nil {
			return err
		}
		return cmd.Flags().Set(param.Name, args[0])
	}
}
