package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/sources/sacct"
)

func newCollectSlurmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slurm",
		Short: "Follow the nodes and jobs of a Slurm cluster",
		Long: `Follow a Slurm cluster by running sacct and sinfo, as a user who may see every job.

Slurm keeps its jobs' times, so they are exact whatever --interval is, and after an outage the collector reads what it missed.
The events are those of an import of sacct's output, so a job that both have seen counts once.`,
		Example: `  allocledger collect slurm --cluster hpc --since 2026-01-01 --once
  allocledger collect slurm --cluster hpc`,
		Args: noArgs,
	}
	// Each poll is a query of Slurm's accounting database, and a shorter interval would make no job's times more exact.
	common, flags := addCollectFlags(cmd, sacct.Source, time.Minute), cmd.Flags()
	slurm, zone := new(sacct.Cluster), addZoneFlag(cmd, "the IANA `ZONE` of --since (default UTC)")
	since := flags.String("since", "", "also read the jobs from this `TIME` on, and date the nodes back to it")
	flags.StringVar(&slurm.Name, "slurm-cluster", "", "Slurm's `NAME` for the cluster, if it is not the local one")
	flags.StringVar(&slurm.Partitions, "partitions", "", "count the nodes of only these `PARTITIONS`, with commas between them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := common.config(cmd)
		if err != nil {
			return err
		}
		if config.RunsSince, err = zone.parseTime("since", *since); err != nil {
			return err
		}
		if config.NodesSince = config.RunsSince; config.RunsSince.After(time.Now()) {
			return usagef("--since: %s is in the future", *since)
		}
		config.Scheduler, config.Archive = slurm, slurm
		return common.run(cmd, config)
	}
	return cmd
}
