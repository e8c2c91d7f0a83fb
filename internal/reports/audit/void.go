package audit

import (
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// VoidParams select the events that a void cancels.
type VoidParams struct {
	report.Question
	Reason string `param:"reason,TEXT" help:"why, for the audit trail (required)"`
	Yes    bool   `param:"yes" help:"void the events, rather than only show them"`
}

// VoidTakes describes the parameters of a void. It is about one cluster.
func VoidTakes() []report.Param {
	params := report.ParamsOf[VoidParams](report.Filters + report.Window + report.RecordFilters + "tz reason yes")
	params[0].Repeats, params[0].Help = false, "the events' cluster (required)"
	return params
}

// Check refuses a void that is not explained, or that may select more than was meant.
func (p VoidParams) Check() error {
	switch {
	case len(p.Clusters) == 0:
		return report.Wrong("cluster", "is required")
	case p.Reason == "":
		return report.Wrong("reason", "is required")
	case p.filters() == 0:
		return report.Wrong("cluster", "alone would select every event; add source and id, import, or another filter")
	case p.ID != "" && p.Source == "":
		return report.Wrong("id", "names an event only together with source")
	}
	return nil
}

// filters counts those that narrow the cluster.
func (p VoidParams) filters() int {
	p.Clusters, p.Zone, p.Exact = nil, "", nil
	return len(report.Encode(p.Question))
}

// IsOfWholeImport reports whether the void withdraws an import, and does not merely pick some of its events.
func (p VoidParams) IsOfWholeImport() bool {
	return p.Import != "" && !strings.Contains(p.Import, "/") && p.filters() == 1
}

// ErrNoVoidTarget refuses an import or an id that the log has never had. Voiding twice is no fault, but a script that
// mistypes an id must not go on to import the same usage again.
var ErrNoVoidTarget = report.Refuse(report.ErrNotFound, "no record matches, voided or not; `allocledger imports` and `allocledger history` show what there is")

// CheckVoidTarget returns ErrNoVoidTarget for such a void.
func CheckVoidTarget(v *query.View) error {
	if v.Import == "" && v.ID == "" {
		return nil
	}
	if found, err := v.HasRecord(); found || err != nil {
		return err
	}
	return ErrNoVoidTarget
}
