package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/cli/demo"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/peer"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/resources"
)

const freePort = "127.0.0.1:0"

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [FILE...]",
		Short: "Try the ledger on a sample or on your own files, and leave nothing behind",
		Long: `Start a throwaway ledger, load a synthetic sample or the files (as import does), and print the main reports.
On a terminal it then keeps serving, so that you can try the other commands.`,
		Example: `  allocledger demo
  allocledger demo resourcemanager.log --tz Europe/Berlin
  allocledger demo --partitions '=102400:100,true;red=204800:200,false'`,
	}
	d := &demonstration{cmd: cmd, where: installation{prefix: kafkalog.DefaultPrefix, throwaway: true}}
	d.files.register(cmd)
	d.where.addInsecureFlag(cmd)
	partitions := cmd.Flags().String("partitions", "", "in place of the sample, a cluster of these labels: `LABEL=MIB:CORES,EXCLUSIVE;...`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if d.paths = paths; cmd.Flags().Changed("partitions") {
			if len(paths) > 0 {
				return usagef("give either files or --partitions")
			}
			if d.partitions, err = resources.ParsePartitions(*partitions); err != nil {
				return usagef("--partitions: %w", err)
			}
		}
		return d.run()
	}
	return cmd
}

type demonstration struct {
	cmd        *cobra.Command
	where      installation
	files      importFlags
	paths      []string
	partitions []resources.Partition
}

func (d *demonstration) run() (err error) {
	// A closed pipe or terminal would otherwise end the process before it has cleaned up.
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	defer signal.Stop(broken)
	ctx, stop := signal.NotifyContext(d.cmd.Context(), syscall.SIGHUP)
	defer stop()
	d.cmd.SetContext(ctx)

	dir, err := os.MkdirTemp("", "allocledger-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	staying := isTerminal(d.cmd.OutOrStdout())
	config := server.Config{Listen: freePort, Logger: newLogger(d.cmd, slog.LevelWarn)}
	d.where.dataDir, config.Access.Insecure = dir, d.where.insecure && peer.Available() != nil
	if staying && isFree(ctx, defaultListen) {
		config.Listen = defaultListen
	}
	d.cmd.PrintErrln("Starting a throwaway ledger...")
	return serve(ctx, &d.where, config, func(url string) error {
		ledger := &client.Client{Server: url, User: userName()}
		if err := d.load(ledger); err != nil {
			return err
		}
		err := demo.Tour(ctx, d.cmd.OutOrStdout(), ledger, d.files.zone.location())
		if err == nil && staying {
			d.invite(url)
			<-ctx.Done()
		}
		return err
	})
}

func isFree(ctx context.Context, address string) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	return err == nil && listener.Close() == nil
}

func (d *demonstration) load(ledger *client.Client) error {
	ctx, out := d.cmd.Context(), d.cmd.OutOrStdout()
	if len(d.paths) > 0 {
		summary, err := d.files.run(d.cmd, ledger, d.paths)
		if err != nil {
			return err
		}
		return summary.WriteText(out, d.files.zone.location())
	}
	cluster := cmp.Or(d.files.options.Cluster, "demo")
	story, about := demo.Sample(cluster), demo.About
	if d.partitions != nil {
		story, about = demo.Partitions(cluster, d.partitions), "A synthetic cluster, with one node for each partition that has capacity."
	}
	err := demo.Send(ctx, ledger, story)
	if err == nil && d.partitions == nil {
		err = demo.Bill(ctx, ledger)
	}
	if err == nil {
		_, err = fmt.Fprintln(out, about)
	}
	return err
}

func (d *demonstration) invite(url string) {
	d.cmd.PrintErrf("\nThe ledger is at %s until you press Ctrl-C, which deletes it. In another terminal, try:\n\n", url)
	if len(d.paths) == 0 && d.partitions == nil {
		defer d.cmd.PrintErrf("\nThe console shows the sample's week at %s/#/overview?at=%s\n", url, demo.LastEvent.Format(time.RFC3339))
	}
	if url != "http://"+defaultListen {
		d.cmd.PrintErrf("  export ALLOCLEDGER_SERVER=%s\n", url)
	}
	for _, command := range []string{"nodes", "queues", "headroom --request cpu=2,memory=8Gi", "anomalies", "history --limit 5",
		"check --month 2026-03", "peaks --month 2026-03 --by label", "incident --from 2026-03-05 --to 2026-03-06",
		"terms", "statement show --month 2026-03", "budgets --month 2026-03", "--help"} {
		d.cmd.PrintErrln("  allocledger", command)
	}
}
