package imports

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// Touch tells which months some recorded and voided events may change, without the books. It is kept by quarters of an
// hour, since every zone's months begin at one. Each that has an event has the change in how many things go on from there.
type Touch map[int64]int64

const quarterHour = 15 * 60 * 1000

// Add counts an event that is recorded, with the sign 1, or voided, with -1.
func (t Touch) Add(e *events.Event, sign int64) {
	const neverEnds = 1 << 32
	at := e.Time.UnixMilli()
	switch {
	case slices.Contains(events.TermTypes(), e.Type) && e.Type != events.BudgetSet:
		from, to := billing.Period(billing.Term{Event: e})
		t[from/quarterHour] += neverEnds
		t[(to-1)/quarterHour] -= neverEnds
	case e.About() == events.AboutNode:
		t[at/quarterHour] += neverEnds
	case e.Type == events.ContainerAllocated:
		t[at/quarterHour] += sign
	case e.Type == events.ContainerReleased:
		t[(at-1)/quarterHour] -= sign
	case e.About() == events.AboutContainer && !IsStart(e), e.Type == events.EventVoided:
		t[at/quarterHour] += 0
	}
}

// Touch returns that of what the batch voids and adds.
func (b *Batch) Touch() Touch {
	touch := Touch{}
	for _, r := range b.Voided {
		touch.Add(r.Event, -1)
	}
	for _, e := range b.adds {
		touch.Add(e, 1)
	}
	return touch
}

// Include adds another.
func (t Touch) Include(other Touch) {
	for quarter, change := range other {
		t[quarter] += change
	}
}

// Among returns those of the closed months that are touched. There may be none that are closed.
func (t Touch) Among(closed *report.Closed) (touched []string) {
	if closed == nil {
		return nil
	}
	zone, _ := calendar.ParseZone(closed.Zone)
	terms := billing.Terms{Zone: cmp.Or(zone, time.UTC)}
	quarters, level := slices.Sorted(maps.Keys(t)), int64(0)
	for _, month := range terms.Months(terms.MonthNamed(closed.First).From, terms.MonthNamed(closed.Last).To) {
		for ; len(quarters) > 0 && quarters[0] < month.From/quarterHour; quarters = quarters[1:] {
			level += t[quarters[0]]
		}
		if level != 0 || (len(quarters) > 0 && quarters[0] < month.To/quarterHour) {
			touched = append(touched, month.Name)
		}
	}
	return touched
}
