package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/projections"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the ledger",
		Long: `Run the ledger's API and projector until interrupted.

With --kafka and --postgres it uses your own servers. Without them it runs in local mode: a private PostgreSQL
and a Kafka-compatible broker, which keep their data in --data-dir and stop when this command does.`,
		Example: `  allocledger serve
  allocledger serve --kafka kafka1:9092,kafka2:9092 --postgres postgres://ledger@db1/ledger`,
		Args: noArgs,
	}
	var config server.Config
	where := addInstallationFlags(cmd)
	cmd.Flags().StringVar(&config.Listen, "listen", defaultListen, "the `HOST:PORT` of the API; port 0 takes a free one")
	cmd.Flags().DurationVar(&config.TakeoverAfter, "takeover-after", projections.DefaultTakeoverAfter,
		"how long the projecting instance may be silent before another takes over, as a `DURATION`")
	cmd.Flags().StringArrayVar(&config.Replicas, "postgres-replica", nil, "a standby of --postgres that may answer reports, as a `URL`; may be repeated")
	bindEnvironment(cmd.Flags(), "listen", "takeover-after", "postgres-replica")
	addAccessFlags(cmd, &config)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(where.check(cmd), checkAccess(cmd, &config)); err != nil {
			return err
		}
		if config.TakeoverAfter < projections.ShortestTakeoverAfter {
			return usagef("--takeover-after: must be at least %s, or an idle projector would seem silent", projections.ShortestTakeoverAfter)
		}
		for i, replica := range config.Replicas {
			if where.isLocal() || replica == "" {
				return usagef("--postgres-replica needs a URL, and goes with --kafka and --postgres")
			}
			var err error
			if config.Replicas[i], err = postgresAddress(replica, "", cmd.Flag("postgres-password-file").Value.String()); err != nil {
				return err
			}
		}
		config.Logger, where.insecure = newLogger(cmd, slog.LevelInfo), config.Access.Insecure
		return serve(cmd.Context(), where, config, func(url string) error {
			cmd.PrintErrf("The ledger is at %s. Press Ctrl-C to stop it.\n", url)
			<-cmd.Context().Done()
			return nil
		})
	}
	return withPostgresFiles(cmd)
}

// serve runs a server for as long as work takes.
func serve(ctx context.Context, where *installation, config server.Config, work func(url string) error) error {
	return where.use(ctx, config.Logger, func(kafka kafkalog.Config, postgres string) error {
		config.Kafka, config.Postgres, config.Local, config.Version = kafka, postgres, where.isLocal(), version()
		server.TuneRuntime()
		running, err := server.Start(ctx, config)
		if err != nil {
			return err
		}
		return errors.Join(work(running.URL()), running.Close())
	})
}
