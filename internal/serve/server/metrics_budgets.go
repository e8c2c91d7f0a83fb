package server

import (
	"sync"
	"time"

	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	maxBudgetSeries = 1000
	// budgetsEvery spares each scrape the month's bill.
	budgetsEvery = 5 * time.Minute
)

var budgetGauge = gaugeDesc("budget_spent_ratio", "The share of a budget that is spent.", "team", "cluster", "resource", "first_month", "last_month")

// budgetCache holds the budgets of the current month.
type budgetCache struct {
	sync.Mutex
	read time.Time
	rows []bills.Budget
}

// collect keeps the last figures if it cannot get new ones in time, and returns how many series it left out.
func (b *budgetCache) collect(v *query.View, out scrape) (omitted int) {
	b.Lock()
	defer b.Unlock()
	if zone, _ := v.BillingZone(); zone == "" {
		b.read, b.rows = time.Time{}, nil
	} else if time.Since(b.read) > budgetsEvery || len(b.rows) == 0 {
		if result, err := bills.Budgets.Answer(v, bills.BudgetParams{}); err == nil {
			b.read, b.rows = time.Now(), result.Rows
		}
	}
	shares := map[[5]string]float64{}
	for _, row := range b.rows {
		if labels := [5]string{row.Team, row.Cluster, row.Resource, row.FirstMonth, row.LastMonth}; row.Share != nil && len(shares) < maxBudgetSeries {
			shares[labels] = max(shares[labels], *row.Share)
		} else if row.Share != nil {
			omitted++
		}
	}
	for labels, share := range shares {
		out.gauge(budgetGauge, share, labels[:]...)
	}
	return omitted
}
