// Package reports lists the reports. Each is defined in one file of its feature's package.
package reports

import (
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
)

// All holds every report, in the order of the command line's help.
var All = []define.Entry{
	state.Labels,
	state.Nodes,
	usage.Containers,
	state.Queues,
	usage.Totals,
	state.Apps,
	state.Headrooms,
	planning.Checks,
	planning.Peaks,
	planning.Waits,
	planning.Downtimes,
	planning.Incidents,
	bills.Bills,
	bills.LineContainers,
	bills.LineTerms,
	bills.Budgets,
	bills.Statement,
	bills.Statements,
	bills.Terms,
	bills.Why,
	audit.Search,
	audit.History,
	audit.Diffs,
	audit.Anomalies,
	audit.Imports,
}
