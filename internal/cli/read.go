package cli

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// readingCommands makes a report with a slash in its name a subcommand, beside the commands that act on the same things.
func readingCommands() (all []*cobra.Command) {
	statement := &cobra.Command{
		Use: "statement", Short: "Close a month, and show or withdraw its statement", Example: "  allocledger statement close --month 2026-03", Args: noArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("statement needs one of close, show and withdraw") },
	}
	parents := map[string]*cobra.Command{"statement": statement}
	for _, entry := range reports.All {
		name, _, isChild := strings.Cut(entry.Spec().Name, "/")
		if cmd := newReportCommand(entry); isChild {
			parents[name].AddCommand(cmd)
		} else {
			parents[name] = cmd
		}
		if !slices.Contains(all, parents[name]) {
			all = append(all, parents[name])
		}
	}
	parents["anomalies"].AddCommand(newAcknowledgeCommand())
	parents["terms"].AddCommand(newApplyCommand())
	statement.AddCommand(newCloseCommand(), newWithdrawCommand())
	return all
}

func newReportCommand(entry define.Entry) *cobra.Command {
	spec := entry.Spec()
	cmd := &cobra.Command{Use: path.Base(spec.Name), Short: spec.Summary, Example: spec.Example, Args: noArgs}
	if addParamFlags(cmd, spec.Params); spec.Argument != "" {
		takeArgument(cmd, spec.Params[0], spec.Argument)
	}
	if entry == audit.History {
		return withPagesAndFollow(cmd)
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
