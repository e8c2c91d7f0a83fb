// Package report is the vocabulary that reports, storage, the server and its clients share: parameters, amounts,
// and the rows that more than one of them uses. Every JSON name here is a promise to users.
package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// Amounts maps resources to exact decimals: cores, bytes and devices, or their seconds. Zeros are left out.
type Amounts map[string]json.Number

// MarshalJSON writes a nil map as an empty one, since answers have no nulls.
// A large report is mostly these, so it spares them reflection.
func (a Amounts) MarshalJSON() (text []byte, err error) {
	names := slices.AppendSeq(make([]string, 0, 4), maps.Keys(a))
	slices.Sort(names)
	text = append(make([]byte, 0, 2+32*len(a)), '{')
	for i, name := range names {
		if i > 0 {
			text = append(text, ',')
		}
		if text, err = jsontext.AppendQuote(text, name); err != nil {
			return nil, err
		}
		text = append(append(text, ':'), a[name]...)
	}
	return append(text, '}'), nil
}

// Rat returns one amount, zero if it is absent.
func (a Amounts) Rat(resource string) *big.Rat {
	if value, ok := new(big.Rat).SetString(string(a[resource])); ok {
		return value
	}
	return new(big.Rat)
}

// Resources converts amounts that are not seconds and not negative.
func (a Amounts) Resources() (resources.Resources, error) {
	all := make(map[string]resources.Amount, len(a))
	for name := range a {
		units := a.Rat(name)
		units.Mul(units, new(big.Rat).SetInt(decimal.Power(Places(name))))
		amount, ok := resources.AmountOf(units.Num())
		if !ok || !units.IsInt() {
			return resources.Resources{}, fmt.Errorf("%s: %s is not an amount that can be held", name, a[name])
		}
		all[name] = amount
	}
	return resources.Collect(maps.All(all)), nil
}

// AmountsOf converts held resources.
func AmountsOf(held resources.Resources) Amounts {
	amounts := Amounts{}
	for name, amount := range held.All() {
		amounts[name] = json.Number(decimal.Shift(amount.String(), Places(name)))
	}
	return amounts
}

// Places is how many decimal places a resource's held unit has.
func Places(resource string) int {
	if resources.InBytes(resource) {
		return 0
	}
	return 3
}

// Fractions maps resources to ratios, where 1 is the whole. A resource whose ratio is unknown is left out.
type Fractions map[string]float64

// Tags maps tag names to values.
type Tags map[string]string

// MarshalJSON writes a nil map as an empty one, since answers have no nulls.
func (t Tags) MarshalJSON() ([]byte, error) {
	if t == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]string(t))
}

// String lists the tags as NAME=VALUE, in order.
func (t Tags) String() string { return strings.Join(t.pairs(), ",") }

func (t Tags) pairs() []string {
	return Map(slices.Sorted(maps.Keys(t)), func(name string) string { return name + "=" + t[name] })
}

func (t *Tags) add(filter string) error {
	name, value, _ := strings.Cut(filter, "=")
	if earlier, repeated := (*t)[name]; name == "" || value == "" {
		return fmt.Errorf("%q is not NAME=VALUE; for containers that lack a tag, use without", filter)
	} else if repeated && earlier != value {
		return fmt.Errorf("%q is given two values, and no container has both", name)
	} else if *t == nil {
		*t = Tags{}
	}
	(*t)[name] = value
	return nil
}
