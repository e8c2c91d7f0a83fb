package cli

import (
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources/termsfile"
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

// readBody reads the file that a command was given, and names it to the server unless the user has.
func readBody(cmd *cobra.Command, path string, args report.Args) ([]byte, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		if input = file; args["as"] == nil {
			args["as"] = []string{filepath.Base(path)}
		}
	}
	return io.ReadAll(io.LimitReader(input, termsfile.MaxBytes+1))
}
