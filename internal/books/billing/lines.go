package billing

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// The kinds of line.
const (
	Usage     = "usage"
	Preempted = "preempted"
	Unpriced  = "unpriced"
	Idle      = "idle"
	Charge    = "charge"
)

// Key tells a line from all others. The parts that do not apply to its kind are empty.
type Key struct {
	Month, Team, Kind, Cluster, Label, Resource string
	Price                                       json.Number
	Reason                                      string
}

func (k *Key) names() []string {
	return []string{k.Month, k.Team, k.Kind, k.Cluster, k.Label, k.Resource, k.Reason}
}

// Figures are a line's resource-seconds and its money. They are never changed in place.
type Figures struct{ Seconds, Amount *big.Rat }

// Lines are those of a bill or of statements, rounded as they are shown.
type Lines map[Key]Figures

// Add adds to a line, and drops it if nothing is left.
func (l Lines) Add(key Key, sum Figures) {
	if earlier, ok := l[key]; ok {
		sum = Figures{new(big.Rat).Add(sum.Seconds, earlier.Seconds), new(big.Rat).Add(sum.Amount, earlier.Amount)}
	}
	if l[key] = sum; sum.Seconds.Sign() == 0 && sum.Amount.Sign() == 0 {
		delete(l, key)
	}
}

// Less returns what must be billed on top of other lines to come to these.
func (l Lines) Less(other Lines) Lines {
	rest := maps.Clone(l)
	for key, figures := range other {
		rest.Add(key, Figures{new(big.Rat).Neg(figures.Seconds), new(big.Rat).Neg(figures.Amount)})
	}
	return rest
}

// Total is the sum of the amounts.
func (l Lines) Total() *big.Rat {
	total := new(big.Rat)
	for _, figures := range l {
		total.Add(total, figures.Amount)
	}
	return total
}

// Keys returns them in the order in which lines are shown.
func (l Lines) Keys() []Key {
	return slices.SortedFunc(maps.Keys(l), func(a, b Key) int {
		if order := slices.Compare(a.names(), b.names()); order != 0 {
			return order
		}
		return Exactly(a.Price).Cmp(Exactly(b.Price))
	})
}

// Exactly reads a valid number, and nothing as zero.
func Exactly(number json.Number) *big.Rat {
	whole, fraction, _ := strings.Cut(cmp.Or(string(number), "0"), ".")
	if digits, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil && len(fraction) <= 18 { // This way is several times as fast.
		return big.NewRat(digits, int64(math.Pow10(len(fraction))))
	}
	value, _ := new(big.Rat).SetString(string(number))
	return value
}

// Round rounds to so many places, with halves away from zero.
func Round(value *big.Rat, places int) *big.Rat {
	if value.IsInt() {
		return value
	}
	return new(big.Rat).SetFrac(decimal.Scaled(value, places), decimal.Power(places))
}

// secondsOf converts usage to the seconds of cores, bytes or devices.
func secondsOf(resource string, used *big.Int) *big.Rat {
	if resources.InBytes(resource) {
		return new(big.Rat).SetFrac(used, big.NewInt(1000))
	}
	return new(big.Rat).SetFrac(used, big.NewInt(1000*1000))
}

// Hours converts resource-seconds to the unit that has a price: an hour of a core, a GiB or a device.
func Hours(resource string, seconds *big.Rat) *big.Rat {
	if resources.InBytes(resource) {
		return new(big.Rat).Quo(seconds, big.NewRat(3600<<30, 1))
	}
	return new(big.Rat).Quo(seconds, big.NewRat(3600, 1))
}

func costOf(resource string, used *big.Int, price json.Number) *big.Rat {
	perHour, each := int64(3600*1000*1000), Exactly(price)
	if resources.InBytes(resource) {
		perHour = 3600 * 1000 << 30
	}
	return new(big.Rat).SetFrac(new(big.Int).Mul(used, each.Num()), new(big.Int).Mul(big.NewInt(perHour), each.Denom()))
}

// Used maps resources to usage.
type Used = map[string]*big.Int

// Each visits the parts of some allocated usage, of which some was preempted, by the kind of line that they are billed in.
func (p *Piece) Each(allocated, preempted Used, visit func(kind, resource string, price json.Number, used *big.Int)) {
	for resource, used := range allocated {
		prices, isPriced := p.Prices[resource]
		switch {
		case resource == "": // The number of containers.
		case !isPriced:
			visit(Unpriced, resource, "", used)
		case prices.Preempted == "" || preempted[resource] == nil:
			visit(Usage, resource, prices.Price, used)
		default:
			visit(Preempted, resource, prices.Preempted, preempted[resource])
			visit(Usage, resource, prices.Price, new(big.Int).Sub(used, preempted[resource]))
		}
	}
}

// Cost is what some usage costs, unrounded, and the part of it that has no rate.
type Cost struct {
	Money    big.Rat
	Unpriced Used
}

// Add prices more usage.
func (c *Cost) Add(piece *Piece, allocated, preempted Used) {
	piece.Each(allocated, preempted, func(kind, resource string, price json.Number, used *big.Int) {
		if kind == Unpriced {
			addTo(&c.Unpriced, resource, used)
		} else {
			c.Money.Add(&c.Money, costOf(resource, used, price))
		}
	})
}

// Include adds another cost, which may be nil.
func (c *Cost) Include(other *Cost) {
	if other != nil {
		c.Money.Add(&c.Money, &other.Money)
		for resource, used := range other.Unpriced {
			addTo(&c.Unpriced, resource, used)
		}
	}
}

func addTo[K comparable](sums *map[K]*big.Int, key K, amount *big.Int) {
	if *sums == nil {
		*sums = map[K]*big.Int{}
	}
	if (*sums)[key] == nil {
		(*sums)[key] = new(big.Int)
	}
	(*sums)[key].Add((*sums)[key], amount)
}
