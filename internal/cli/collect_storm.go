package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/sources/storm"
)

func newCollectStormCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "storm",
		Short: "Follow the supervisors and workers of a Storm cluster",
		Long: `Follow a Storm cluster through its UI's REST API.

Supervisors are nodes, workers are containers, and topologies are applications. Storm states uptimes rather than times,
so every time is inferred.`,
		Example: "  allocledger collect storm --cluster streams --url http://storm-ui:8080",
		Args:    noArgs,
	}
	common := addCollectFlags(cmd, storm.Source, pollInterval)
	address := cmd.Flags().String("url", "", "the Storm UI's `URL` (required)")
	caFile := addSchedulerCAFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := common.config(cmd)
		if err != nil {
			return err
		}
		base := httpURL(*address)
		if base == nil {
			return usagef("--url: must be the Storm UI's URL, such as http://storm-ui:8080")
		}
		client, err := schedulerClient(*caFile)
		if err != nil {
			return err
		}
		config.Scheduler = storm.New(base, client)
		return common.run(cmd, config)
	}
	return cmd
}
