package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

func eventTypes() []string { return asStrings(events.Types()) }

func newRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record TYPE",
		Short: "Record one event",
		Long: `Record one event, and return once it is in the reports. The types and their fields ([optional]):

  node.added           --node --resources [--label]
  node.updated         --node [--resources --label --active]
  node.removed         --node
  container.requested  --container --resources [--label --app --user --queue --tag]
  container.reserved   the same, and [--node]
  container.allocated  the same, and [--node]
  container.updated    --container [--resources --label --app --user --queue --tag]
  container.released   --container [--resources]
  resources.added      --node or --container, --resources
  resources.removed    --node or --container, --resources
  label.configured     --label --exclusive
  queue.configured     --queue --share [--label]
  cluster.configured   --calculator
  event.voided         --voids-source --voids-id --reason (the void command is easier)

Any event may have a --reason, and any container's a --name.`,
		Example: `  allocledger record node.added --cluster prod --node n1 --resources cpu=32,memory=128Gi
  allocledger record container.allocated --cluster prod --container c1 --node n1 --user u1 --resources cpu=2,memory=4Gi
  allocledger record container.released --cluster prod --container c1 --time '2026-03-10 03:12' --inferred --reason 'node was reimaged'`,
		Args:      oneArg("an event TYPE"),
		ValidArgs: eventTypes(),
	}
	flags := addEventFlags(cmd)
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		record, err := flags.encode(args[0])
		if err != nil {
			return usagef("%s", fieldsAsFlags.Replace(err.Error()))
		}
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		sent, err := ledger.Send(cmd.Context(), [][]byte{record}, report.SendOptions{Wait: true})
		switch {
		case err != nil:
			return err
		case !sent.Applied:
			return errors.New("the event is safe in Kafka, but is not in the reports yet; `allocledger status` shows the lag")
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), recorded{flags.event.Source, flags.event.ID, sent})
		}
		return render.Receipt(cmd.OutOrStdout(), &flags.event, sent.Rows[0], flags.zone.location())
	}
	return cmd
}

// recorded is the JSON of record: the API's answer, and what void needs to name the event.
type recorded struct {
	Source string `json:"source"`
	ID     string `json:"id"`
	*report.Sent
}

// fieldsAsFlags rewords an event's faults for someone who typed flags.
var fieldsAsFlags = strings.NewReplacer(
	"data.source:", "--voids-source:", "data.id:", "--voids-id:", "data.tags", "--tag", "data.", "--", "data: ", "", "subject:", "--cluster:")
