package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/serve/server"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Bring a database's schema up to date, as serve does at start",
		Long: `Bring a database's schema up to date, as serve does at start.
Tables of the first release are replayed into new ones, which takes about as long as a rebuild. That release can go on serving meanwhile.
If this is interrupted, nothing has changed and it can be run again.`,
		Example: "  allocledger migrate --postgres postgres://ledger@db1/ledger",
		Args:    noArgs,
	}
	postgres := cmd.Flags().String("postgres", "", "the PostgreSQL database, as a `URL`")
	bindEnvironment(cmd.Flags(), "postgres")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *postgres == "" {
			return usagef("--postgres is required; local mode migrates by itself")
		}
		meter := &replayMeter{w: cmd.ErrOrStderr()}
		err := server.Migrate(cmd.Context(), *postgres, meter.show)
		if meter.clear(); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "The schema is up to date.")
		return err
	}
	return withPostgresFiles(cmd)
}
