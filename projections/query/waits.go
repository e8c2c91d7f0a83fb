package query

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// Waits sums up one group's waits, in milliseconds. Values is nil for all groups together.
type Waits struct {
	Values                              []string
	Started, Abandoned, Waiting, Unseen int64
	P50, P95, Max                       int64
	Sum                                 *big.Int
}

// Waits returns, by some keys, those that ended in a window or outlasted it. A wait counts under the state in which its
// container started, or else last waited in the window. The groups come in order, and after them their total.
func (v *View) Waits(keys []string, from, to int64, perApp bool) (all []Waits, err error) {
	s, allocated := v.withTeamsAt("least(coalesce(started, finished), "+number(to-1)+")").statement(), number(ledger.Allocated)
	unit := "container"
	if perApp {
		unit = "CASE WHEN app = 0 THEN container ELSE -app END"
	}
	lives := `SELECT DISTINCT ON (unit) *, min(entered) FILTER (WHERE book < ` + allocated + `) OVER life AS asked,
			min(entered) FILTER (WHERE book = ` + allocated + `) OVER life AS started, max(until) OVER life AS finished
		FROM (SELECT *, ` + unit + ` AS unit FROM (` + s.waitingSpans(from, to, perApp) + `) spans WHERE book <= ` + allocated + `) spans
		WINDOW life AS (PARTITION BY unit)
		ORDER BY unit, since >= ` + number(to) + `, book <> ` + allocated + `, CASE WHEN book = ` + allocated + ` THEN since ELSE -since END, until DESC, container`
	values := make([]string, len(keys))
	var grouped selection
	joins := s.selectKeys(&grouped, keys, values, "p", s.endReason("p.container"))
	names := make([]string, len(keys))
	for i := range keys {
		names[i] = fmt.Sprint("key", i)
		grouped.columns[i] += " AS " + names[i]
	}
	ended := "coalesce(started, finished)"
	judged := `SELECT ` + strings.Join(append(grouped.columns, `CASE WHEN started < `+number(to)+` AND asked <= started THEN started - asked END AS wait`,
		`started < `+number(to)+` AND (asked <= started) IS NOT TRUE AS unseen`, `started IS NULL AND finished < `+number(to)+` AS abandoned`,
		`asked < `+number(to)+` AND `+ended+` >= `+number(to)+` AS waiting`), ", ") + `
		FROM ` + planner.Fenced(lives) + ` p JOIN accounts a ON a.id = p.account ` + joins + `
		WHERE ` + ended + ` >= ` + number(from) + ` AND least(asked, started) < ` + number(to) + ` AND ` + s.matchingState().String()

	var row Waits
	var sum integer
	var isTotal bool
	var selected selection
	total, groups := "true", ""
	if len(keys) > 0 {
		total, groups = "grouping(key0) = 1", " GROUP BY GROUPING SETS (("+strings.Join(names, ", ")+"), ())"
	}
	for i, name := range names {
		selected.add("coalesce("+name+", '')", &values[i])
	}
	selected.add(total, &isTotal)
	selected.add("count(wait)", &row.Started)
	selected.add("count(*) FILTER (WHERE abandoned)", &row.Abandoned)
	selected.add("count(*) FILTER (WHERE waiting)", &row.Waiting)
	selected.add("count(*) FILTER (WHERE unseen)", &row.Unseen)
	selected.add(nearestRank(50), &row.P50)
	selected.add(nearestRank(95), &row.P95)
	selected.add("coalesce(max(wait), 0)", &row.Max)
	selected.add("sum(wait)", &sum)
	var together Waits
	budget := v.Budget()
	err = s.each(`SELECT `+selected.String()+` FROM `+planner.Fenced(judged)+` judged`+groups, selected.targets, func() error {
		if row.Values, row.Sum = nil, new(big.Int).Set(&sum.Int); isTotal {
			together = row
		} else {
			row.Values = slices.Clone(values)
			all = append(all, row)
		}
		return budget.Row(s.rowBytes)
	})
	slices.SortFunc(all, func(a, b Waits) int { return slices.Compare(a.Values, b.Values) })
	return append(all, together), err
}

// nearestRank takes a hair off the fraction, since Postgres multiplies floats and would make 95% of 60 more than 57.
func nearestRank(percent int) string {
	return fmt.Sprintf("coalesce(percentile_disc(%d / 100.0 - 1e-13) WITHIN GROUP (ORDER BY wait), 0)", percent)
}

// waitingSpans selects enough standing spans, those of no length too, to tell when each container or application that is
// there in a window first waited and first started. That is the window's own, but for the few whose stages are broken.
func (s *statement) waitingSpans(from, to int64, perApp bool) string {
	wide := &statement{View: s.WholeClusters(), parameters: s.parameters}
	inWindow := `SELECT ` + spanColumns + `, until, 1 AS weight FROM (` + wide.spans(from-1, to-1) + `) spans
		WHERE book <= ` + number(ledger.Allocated) + ` GROUP BY ` + spanColumns + `, until HAVING sum(weight) > 0`
	apart, isBroken := "false", `book = `+number(ledger.Reserved)+` OR container IN (SELECT container FROM (`+s.losses(0)+`) lost)`
	if perApp {
		apart, isBroken = "app <> 0", "app = 0"
	}
	return `WITH near AS (` + inWindow + `), broken AS (SELECT DISTINCT container FROM near WHERE ` + isBroken + `)
		SELECT * FROM near WHERE NOT (` + apart + `) AND NOT EXISTS (SELECT FROM broken WHERE broken.container = near.container)
		UNION ALL
		SELECT life.* FROM broken, LATERAL (` + s.lifeWhere(isPostingFor("broken.container")) + `) life WHERE NOT (` + apart + `)
		UNION ALL
		SELECT life.* FROM (SELECT DISTINCT app AS id FROM near WHERE ` + apart + `) apps, LATERAL (` + s.lifeWhere(isOfApp("apps.id")) + `) life`
}
