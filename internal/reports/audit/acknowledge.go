package audit

import (
	"cmp"
	"fmt"
	"io"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// AcknowledgeParams select the anomalies to mark as seen.
type AcknowledgeParams struct {
	report.Question
	query.AnomalyFilter
	Reason string `param:"reason,TEXT" help:"what was found, for the audit trail (required)"`
	Yes    bool   `param:"yes" help:"acknowledge them, rather than only count them"`
}

// AcknowledgeTakes describes those parameters.
func AcknowledgeTakes() []report.Param {
	return report.ParamsOf[AcknowledgeParams](report.Filters + report.Window + "import kind tz reason yes")
}

// Acknowledged says which anomalies were marked as seen, or would be.
type Acknowledged struct {
	Done      bool             `json:"done" doc:"False in a preview."`
	Anomalies int64            `json:"anomalies"`
	Kinds     map[string]int64 `json:"kinds"`
}

// Acknowledgements returns an event for each matching anomaly that is open and has none yet.
func (p AcknowledgeParams) Acknowledgements(v *query.View) (all []*events.Event, answer *Acknowledged, err error) {
	if p.Reason == "" {
		return nil, nil, report.Wrong("reason", "is required")
	} else if err := v.CheckNames(true); err != nil {
		return nil, nil, err
	}
	p.Unacknowledged, p.OnlyOpen = true, true
	rows, err := v.Anomalies(p.AnomalyFilter)
	for _, a := range rows {
		event := imports.NewFact(cmp.Or(a.Cluster, events.AllClusters), events.AnomalyAcknowledged, &events.Acknowledgement{Anomaly: a.ID}, v.Now)
		event.Data.Reason, all = p.Reason, append(all, event)
	}
	kinds, _ := byKind(rows)
	return all, &Acknowledged{Done: p.Yes, Anomalies: int64(len(rows)), Kinds: kinds}, err
}

// WriteAcknowledged shows the answer to people.
func WriteAcknowledged(w io.Writer, a *Acknowledged) error {
	_, err := fmt.Fprintln(w, a.sentence())
	return err
}

func (a *Acknowledged) sentence() string {
	switch {
	case a.Anomalies == 0:
		return "No open anomaly that matches is unacknowledged."
	case a.Done:
		return "Acknowledged " + render.Tally(a.Kinds) + ". They stay open; `allocledger anomalies --unacknowledged` leaves them out."
	}
	return "This would acknowledge " + render.Tally(a.Kinds) + ". Add --yes to do so."
}
