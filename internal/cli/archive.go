package cli

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/log/archive"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/render"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write the whole log to one compressed file",
		Long: `Write the whole log to one compressed file, which restore loads. - is standard output.
The file gets its name only once it has been read back and found whole.`,
		Example: "  allocledger export ledger-2026-04-01.export",
		Args:    oneArg("a FILE, or - for standard output"),
	}
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, out := args[0], cmd.OutOrStdout()
		if path == "-" && isTerminal(out) {
			return usagef("an export is compressed, and not for a terminal; name a file or redirect it")
		}
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		body, err := ledger.Download(cmd.Context(), "/v1/export", nil)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		var summary archive.Summary
		if path == "-" {
			summary, err = archive.Check(io.TeeReader(body, out))
			out = cmd.ErrOrStderr()
		} else {
			err = saveWhole(path, body, func(file *io.SectionReader) (err error) {
				summary, err = archive.Check(file)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("the export failed: %w", err)
		}
		return writeSummary(out, output.format, "Exported", summary)
	}
	return cmd
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Load an export into an empty installation, while no server runs on it",
		Long: `Load an export into an empty installation, with the same sequences, recorded times and head hash.
No server may be running on it. A damaged file is refused before anything is written. - is standard input.`,
		Example: `  allocledger restore ledger-2026-04-01.export --data-dir /srv/ledger
  allocledger restore ledger-2026-04-01.export --kafka kafka1:9092 --postgres postgres://ledger@db1/ledger`,
		Args: oneArg("a FILE, or - for standard input"),
	}
	where, output := addInstallationFlags(cmd), addOutputFlag(cmd)
	where.addInsecureFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := where.check(cmd); err != nil {
			return err
		}
		return asPlainFile(args[0], cmd.InOrStdin(), func(path string) error {
			return where.use(cmd.Context(), newLogger(cmd, slog.LevelWarn), func(kafka kafkalog.Config, postgres string) error {
				summary, err := archive.Restore(cmd.Context(), path, kafka, postgres)
				if err != nil {
					return err
				}
				return writeSummary(cmd.OutOrStdout(), output.format, "Restored", summary)
			})
		})
	}
	return withPostgresFiles(cmd)
}

func writeSummary(w io.Writer, format render.Format, verb string, summary archive.Summary) error {
	if format == render.JSON {
		return render.WriteJSON(w, summary)
	}
	_, err := fmt.Fprintf(w, "%s %s. The head hash is %s\n", verb, render.Count(summary.Records, "record"), summary.HeadHash)
	return err
}
