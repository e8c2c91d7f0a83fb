package cli

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/certs"
	"github.com/allocledger/allocledger/internal/serve/server"
)

func newCollectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "collect SCHEDULER",
		Short: "Follow a running YARN, Kubernetes, Slurm or Storm cluster",
		Long: `Follow a scheduler, read-only, and record what it allocates.

A collector compares what the scheduler says with what the ledger holds and sends the difference. It keeps no state,
so after a crash or an outage it ends what ended, adds what began, and counts nothing twice.`,
		Example: `  allocledger collect yarn --cluster prod --url http://rm1:8088
  allocledger collect kubernetes --cluster lab --label-key karpenter.sh/nodepool
  allocledger collect slurm --cluster hpc --since 2026-01-01
  allocledger collect storm --cluster streams --url http://storm-ui:8080 --once`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("name a scheduler: yarn, kubernetes, slurm or storm")
		},
	}
	cmd.AddCommand(newCollectYARNCommand(), newCollectKubernetesCommand(), newCollectSlurmCommand(), newCollectStormCommand())
	return cmd
}

// pollInterval is the default for a scheduler that forgets what has ended.
const pollInterval = 10 * time.Second

// collectFlags holds the flags that every collector has.
type collectFlags struct {
	connection      *connection
	cluster, source string
	interval        time.Duration
	once, dryRun    bool
	metrics         server.CollectorMetrics
}

// addCollectFlags adds them to one scheduler's command. The source is the default one of the scheduler's importer.
func addCollectFlags(cmd *cobra.Command, source string, interval time.Duration) *collectFlags {
	f, flags := &collectFlags{connection: addConnectionFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.cluster, "cluster", "", "the cluster's `NAME` in the ledger (required)")
	flags.StringVar(&f.source, "source", source, "the `NAME` of who reports; keep it the same as in imports")
	flags.DurationVar(&f.interval, "interval", interval, "the `DURATION` between polls")
	flags.BoolVar(&f.once, "once", false, "poll once, and return when the events are in the reports")
	flags.BoolVar(&f.dryRun, "dry-run", false, "poll once, and write the events to standard output instead of the ledger")
	flags.StringVar(&f.metrics.Listen, "metrics-listen", "", "serve Prometheus metrics at /metrics on this `HOST:PORT`, to this user and root")
	flags.StringVar(&f.metrics.TokenFile, "metrics-tokens", "", "serve the metrics only to holders of a token in this `FILE` that may read the cluster")
	flags.BoolVar(&f.metrics.Insecure, "metrics-insecure", false, "without --metrics-tokens, serve the metrics to anyone who can connect")
	return f
}

// config checks the flags and returns all of a collector's configuration but the scheduler's own part.
func (f *collectFlags) config(cmd *cobra.Command) (collect.Config, error) {
	config := collect.Config{
		Cluster: f.cluster, Source: f.source, Interval: f.interval, Logger: newLogger(cmd, slog.LevelInfo),
	}
	switch {
	case f.cluster == "":
		return config, usagef("--cluster is required: it names this scheduler's cluster in the ledger")
	case f.source == "" || max(len(f.cluster), len(f.source)) > events.MaxNameBytes:
		return config, usagef("--cluster and --source must have 1 to %d bytes", events.MaxNameBytes)
	case f.interval <= 0:
		return config, usagef("--interval: must be more than zero")
	}
	if f.dryRun {
		config.DryRun = cmd.OutOrStdout()
	}
	var err error
	config.Ledger, err = f.connection.client()
	return config, err
}

// run collects once, or until the command's context ends.
func (f *collectFlags) run(cmd *cobra.Command, config collect.Config) error {
	if f.once || f.dryRun {
		round, err := collect.New(config).Once(cmd.Context())
		if err != nil {
			return err
		}
		return f.summarize(cmd, round)
	}
	if f.metrics.Listen != "" {
		registry := prometheus.NewRegistry()
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		stop, err := f.metrics.Serve(cmd.Context(), f.cluster, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), config.Logger)
		if err != nil {
			return err
		}
		defer stop()
		config.Metrics = registry
	}
	config.Logger.Info("collecting", "cluster", f.cluster, "source", f.source, "interval", f.interval)
	collect.New(config).Run(cmd.Context())
	return nil
}

func (f *collectFlags) summarize(cmd *cobra.Command, round *collect.Round) error {
	out, verb := cmd.OutOrStdout(), "recorded"
	if f.dryRun {
		out, verb = cmd.ErrOrStderr(), "would record"
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(round.Sent)) {
		counts = append(counts, fmt.Sprintf("%d %s", round.Sent[kind], kind))
	}
	text := verb + " " + strings.Join(counts, ", ")
	if len(counts) == 0 {
		text = "nothing new"
	}
	for _, gap := range round.Gaps {
		cmd.PrintErrln(render.Escape(fmt.Sprintf("note: label %s, %s %s: the scheduler's total less the ledger's is %s",
			gap.Label, gap.Book, gap.Resource, report.Rounded(gap.Amount, 3))))
	}
	if _, err := fmt.Fprintf(out, "%s: %s\n", render.Escape(f.cluster), text); err != nil || round.Invalid == 0 {
		return err
	}
	return fmt.Errorf("events or records left out as invalid: %d", round.Invalid)
}

func addSchedulerCAFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("ca-file", "", "a PEM `FILE` of the authorities that vouch for the scheduler, in place of the system's")
}

// schedulerClient trusts the authorities in a PEM file, or with "" the system's.
func schedulerClient(caFile string) (*http.Client, error) {
	trust, err := certs.Client(caFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, TLSClientConfig: trust}
	return &http.Client{Transport: transport, Timeout: time.Minute}, nil
}
