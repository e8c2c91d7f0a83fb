package importer

import (
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// touchedMonths returns the closed months that the import bears on. Planning has counted all but the events files.
func (j *job) touchedMonths(closed *report.Closed, verbatim *known) ([]string, error) {
	if closed == nil {
		return nil, nil
	}
	var index int64
	err := j.verbatim.each(func(e entry) error {
		if index++; !verbatim.indexes.Has(index - 1) {
			event, _ := events.Decode(e.payload) // Only valid records are spooled.
			j.touch.Add(event, 1)
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(append(j.touch.Among(closed), j.summary.ClosedMonths...)))), err
}
