package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
	"github.com/allocledger/allocledger/internal/sources/yarnrest"
)

type yarnFlags struct {
	rest       yarnrest.Config
	logs       []string
	caFile     *string
	nodesSince string
	grace      time.Duration
	zone       *zoneFlag
}

func newCollectYARNCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "yarn",
		Short: "Follow the nodes, queues and containers of a YARN cluster",
		Long: `Follow a YARN cluster through its ResourceManager's REST API.

Polling misses containers that begin and end between two polls, and ends the others when it last saw them. For bills, run the collector
beside the ResourceManager with --follow-log: the log then gives exact starts and ends, and the API fills in what the log misses.`,
		Example: `  allocledger collect yarn --cluster prod --url http://rm1:8088,http://rm2:8088
  allocledger collect yarn --cluster prod --url http://localhost:8088 --follow-log /var/log/hadoop/resourcemanager.log --tz UTC`,
		Args: noArgs,
	}
	common, flags := addCollectFlags(cmd, yarnlog.Source, pollInterval), cmd.Flags()
	f := &yarnFlags{zone: addFileZoneFlag(cmd, "the IANA `ZONE` of the log's times (default: worked out from the log) and of --nodes-since (default UTC)")}
	flags.StringSliceVar(&f.rest.URLs, "url", nil, "the `URL` of each ResourceManager, repeated or with commas (required)")
	flags.StringVar(&f.rest.User, "yarn-user", "", "the `USER` to read as, under YARN's simple authentication")
	f.caFile = addSchedulerCAFlag(cmd)
	flags.StringArrayVar(&f.logs, "follow-log", nil, "also follow the ResourceManager's log `FILE`; repeat it for a separate audit log")
	flags.DurationVar(&f.grace, "grace", 15*time.Second, "with --follow-log, the `DURATION` to wait for the log before taking a change from the API")
	flags.DurationVar(&f.rest.RecoveryTime, "recovery-time", yarnlog.RecoveryTime,
		"the `DURATION` after a restart or failover in which nodes may still be registering")
	flags.StringVar(&f.nodesSince, "nodes-since", "", "date today's nodes back to this `TIME`, for logs that begin after they registered")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := common.config(cmd)
		if err != nil {
			return err
		}
		if err := f.configure(&config); err != nil {
			return err
		}
		if len(f.logs) == 0 {
			return common.run(cmd, config)
		}
		follower, err := f.follow(&config)
		if err != nil {
			return fmt.Errorf("--follow-log: %w", err)
		}
		defer follower.Close()
		return common.run(cmd, config)
	}
	return cmd
}

func (f *yarnFlags) configure(config *collect.Config) (err error) {
	if len(f.rest.URLs) == 0 {
		return usagef("--url is required: the ResourceManager's address, such as http://rm1:8088")
	}
	if f.grace < 0 || f.rest.RecoveryTime < 0 {
		return usagef("--grace and --recovery-time must not be negative")
	}
	if config.NodesSince, err = f.zone.parseTime("nodes-since", f.nodesSince); err != nil {
		return err
	}
	client, err := schedulerClient(*f.caFile)
	if err != nil {
		return err
	}
	f.rest.Transport, f.rest.LogIsFollowed = client.Transport, len(f.logs) > 0
	if config.Scheduler, err = yarnrest.New(f.rest); err != nil {
		return usagef("--url: %v", err)
	}
	return nil
}

func (f *yarnFlags) follow(config *collect.Config) (*yarnlog.Follower, error) {
	follower, err := yarnlog.Follow(yarnlog.FollowConfig{
		Paths:   f.logs,
		Options: sources.Options{Cluster: config.Cluster, Source: config.Source, Zone: f.zone.given},
		Since:   func(ctx context.Context) (time.Time, error) { return lastHeard(ctx, config) },
		Note:    func(message string) { config.Logger.Warn(message) },
	})
	if err != nil {
		return nil, err
	}
	config.Scheduler, config.Feed, config.Grace = follower.Observing(config.Scheduler), follower, f.grace
	return follower, nil
}

// lastHeard returns a time safely before the source's last event, or the zero time if it has none.
func lastHeard(ctx context.Context, config *collect.Config) (time.Time, error) {
	status, err := config.Ledger.Status(ctx, true)
	if err != nil {
		return time.Time{}, err
	}
	for _, cluster := range status.Clusters {
		for _, source := range cluster.Sources {
			if cluster.Cluster == config.Cluster && source.Source == config.Source {
				return source.Time.Add(-time.Minute), nil
			}
		}
	}
	return time.Time{}, nil
}
