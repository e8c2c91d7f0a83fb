package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/spans"
)

// spansFile is one that has been written.
type spansFile struct {
	spans.Month
	File  string `json:"file"`
	Spans int64  `json:"spans"`
}

func newSpansCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spans DIR",
		Short: "Write what each container and node held as Parquet, a file for each month",
		Long: `Write what each container and node held as Parquet, a file for each month, for DuckDB, Spark, Trino or ClickHouse.
All the files are as of one sequence. A file gets its name only once it is whole.`,
		Example: `  allocledger spans ledger-spans
  allocledger spans ledger-spans --month 2026-03 --as-of 41200 --replace`,
		Args: oneArg("a DIR"),
	}
	addParamFlags(cmd, spans.Takes())
	replace := cmd.Flags().Bool("replace", false, "replace the files of the same months that are in the folder")
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		question, plan := paramValues(cmd.Flags(), spans.Takes()), new(report.Result[spansFile])
		if err := ledger.Report(cmd.Context(), "spans", question, plan); err != nil {
			return err
		}
		for i := range plan.Rows {
			file := &plan.Rows[i]
			file.File = filepath.Join(args[0], file.Month.Month+".parquet")
			if _, err := os.Lstat(file.File); err == nil && !*replace {
				return fmt.Errorf("%s is there already, so nothing was written; add --replace, or name another folder", file.File)
			}
		}
		if err := os.MkdirAll(args[0], 0o700); err != nil {
			return err
		}
		for i := range plan.Rows {
			if err := plan.Rows[i].save(cmd.Context(), ledger, plan.Frame, question["cluster"]); err != nil {
				return fmt.Errorf("writing %s: %w", plan.Rows[i].File, err)
			}
		}
		if output.format == render.JSON {
			return render.WriteJSON(cmd.OutOrStdout(), plan)
		}
		var count int64
		for _, file := range plan.Rows {
			count += file.Spans
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s in %s, as of sequence %d, by the months of %s.\n",
			render.Count(count, "span"), render.Count(int64(len(plan.Rows)), "file"), plan.Sequence, plan.Zone)
		return err
	}
	return cmd
}

func (f *spansFile) save(ctx context.Context, ledger *client.Client, frame report.Frame, clusters []string) error {
	body, err := ledger.Download(ctx, "/v1/spans/file", report.Args{
		"cluster": clusters, "as-of": {fmt.Sprint(frame.Sequence)}, "tz": {frame.Zone},
		"from": {f.From.Format(time.RFC3339Nano)}, "to": {f.To.Format(time.RFC3339Nano)},
	})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	return saveWhole(f.File, body, func(file *io.SectionReader) (err error) {
		f.Spans, err = spans.Count(file, file.Size())
		return err
	})
}
