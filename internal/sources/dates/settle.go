package dates

import (
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// Settle picks one instant for each of a row's few times, which are given in the order in which they happen.
// That order often settles a time in the repeated hour, and so may fits, which can be nil.
func (p *Parser) Settle(readings []Reading, fits func([]time.Time) bool) ([]time.Time, error) {
	choices := combinations(readings)
	if len(choices) == 1 {
		return choices[0], nil
	}
	choices = prefer(choices, inOrder)
	if fits != nil {
		choices = prefer(choices, fits)
	}
	first, last := choices[0], choices[len(choices)-1]
	if p.RepeatedHour == Second {
		return last, nil
	}
	for i, reading := range readings {
		if p.RepeatedHour == "" && !first[i].Equal(last[i]) {
			return nil, text.Unsettled("%q happened twice in %s, where the clocks went back; give --repeated-hour %s or %s",
				reading.Text, p.Zone, First, Second)
		}
	}
	return first, nil
}

// combinations lists every way to read the times, earliest first.
func combinations(readings []Reading) [][]time.Time {
	choices := [][]time.Time{make([]time.Time, len(readings))}
	for i, reading := range slices.Backward(readings) {
		for _, choice := range choices {
			choice[i] = reading.Earlier
			if !reading.Later.Equal(reading.Earlier) {
				later := slices.Clone(choice)
				later[i] = reading.Later
				choices = append(choices, later)
			}
		}
	}
	return choices
}

// prefer keeps the choices that pass a test, or all of them if none does.
func prefer(choices [][]time.Time, test func([]time.Time) bool) [][]time.Time {
	if !slices.ContainsFunc(choices, test) {
		return choices
	}
	return slices.DeleteFunc(choices, func(choice []time.Time) bool { return !test(choice) })
}

func inOrder(instants []time.Time) bool {
	return slices.IsSortedFunc(slices.DeleteFunc(slices.Clone(instants), time.Time.IsZero), time.Time.Compare)
}
