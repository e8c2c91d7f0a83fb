package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

var (
	wordsOf    = regexp.MustCompile(`(?:[KMGT]i?B|[A-Z]?[a-z]+|[A-Z]+)`)
	looseUnit  = regexp.MustCompile(`^[KMGTP]B$`)
	numeric    = regexp.MustCompile(`^\+?[\d.,' ]+([eE][+-]?\d+)?$`)
	dottedDate = regexp.MustCompile(`^\d+\.\d\d?\.\d+$`)
	rounded    = regexp.MustCompile(`^0*\d(\.\d{0,5})?[eE]`)
)

// Less memory than this, with no unit, is taken to be in some unit other than bytes.
var leastMemory = map[string]int64{Nodes: 128 << 20, Containers: 4 << 20}

// splitUnit parts "16 GiB" into its number and its unit.
func splitUnit(cell string) (number, unit string) {
	number = strings.TrimRightFunc(cell, func(r rune) bool { return (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') })
	if !strings.ContainsFunc(number, unicode.IsDigit) {
		return cell, ""
	}
	return strings.TrimSpace(number), cell[len(number):]
}

// size reads every resource of a row. An empty cell is zero.
func (r *reader) size(line int, cells []string) (resources.Resources, error) {
	var size resources.Resources
	for _, b := range r.bindings {
		if !isResource(b.field) {
			continue
		}
		if slices.ContainsFunc(b.indexes, func(index int) bool { return cells[index] == "" }) {
			r.writer.Remark(line, "an empty "+b.field+" counts as zero")
			continue
		}
		amount, err := r.amount(b, cells)
		if err != nil {
			return size, fmt.Errorf("%s: %w", strings.Join(b.columns, "*"), err)
		}
		size = size.Add(amount)
	}
	return size, nil
}

func (r *reader) amount(b binding, cells []string) (none resources.Resources, err error) {
	var product, stated string
	for _, index := range b.indexes {
		number, unit := splitUnit(cells[index])
		if number, err = r.numbers.Parse(number); err != nil {
			return none, err
		}
		if unit != "" && stated != "" {
			return none, fmt.Errorf("%s times %s is not a unit", stated, unit)
		}
		product, stated = multiply(product, number), cmp.Or(unit, stated)
	}
	unit, err := chooseUnit(b, stated)
	if err != nil {
		return none, err
	}
	amount, err := resources.FromMap(map[string]string{b.field: product + strings.TrimSuffix(unit, plainUnit)})
	if unit != "" || !resources.InBytes(b.field) || err != nil || strings.Trim(product, "0.") == "" {
		return amount, err
	}
	held, fits := amount.Get(b.field).Int64()
	if !fits {
		held = math.MaxInt64
	}
	if b.field == resources.Memory && held < leastMemory[r.kind] {
		return none, text.Unsettled("%s has no unit and is too little to be bytes; %s", cells[b.indexes[0]], askForUnit(b))
	}
	r.noteBare(b.field, max(held, 1))
	return amount, nil
}

func askForUnit(b binding) string {
	return fmt.Sprintf("give one, as in --map %s=%s:Mi, or :Ki or :Gi, or :%s for bytes", b.field, strings.Join(b.columns, "*"), plainUnit)
}

func multiply(a, b string) string {
	if a == "" {
		return b
	}
	x, _ := new(big.Rat).SetString(a) // Both come from Numbers.Parse.
	y, _ := new(big.Rat).SetString(b)
	places, _ := x.Mul(x, y).FloatPrec()
	return x.FloatString(places)
}

// chooseUnit reconciles a cell's own unit with its column's. GB is 2^30 bytes to some and 10^9 to others.
func chooseUnit(b binding, stated string) (string, error) {
	unit := stated
	if known, ok := headerUnits[strings.ToLower(stated)]; ok && len(stated) > 1 {
		unit = known
	}
	if unit = cmp.Or(unit, b.unit); looseUnit.MatchString(unit) && strings.EqualFold(unit[:1], (b.suffix + " ")[:1]) {
		unit = b.suffix
	}
	held := resources.CanonicalName(b.field)
	switch column := strings.Join(b.columns, "*"); {
	case stated != "" && held != b.field && resources.InBytes(held):
		return "", fmt.Errorf("%s is already in MiB, so its cells cannot have the unit %s", b.field, stated)
	case looseUnit.MatchString(unit):
		return "", text.Unsettled("%s may count in 1024s or in 1000s; give --map %s=%s:%si or :%s",
			unit, b.field, column, unit[:1], strings.Replace(unit[:1], "K", "k", 1))
	case unit != "" && !slices.Contains(suffixes, unit):
		return "", fmt.Errorf("%.20q is not a unit; use one of %s", unit, strings.Join(suffixes, " "))
	case unit == "m" && resources.InBytes(held):
		return "", errors.New("the unit m is a thousandth of a byte; write Mi or M")
	case b.suffix != "" && unit != b.suffix:
		return "", fmt.Errorf("the cell is in %s, but --map says %s", stated, b.suffix)
	}
	return unit, nil
}

func isMissing(cell string) bool {
	return slices.ContainsFunc([]string{"", "-", "n/a", "na", "nan", "nat", "null", "none", "unknown", `\N`}, func(word string) bool {
		return strings.EqualFold(cell, word)
	})
}

// parseTime reads a date, seconds after the origin, or with no origin a Unix time in seconds or milliseconds.
func (r *reader) parseTime(field, cell string) (dates.Reading, error) {
	if isMissing(cell) {
		return dates.Reading{}, nil
	}
	if !numeric.MatchString(cell) || dottedDate.MatchString(cell) {
		return r.dates.Parse(cell)
	}
	number, err := r.numbers.Parse(cell)
	if err != nil {
		return dates.Reading{}, err
	}
	const year1990, year2200 = 631_152_000_000, 7_258_118_400_000
	switch milliseconds, err := decimal.Scale(number, 3, 0); {
	case err != nil || milliseconds >= year2200*1000 || (milliseconds >= year2200 && !r.origin.IsZero()):
		return dates.Reading{}, fmt.Errorf("%s is too large for a time in seconds", cell)
	case !r.origin.IsZero():
		r.noteBare(field, milliseconds)
		return dates.Exactly(r.origin.Add(time.Duration(milliseconds) * time.Millisecond)), nil
	case rounded.MatchString(number):
		return dates.Reading{}, fmt.Errorf("%s has been rounded, as a spreadsheet does to long numbers", cell)
	case milliseconds >= year1990*1000:
		return dates.Exactly(time.UnixMilli(milliseconds / 1000)), nil
	case milliseconds >= year1990:
		return dates.Exactly(time.UnixMilli(milliseconds)), nil
	}
	return dates.Reading{}, text.Unsettled("%s is too small for a Unix time; if it counts seconds, say from when with --origin, "+
		"and if it is a spreadsheet's day number, save the column as dates", cell)
}
