package state

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
	"github.com/allocledger/allocledger/resources"
)

// Headrooms shows each label's demand and what it has left.
var Headrooms = &define.Report[HeadroomParams, Headroom]{
	Name: "headroom", Summary: "Show pending demand, what is available, and how many of a request fit",
	Example: `  allocledger headroom --request cpu=2,memory=8Gi`,
	Takes:   "cluster label at calculator request multiplier", Answer: answerHeadroom, ShowsLastSight: true,
	Title: "Headroom", Empty: "No label matches at this time." + render.SpanHint, Table: headroomTable,
	Columns: func(p *render.Page, params HeadroomParams, rows []Headroom) []render.Column {
		return sayUnknown(render.Fields(p, rows, "cluster label exclusive pending_containers normalized_pending active_cores available "+
			render.If(params.Request != nil, "fits fits_pooled fits_borrowed")), rows, func(h Headroom) Free { return h.Available })
	},
}

// HeadroomParams are those of Headrooms.
type HeadroomParams struct {
	report.Question
	Request    *resources.Resources `param:"request,RESOURCES,heading" help:"count how many containers of this size fit, such as cpu=2,memory=8Gi"`
	Multiplier *float64             `param:"multiplier,NUMBER" help:"what the pending count is multiplied by to normalise it (default 1)"`
	Arithmetic
}

// Headroom is a row of headroom.
type Headroom struct {
	Cluster           string      `json:"cluster"`
	Label             string      `json:"label"`
	Exclusive         bool        `json:"exclusive"`
	PendingContainers int64       `json:"pending_containers"`
	ActiveCores       json.Number `json:"active_cores" doc:"The cpu capacity."`
	NormalizedPending float64     `json:"normalized_pending" doc:"Pending containers times the multiplier."`
	Available         Free        `json:"available" nullable:"true" doc:"Null if that is unknown. The counts of what fits are then left out."`
	Fits              *int64      `json:"fits,omitempty" doc:"How many of the request fit, counted node by node."`
	FitsPooled        *int64      `json:"fits_pooled,omitempty" doc:"How many would fit if all that is available were on one node."`
	FitsBorrowed      *int64      `json:"fits_borrowed,omitempty" doc:"On the default label: how many more fit on non-exclusive labels."`
}

// headroom works out the rows of one report.
type headroom struct {
	*labelStates
	*freedom
	params       HeadroomParams
	fits         map[query.Key]int64 // nil without a request
	lent         map[string]int64    // by cluster: how many of those are on its non-exclusive labels
	lendsUnknown map[string]bool
}

func answerHeadroom(v *query.View, params HeadroomParams) (*report.Result[Headroom], error) {
	all, err := readLabels(v, params.Arithmetic)
	h := headroom{labelStates: all, params: params}
	if err == nil {
		h.freedom, err = all.readFreedom(v)
	}
	if err == nil && params.Request != nil {
		err = cmp.Or(checkResources(v, "request", *params.Request), h.countFits())
	}
	if err != nil {
		return nil, err
	}
	answer := report.NewResult[Headroom](v.FrameAt(), nil)
	for _, labels := range h.matching(v) {
		for _, label := range labels {
			row := h.sum(label)
			if row.Label, row.Exclusive = label.Label, !h.Shared[label]; label.Label == "" && row.Fits != nil && !h.lendsUnknown[label.Cluster] {
				row.FitsBorrowed = new(h.lent[label.Cluster])
			}
			answer.Rows = append(answer.Rows, row)
		}
		answer.Clusters = append(answer.Clusters, h.sum(labels...))
	}
	return answer, nil
}

