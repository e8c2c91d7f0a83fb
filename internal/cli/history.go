package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const followInterval = 500 * time.Millisecond

// withPagesAndFollow makes history's command join the pages of its answer, and follow the log.
func withPagesAndFollow(cmd *cobra.Command) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\nRecords come in the log's order. All that match are listed, as of one sequence, unless --limit is given."
	cmd.Flags().Lookup("limit").Usage = "stop after this many records, and say how to go on"
	follow := cmd.Flags().BoolP("follow", "f", false, "keep listing records as they arrive; JSON is then one row a line")
	output, connection := addOutputFlag(cmd, render.CSV), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		args, out := paramValues(cmd.Flags(), audit.History.Spec().Params), cmd.OutOrStdout()
		if *follow && (args["limit"] != nil || args["as-of"] != nil || args["known-at"] != nil) {
			return usagef("--follow has no end, so it cannot go with --limit, --as-of or --known-at")
		}
		ledger, err := connection.client()
		switch {
		case err != nil:
			return err
		case output.format != render.JSON:
			return listHistory(cmd, ledger, maps.Clone(args), audit.History.Pages(out, output.format, args), *follow)
		case *follow:
			return listHistory(cmd, ledger, args, render.JSONLines(out), true)
		}
		return listHistory(cmd, ledger, args, render.JSONPages(out), false)
	}
	return cmd
}

// listHistory writes page after page. When it follows, it goes on until it is interrupted, and outlasts a restart of the server.
func listHistory[Row any](cmd *cobra.Command, ledger *client.Client, args report.Args, write render.Pages[Row], follow bool) error {
	ctx, following, failing := cmd.Context(), false, false
	for {
		page := new(report.Result[Row])
		err := ledger.Report(ctx, audit.History.Name, args, page)
		switch {
		case following && ctx.Err() != nil:
			return nil // An interrupt is how following ends.
		case err != nil && (!following || client.IsRefusal(err)):
			return err
		case err != nil && !failing:
			cmd.PrintErrln("still trying:", render.Escape(err.Error()))
		case err == nil:
			movePast(args, page)
			last := !follow && (page.Next == "" || slices.Equal(args["limit"], []string{"0"}))
			if last && page.Next != "" {
				defer cmd.PrintErrf("There is more. To go on, add --cursor %s --as-of %d\n", render.Escape(page.Next), page.Sequence)
			}
			if err := write(page, last); err != nil || last {
				return err
			}
		}
		if failing = err != nil; page.Next == "" {
			following = true
			select {
			case <-ctx.Done():
			case <-time.After(followInterval):
			}
		}
	}
}

// movePast makes the arguments ask for what comes after a page.
func movePast[Row any](args report.Args, page *report.Result[Row]) {
	// Times such as -24h must not move from page to page.
	for name, instant := range report.Encode(report.Question{From: page.From, To: page.To}) {
		if args[name] != nil {
			args[name] = instant
		}
	}
	if limit, err := strconv.Atoi(cmp.Or(args["limit"]...)); err == nil { // A limit may be more than the server puts in a page.
		args["limit"] = []string{strconv.Itoa(limit - len(page.Rows))}
	}
	delete(args, "known-at")
	delete(args, "wait")
	if page.Next != "" {
		args["cursor"], args["as-of"] = []string{page.Next}, []string{fmt.Sprint(page.Sequence)}
		return
	}
	seen, _ := strconv.ParseInt(cmp.Or(args["cursor"]...), 10, 64) // A cursor that is no sequence is behind this page's.
	args["cursor"] = []string{fmt.Sprint(max(seen, page.Sequence))}
	delete(args, "as-of")
}
