package query

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// headroom works out the rows of one report.
type headroom struct {
	*labelStates
	multiplier float64
	request    resources.Resources
	fits       map[labelName]int64 // nil without a request
}

// Headroom answers report.Headrooms.
func Headroom(q *Question) (*report.Result[report.Headroom], error) {
	at := q.at()
	h := headroom{request: q.resources("request"), multiplier: 1}
	if q.has("multiplier") {
		h.multiplier = parsed(q.Params, "multiplier", parseMultiplier)
	}
	if q.has("request") && h.request.IsZero() {
		q.fail("request", "asks for nothing")
	}
	var err error
	if h.labelStates, err = q.labelsAt(at); err != nil {
		return nil, err
	}
	if q.has("request") {
		if err := h.countFits(q, at); err != nil {
			return nil, err
		}
	}
	answer := result[report.Headroom](q.frameAt(at), nil)
	eachCluster(h.matching(&q.filter), func(cluster string, names []labelName) {
		for _, name := range names {
			row := h.sum(cluster, name)
			if row.Label, row.Exclusive = name.label, !h.shared[name]; name.label == "" && h.fits != nil {
				row.FitsBorrowed = new(h.borrowed(cluster))
			}
			answer.Rows = append(answer.Rows, row)
		}
		answer.Clusters = append(answer.Clusters, h.sum(cluster, names...))
	})
	return answer, nil
}

func parseMultiplier(text string) (float64, error) {
	const largest = 1e12
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value >= 0 && value <= largest) {
		return 0, fmt.Errorf("%q is not a number from 0 to %g", text, largest)
	}
	return value, nil
}

func (h *headroom) countFits(q *Question, at int64) error {
	for name := range h.held {
		if h.calculatorName(name.cluster) == events.CalculatorMemory && h.request.Get(resources.Memory).IsZero() {
			return report.Invalid(fmt.Sprintf("request: has no memory, which is all that the calculator of %s counts; "+
				"add some, or give the calculator dominant", name.cluster))
		}
	}
	// Unlabelled requests can borrow even where no node is unlabelled.
	for name, shared := range h.shared {
		if fallback := (labelName{cluster: name.cluster}); shared {
			h.held[fallback] = h.books(fallback)
		}
	}
	nodes, err := q.nodesAt(at)
	h.fits = map[labelName]int64{}
	for _, node := range nodes {
		if node.active() {
			h.fits[node.labelName] = saturatingSum(h.fits[node.labelName], h.fitsIn(node.cluster, balanceOf(&node.held).available))
		}
	}
	return err
}

func (h *headroom) fitsIn(cluster string, available resources.Resources) int64 {
	return h.calculator(cluster, available).AvailableContainers(available, h.request)
}

func (h *headroom) borrowed(cluster string) (fits int64) {
	for name, shared := range h.shared {
		if shared && name.cluster == cluster && name.label != "" {
			fits = saturatingSum(fits, h.fits[name])
		}
	}
	return fits
}

func (h *headroom) sum(cluster string, names ...labelName) report.Headroom {
	total := h.balance(names...)
	pending := total.books[pendingBook].count()
	row := report.Headroom{
		Cluster: cluster, PendingContainers: pending, NormalizedPending: float64(pending) * h.multiplier,
		ActiveCores: cmp.Or(total.books[capacityBook].amounts()[resources.CPU], "0"), Available: report.AmountsOf(total.available),
	}
	if h.fits != nil {
		row.Fits, row.FitsPooled = new(int64), new(h.fitsIn(cluster, total.available))
		for _, name := range names {
			*row.Fits = saturatingSum(*row.Fits, h.fits[name])
		}
	}
	return row
}

func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
