// Package cli is the command line. Results go to standard output; progress, notes and logs go to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a mistake in the command line, as against a failure to do what it says.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs one command and returns its exit status. The first signal cancels the command's context,
// and a second one ends the process.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return execute(ctx, newRoot(), args)
}

func execute(ctx context.Context, root *cobra.Command, args []string) int {
	began := false
	beforeRun(root, func(cmd *cobra.Command) error {
		err := readEnvironment(cmd.Flags())
		began = err == nil
		return err
	})
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		err = errors.New("interrupted")
	}
	root.PrintErrln("allocledger:", render.EscapeLines(withFlagName(cmd, err)))
	if began && !isUsage(err) {
		return exitFailed
	}
	root.PrintErrf("See `%s --help`.\n", cmd.CommandPath())
	return exitUsage
}

// beforeRun calls prepare once cobra has accepted a command's flags and arguments.
func beforeRun(cmd *cobra.Command, prepare func(*cobra.Command) error) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := prepare(cmd); err != nil {
				return err
			}
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		beforeRun(child, prepare)
	}
}

// withFlagName turns the parameter that begins a complaint of the server into the flag that was typed.
func withFlagName(cmd *cobra.Command, err error) string {
	text := err.Error()
	if name, _, _ := strings.Cut(text, ": "); isUsage(err) && cmd.Flag(name) != nil {
		return "--" + text
	}
	return text
}

func isUsage(err error) bool {
	_, ok := errors.AsType[usageError](err)
	return ok || client.IsInvalid(err)
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "allocledger",
		Short: "An event-sourced ledger of what shared compute clusters allocate",
		Long: `An event-sourced ledger of what shared compute clusters allocate.

serve runs the ledger, and most other commands call it at --server. A flag with [$NAME] in its help can also be set by that variable.
The exit status is 0 when done, 1 on failure, and 2 for a wrong flag or value.`,
		Example: `  allocledger demo
  allocledger serve
  allocledger import resourcemanager.log --cluster prod
  allocledger usage --month 2026-03 --by queue`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().Bool("version", false, "show this program's version") // Cobra's own would take -v as well.
	addGroup(root, "Running", newDemoCommand(), newServeCommand())
	addGroup(root, "Writing", newImportCommand(), newRecordCommand(), newVoidCommand(), newCollectCommand())
	addGroup(root, "Reading", readingCommands()...)
	addGroup(root, "Operating", newStatusCommand(), newVerifyCommand(), newRebuildCommand(),
		newExportCommand(), newSpansCommand(), newRestoreCommand(), newMigrateCommand(), newTokenCommand(), newVersionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
