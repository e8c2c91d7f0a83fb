package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
)

// installation holds the flags that say where a ledger's data lives: in a local folder, or in Kafka and Postgres.
type installation struct {
	dataDir   string
	brokers   []string
	postgres  string
	prefix    string
	throwaway bool
	insecure  bool // local mode may run where its broker cannot keep other users out
	login     *kafkaLogin
}

func addInstallationFlags(cmd *cobra.Command) *installation {
	i, flags := new(installation), cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&i.dataDir, "data-dir", "", "the `DIR` that local mode keeps its data in (default: allocledger in the user's data folder)")
	flags.StringSliceVar(&i.brokers, "kafka", nil, "your own Kafka brokers, as `HOST:PORT,...`")
	flags.StringVar(&i.postgres, "postgres", "", "your own PostgreSQL database, as a `URL`")
	flags.StringVar(&i.prefix, "topic-prefix", kafkalog.DefaultPrefix, "the `PREFIX` of the topics' names")
	bindEnvironment(flags, "data-dir", "kafka", "postgres", "topic-prefix")
	i.login = addKafkaLoginFlags(cmd)
	return i
}

// addInsecureFlag is for the commands other than serve that can run local mode.
func (i *installation) addInsecureFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&i.insecure, "insecure", false, "run even on a system, such as macOS, where other users of the machine cannot be kept out")
	bindEnvironment(cmd.Flags(), "insecure")
}

// check refuses empty values, since falling back on the default folder would put the data where nobody looks for it.
func (i *installation) check(cmd *cobra.Command) error {
	for index, broker := range i.brokers {
		i.brokers[index] = strings.TrimSpace(broker)
	}
	given := cmd.Flags().Changed
	switch {
	case given("kafka") != given("postgres"):
		return usagef("--kafka and --postgres go together; give neither for local mode")
	case given("kafka") && given("data-dir"):
		return usagef("--data-dir is for local mode, and cannot go with --kafka and --postgres or their variables")
	case given("kafka") && (len(i.brokers) == 0 || slices.Contains(i.brokers, "")):
		return usagef("--kafka: must be a list of HOST:PORT")
	}
	if err := refuseEmpty(cmd, "data-dir", "postgres", "topic-prefix"); err != nil {
		return err
	}
	return i.login.load(i.isLocal())
}

func (i *installation) isLocal() bool { return len(i.brokers) == 0 }

// use calls work with the servers' addresses. In local mode, the servers run for just that long.
func (i *installation) use(ctx context.Context, logger *slog.Logger, work func(kafka kafkalog.Config, postgres string) error) (err error) {
	if !i.isLocal() {
		return work(kafkalog.Config{Brokers: i.brokers, Prefix: i.prefix, TLS: i.login.tls, SASL: i.login.sasl}, i.postgres)
	}
	if i.dataDir == "" {
		if i.dataDir, err = local.DefaultDir(); err != nil {
			return err
		}
	}
	logger.Info("starting local mode", "data", i.dataDir)
	stack, err := local.Start(ctx, local.Options{Dir: i.dataDir, Logger: logger, Throwaway: i.throwaway, Insecure: i.insecure})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	return work(kafkalog.Config{Brokers: []string{stack.Kafka}, Prefix: i.prefix}, stack.Postgres)
}

func newLogger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
