// Package spans writes the books as Parquet files, for engines that take over where one database ends.
package spans

import (
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/projections/query"
)

// Takes returns the parameters of both Months and Write.
func Takes() []report.Param {
	return report.ParamsOf[report.Question]("cluster " + report.Window + report.Clocks)
}

// Month is the part of a window that one file holds.
type Month struct {
	Month string    `json:"month"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
}

// Months cuts the question's window, up to now, into the months of its zone.
func Months(v *query.View) (*report.Result[Month], error) {
	from, to, err := v.DefaultWindow()
	var months []Month
	for start, end := v.Time(max(from, 0)), v.Time(min(to, v.Now.UnixMilli())); start.Before(end); start = months[len(months)-1].To {
		month := Month{start.Format("2006-01"), start, calendar.StartOfDay(start.Year(), start.Month()+1, 1, start.Location())}
		if month.To.After(end) {
			month.To = end
		}
		months = append(months, month)
	}
	return report.NewResult(v.FrameOver(from, to), months), err
}
