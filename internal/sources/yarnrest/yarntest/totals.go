package yarntest

import (
	"fmt"
	"strings"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
)

// LabelLine writes one label's books, or nothing if they are all empty.
func LabelLine(label string, capacity, allocated, reserved, pending report.Amounts) string {
	if len(capacity)+len(allocated)+len(reserved)+len(pending) == 0 {
		return ""
	}
	return fmt.Sprintf("[%s] capacity %s; allocated %s; reserved %s; pending %s\n", label,
		collecttest.Text(capacity), collecttest.Text(allocated), collecttest.Text(reserved), collecttest.Text(pending))
}

// LabelTotals writes the ledger's labels, with the filters of a query string.
func LabelTotals(ledger *collecttest.Ledger, filters string) string {
	var text strings.Builder
	for _, row := range collecttest.Rows[state.Label](ledger, state.Labels.Spec(), filters) {
		text.WriteString(LabelLine(row.Label, row.Capacity, row.Allocated, row.Reserved, row.Pending))
	}
	return text.String()
}