func (h *headroom) countFits() error {
	if h.params.Request.IsZero() {
		return report.Wrong("request", "asks for nothing")
	}
	for label := range h.held {
		if h.calculatorName(label.Cluster) == events.CalculatorMemory && h.params.Request.Get(resources.Memory).IsZero() {
			return report.Wrong("request", "has no memory, which is all that the calculator of %s counts; add some, or give the calculator dominant", label.Cluster)
		}
	}
	// Unlabelled requests can borrow even where no node is unlabelled.
	for label, shared := range h.Shared {
		if _, exists := h.held[query.Key{Cluster: label.Cluster}]; shared && !exists {
			h.held[query.Key{Cluster: label.Cluster}] = query.Books{}
		}
	}
	h.fits = map[query.Key]int64{}
	for _, node := range h.nodes {
		h.fits[node.Key] = saturatingSum(h.fits[node.Key], h.fitsIn(node.Cluster, node.Free))
	}
	h.lent, h.lendsUnknown = map[string]int64{}, map[string]bool{}
	for label, fits := range h.fits {
		if h.Shared[label] && label.Label != "" {
			h.lent[label.Cluster] = saturatingSum(h.lent[label.Cluster], fits)
			h.lendsUnknown[label.Cluster] = h.lendsUnknown[label.Cluster] || h.unknown[label]
		}
	}
	return nil
}

func (h *headroom) fitsIn(cluster string, available resources.Resources) int64 {
	return h.calculator(cluster, available).AvailableContainers(available, *h.params.Request)
}

func (h *headroom) sum(labels ...query.Key) Headroom {
	cluster, total := labels[0].Cluster, h.balance(labels)
	pending := total.Books[ledger.Pending].Count()
	pooled, available := h.available(labels)
	row := Headroom{
		Cluster: cluster, PendingContainers: pending, NormalizedPending: float64(pending) * *cmp.Or(h.params.Multiplier, new(1.0)),
		ActiveCores: cmp.Or(total.Books[ledger.Capacity].Amounts()[resources.CPU], "0"), Available: available,
	}
	if h.fits != nil && available != nil {
		row.Fits, row.FitsPooled = new(int64), new(h.fitsIn(cluster, pooled))
		for _, label := range labels {
			*row.Fits = saturatingSum(*row.Fits, h.fits[label])
		}
	}
	return row
}

func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func headroomTable(p *render.Page, params HeadroomParams, result *report.Result[Headroom]) {
	type line = render.Summed[Headroom]
	lines := withClusterSums(result, func(h Headroom) string { return h.Cluster })
	columns := []render.Column{
		render.Words("CLUSTER", lines, func(l line) string { return l.Row.Cluster }).When(p.Cluster == ""),
		render.Words("LABEL", lines, render.OrTotal(func(h Headroom) string { return render.LabelName(h.Label) }, "total")),
		render.Words("TYPE", lines, render.OrTotal(func(h Headroom) string { return exclusivity(h.Exclusive) }, "")),
		render.Figures("PENDING", lines, func(l line) string { return render.Whole(l.Row.PendingContainers) }),
		render.Numbers("NORMALISED", lines, func(l line) *big.Rat { return billing.Exactly(json.Number(render.Float(l.Row.NormalizedPending))) }).When(params.Multiplier != nil),
		render.Numbers("ACTIVE CORES", lines, func(l line) *big.Rat { return billing.Exactly(l.Row.ActiveCores) }),
	}
	for _, r := range render.ShownIn(report.Map(result.Rows, func(h Headroom) report.Amounts { return Known(h.Available) })...) {
		columns = append(columns, render.Numbers("FREE "+render.Header(r.Units().Amount), lines, func(l line) *big.Rat { return r.Amount(Known(l.Row.Available)) }))
	}
	borrows := slices.ContainsFunc(result.Rows, func(h Headroom) bool { return h.FitsBorrowed != nil })
	p.Table(append(sayUnknown(columns, lines, func(l line) Free { return l.Row.Available }),
		render.Figures("FITS", lines, func(l line) string { return optional(l.Row.Fits) }).Or(render.Unknown).When(params.Request != nil),
		render.Figures("IF POOLED", lines, func(l line) string { return optional(l.Row.FitsPooled) }).Or(render.Unknown).When(params.Request != nil),
		render.Figures("BORROWED", lines, func(l line) string { return optional(l.Row.FitsBorrowed) }).When(borrows),
	), func(i int) bool { return lines[i].Total })
	if params.Request != nil {
		p.Line("\nFITS is counted node by node, and IF POOLED as if all that is free were on one node.")
	}
	if borrows {
		p.Line("BORROWED is how many more unlabelled requests fit on the non-exclusive labels.")
	}
}

func optional(n *int64) string { return render.If(n != nil, render.Whole(*cmp.Or(n, new(int64)))) }
