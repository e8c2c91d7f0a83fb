package cli

import (
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/reports/audit"
)

func newAcknowledgeCommand() *cobra.Command {
	return newActionCommand(&cobra.Command{
		Use: "ack", Short: "Mark the open anomalies that match as seen",
		Long:    "Mark the open anomalies that match as seen, so that check and the alerts pass over them.\nWithout --yes, this only counts them.",
		Example: `  allocledger anomalies ack --kind rejected --month 2026-03 --reason 'a test producer' --yes`,
	}, "/v1/anomalies/ack", audit.AcknowledgeTakes(), audit.WriteAcknowledged)
}
