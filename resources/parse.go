package resources

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/values/decimal"
)

// The limits on one parsed map. Sums may pass them.
const (
	maxResources = 64
	maxTextBytes = 512
)

var suffixes = map[string]factor{
	"": {}, "m": {tens: -3},
	"k": {tens: 3}, "M": {tens: 6}, "G": {tens: 9}, "T": {tens: 12}, "P": {tens: 15},
	"Ki": {twos: 10}, "Mi": {twos: 20}, "Gi": {twos: 30}, "Ti": {twos: 40}, "Pi": {twos: 50},
}

// Parse reads a list such as "cpu=2,memory=4Gi", by the rules of FromMap. An empty list is no resources.
func Parse(list string) (Resources, error) {
	var b builder
	if strings.TrimSpace(list) == "" {
		return Resources{}, nil
	}
	for pair := range strings.SplitSeq(list, ",") {
		name, amount, ok := strings.Cut(pair, "=")
		if !ok {
			return Resources{}, fmt.Errorf("%q is not NAME=AMOUNT, as in cpu=2,memory=4Gi", pair)
		}
		if err := b.add(strings.TrimSpace(name), strings.TrimSpace(amount)); err != nil {
			return Resources{}, err
		}
	}
	return b.finish()
}

// FromMap converts schedulers' names and amounts with an optional suffix (m k M G T P Ki Mi Gi Ti Pi).
// Amounts finer than a held unit round to the nearest, halves up. It refuses negative amounts, amounts over 2^63-1
// held units, more than 64 names, and two names for one resource, except that on-heap and off-heap memory add up.
func FromMap(amounts map[string]string) (Resources, error) {
	var b builder
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if err := b.add(name, amounts[name]); err != nil {
			return Resources{}, err
		}
	}
	return b.finish()
}

type builder struct{ given []givenAmount }

type givenAmount struct {
	alias
	spelling string
	units    int64
}

func (b *builder) add(name, amount string) error {
	switch {
	case name == "":
		return errors.New("a resource name is empty")
	case len(name) > maxTextBytes || len(amount) > maxTextBytes:
		return fmt.Errorf("%.40s: a resource name or amount is over the limit of %d bytes", name, maxTextBytes)
	case strings.ContainsRune(name, 0):
		return fmt.Errorf("%q contains a NUL", name)
	case !utf8.ValidString(name):
		return fmt.Errorf("%q is not valid UTF-8", name)
	case len(b.given) == maxResources:
		return fmt.Errorf("more than %d resources", maxResources)
	}
	target := resolve(name)
	for _, other := range b.given {
		if other.name == target.name && (other.part == target.part || other.part == whole || target.part == whole) {
			return fmt.Errorf("%s and %s both give %s; keep one", other.spelling, name, target.name)
		}
	}
	units, err := parseUnits(amount, target)
	if err != nil {
		return fmt.Errorf("%s: %q %w", name, amount, err)
	}
	b.given = append(b.given, givenAmount{target, name, units})
	return nil
}

func parseUnits(amount string, target alias) (int64, error) {
	number := strings.TrimRightFunc(amount, func(r rune) bool { return (r < '0' || r > '9') && r != '.' })
	if number == "" {
		return 0, decimal.ErrSyntax
	}
	suffix, ok := suffixes[amount[len(number):]]
	if !ok {
		return 0, errors.New("has an unknown suffix; use one of m k M G T P Ki Mi Gi Ti Pi")
	}
	units, err := decimal.Scale(number, suffix.tens+target.unit.tens+places(target.name), suffix.twos+target.unit.twos)
	if errors.Is(err, decimal.ErrTooLarge) {
		return 0, errOverLimit
	}
	return units, err
}

var errOverLimit = errors.New("is over the limit of 2^63-1 bytes or thousandths")

func (b *builder) finish() (Resources, error) {
	slices.SortFunc(b.given, func(x, y givenAmount) int { return strings.Compare(x.name, y.name) })
	entries := make([]entry, 0, len(b.given))
	for _, given := range b.given {
		last := len(entries) - 1
		switch {
		case given.units == 0:
		case last >= 0 && entries[last].name == given.name:
			entries[last].amount = entries[last].amount.Plus(Units(given.units))
			if _, exact := entries[last].amount.Int64(); !exact {
				return Resources{}, fmt.Errorf("on-heap plus off-heap memory %w", errOverLimit)
			}
		default:
			entries = append(entries, entry{given.name, Units(given.units)})
		}
	}
	return Resources{entries}, nil
}

// places is how many decimal places a resource's held unit has.
func places(name string) int {
	if InBytes(name) {
		return 0
	}
	return 3
}

func (e entry) decimal() string { return decimal.Shift(e.amount.String(), places(e.name)) }
