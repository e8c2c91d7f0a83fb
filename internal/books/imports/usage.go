package imports

import (
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// Usage adds up changes in allocated usage. A nil one ignores them.
type Usage struct {
	zone    *time.Location
	now     time.Time
	seconds map[string]map[string]*big.Rat // by month and resource
}

// NewUsage returns no change. What has no end counts up to now.
func NewUsage(zone *time.Location, now time.Time) *Usage {
	return &Usage{zone, now, map[string]map[string]*big.Rat{}}
}

// step is a resource in the month that begins at an instant.
type step struct {
	month    int64
	resource string
}

// add counts by the ledger's own rules. A posting counts to the end of its month, and then as a level through all later ones.
func (u *Usage) add(changes []*Change) {
	if u == nil {
		return
	}
	parts, levels := map[step]*big.Int{}, map[step]*big.Int{}
	var month, next time.Time
	for sign, standing := range map[int64]func(*Change) []*events.Event{
		-1: func(c *Change) []*events.Event { return c.Before }, 1: func(c *Change) []*events.Event { return c.After },
	} {
		for _, posting := range postingsOf(changes, standing) {
			at := time.UnixMilli(posting.Time)
			if posting.Book != ledger.Allocated || !at.Before(u.now) {
				continue
			}
			if at.Before(month) || !at.Before(next) {
				month, next = u.monthOf(at)
			}
			for resource, amount := range posting.Size.All() {
				signed := new(big.Int).Mul(amount.BigInt(), big.NewInt(sign*int64(posting.Sign)))
				addTo(levels, step{next.UnixMilli(), resource}, signed)
				addTo(parts, step{month.UnixMilli(), resource}, u.held(signed, at, next))
			}
		}
	}
	for from, level := range levels {
		for month = time.UnixMilli(from.month); level.Sign() != 0 && month.Before(u.now); month = next {
			_, next = u.monthOf(month)
			addTo(parts, step{month.UnixMilli(), from.resource}, u.held(level, month, next))
		}
	}
	for at, part := range parts {
		divisor := int64(1000) // milliseconds
		if !resources.InBytes(at.resource) {
			divisor *= 1000 // thousandths
		}
		u.count(time.UnixMilli(at.month).In(u.zone).Format("2006-01"), at.resource, new(big.Rat).SetFrac(part, big.NewInt(divisor)))
	}
}

// held multiplies an amount by the milliseconds between two instants, as far as they have passed.
func (u *Usage) held(amount *big.Int, from, to time.Time) *big.Int {
	return new(big.Int).Mul(amount, big.NewInt(sources.Earliest(to, u.now).UnixMilli()-from.UnixMilli()))
}

func postingsOf(changes []*Change, standing func(*Change) []*events.Event) (postings []ledger.Posting) {
	var records []ledger.Record
	for _, change := range changes {
		for _, e := range slices.SortedStableFunc(slices.Values(standing(change)), inLifeOrder) {
			if e.Data.Container != "" {
				records = append(records, ledger.Record{Sequence: int64(len(records) + 1), Cluster: e.Cluster, Event: e})
			}
		}
	}
	effects, _ := ledger.New().Apply(records) // Only a store causes errors.
	for _, effect := range effects {
		postings = append(postings, effect.Postings...)
	}
	return postings
}

func (u *Usage) monthOf(at time.Time) (start, next time.Time) {
	year, month, _ := at.In(u.zone).Date()
	return calendar.StartOfDay(year, month, 1, u.zone), calendar.StartOfDay(year, month+1, 1, u.zone)
}

func addTo(sums map[step]*big.Int, key step, amount *big.Int) {
	if sums[key] == nil {
		sums[key] = new(big.Int)
	}
	sums[key].Add(sums[key], amount)
}

func (u *Usage) count(month, resource string, seconds *big.Rat) {
	if u.seconds[month] == nil {
		u.seconds[month] = map[string]*big.Rat{}
	}
	if sum := u.seconds[month][resource]; sum != nil {
		seconds.Add(seconds, sum)
	}
	u.seconds[month][resource] = seconds
}

// AddMonths takes in what another Usage gave.
func (u *Usage) AddMonths(months []report.MonthChange) {
	for _, month := range months {
		for resource, number := range month.Seconds {
			if seconds, ok := new(big.Rat).SetString(string(number)); ok {
				u.count(month.Month, resource, seconds)
			}
		}
	}
}

// Months returns, in order, the months that change.
func (u *Usage) Months() (months []report.MonthChange) {
	if u == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(u.seconds)) {
		month := report.MonthChange{Month: name, Seconds: report.Amounts{}}
		for resource, seconds := range u.seconds[name] {
			if seconds.Sign() != 0 {
				month.Seconds[resource] = report.Rounded(seconds, 6)
			}
		}
		if len(month.Seconds) > 0 {
			months = append(months, month)
		}
	}
	return months
}
