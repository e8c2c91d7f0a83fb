package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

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

// saveWhole leaves an earlier file of that name as it is, unless the new one passes a check and is on disk.
func saveWhole(path string, body io.Reader, check func(*io.SectionReader) error) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; use - to write to a pipe or device", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer discard(file)
	size, err := io.Copy(file, body)
	if err != nil {
		return err
	}
	if err := check(io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// discard removes a temporary file, which may already have been closed and renamed.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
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

// asPlainFile gives work a file that it can read twice, by copying standard input or a pipe to a temporary one.
func asPlainFile(path string, input io.Reader, work func(path string) error) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return work(path)
		}
		input = file
	}
	spool, err := os.CreateTemp("", "allocledger-restore-")
	if err != nil {
		return err
	}
	defer discard(spool)
	if _, err := io.Copy(spool, input); err != nil {
		return err
	}
	return work(spool.Name())
}

func writeSummary(w io.Writer, format render.Format, verb string, summary archive.Summary) error {
	if format == render.JSON {
		return render.WriteJSON(w, summary)
	}
	_, err := fmt.Fprintf(w, "%s %s. The head hash is %s\n", verb, render.Count(summary.Records, "record"), summary.HeadHash)
	return err
}
