package cli

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

const followInterval = 500 * time.Millisecond

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   report.History.Name,
		Short: report.History.Summary,
		Long: report.History.Summary + `.

Records come in the log's order. All that match are listed, as of one sequence, unless --limit is given.`,
		Example: `  allocledger history --container container_1772355600000_0042_01_000007
  allocledger history --node worker7 --from -24h
  allocledger history --type node.removed --follow`,
		Args: noArgs,
	}
	addParamFlags(cmd, report.History.Params)
	cmd.Flags().Lookup("limit").Usage = "stop after this many records, and say how to go on"
	follow := cmd.Flags().BoolP("follow", "f", false, "keep listing records as they arrive; JSON is then one row a line")
	output, connection := addOutputFlag(cmd, render.CSV), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query, out := paramValues(cmd.Flags(), report.History.Params), cmd.OutOrStdout()
		if *follow && (query.Has("limit") || query.Has("as-of") || query.Has("known-at")) {
			return usagef("--follow has no end, so it cannot go with --limit, --as-of or --known-at")
		}
		ledger, err := connection.client()
		switch {
		case err != nil:
			return err
		case output.format != render.JSON:
			return listHistory(cmd, ledger, query, render.History(out, output.format, query), *follow)
		case *follow:
			return listHistory(cmd, ledger, query, render.JSONLines(out), true)
		default:
			return listHistory(cmd, ledger, query, render.JSONPages(out), false)
		}
	}
	return cmd
}

// pager walks through history. Its query always asks for what has not been written yet.
type pager[Row any] struct {
	ledger *client.Client
	query  url.Values
	pages  render.Pages[Row]
}

func listHistory[Row any](cmd *cobra.Command, ledger *client.Client, query url.Values, pages render.Pages[Row], follow bool) error {
	p := pager[Row]{ledger, maps.Clone(query), pages}
	for {
		page, err := p.fetch(cmd.Context())
		if err == nil {
			err = pages.Page(page)
		}
		switch {
		case err != nil:
			return err
		case page.Next == "" && follow:
			return p.follow(cmd)
		case page.Next == "":
			return pages.End("")
		case p.query.Get("limit") == "0":
			defer cmd.PrintErrf("There is more. To go on, add --cursor %s --as-of %d\n", render.Escape(page.Next), page.Sequence)
			return pages.End(page.Next)
		}
	}
}

// fetch returns the next page, and moves the query past it.
func (p *pager[Row]) fetch(ctx context.Context) (*report.Result[Row], error) {
	page, err := client.Get[Row](ctx, p.ledger, report.History, p.query)
	if err != nil {
		return nil, err
	}
	// Times such as -24h must not move from page to page.
	for name, instant := range map[string]time.Time{"from": page.From, "to": page.To} {
		if p.query.Has(name) && !instant.IsZero() {
			p.query.Set(name, instant.UTC().Format(time.RFC3339Nano))
		}
	}
	if limit, err := strconv.Atoi(p.query.Get("limit")); err == nil { // A limit may be more than the server puts in a page.
		p.query.Set("limit", strconv.Itoa(limit-len(page.Rows)))
	}
	p.query.Del("known-at")
	p.query.Del("wait")
	if page.Next != "" {
		p.query.Set("cursor", page.Next)
		p.query.Set("as-of", strconv.FormatInt(page.Sequence, 10))
		return page, nil
	}
	seen, _ := strconv.ParseInt(p.query.Get("cursor"), 10, 64) // A cursor that is no sequence is behind this page's.
	p.query.Set("cursor", strconv.FormatInt(max(seen, page.Sequence), 10))
	p.query.Del("as-of")
	return page, nil
}

// follow writes new records until it is interrupted, and outlasts a restart of the server.
func (p *pager[Row]) follow(cmd *cobra.Command) error {
	ctx, failing := cmd.Context(), false
	for {
		page, err := p.fetch(ctx)
		problem, answered := errors.AsType[*report.Problem](err)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupt is how following ends.
		case answered && problem.Status < http.StatusInternalServerError:
			return err
		case err != nil && !failing:
			cmd.PrintErrln("still trying:", render.Escape(err.Error()))
		case err == nil:
			if err := p.pages.Page(page); err != nil {
				return err
			}
		}
		if failing = err != nil; failing || page.Next == "" {
			select {
			case <-ctx.Done():
			case <-time.After(followInterval):
			}
		}
	}
}
