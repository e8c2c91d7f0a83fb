package ledger

import (
	"iter"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/resources"
)

// allocation is what a node's containers hold together. Unlike a Resources, it changes in place, whatever the number of names.
type allocation struct {
	usual  usualAmounts
	others map[string]resources.Amount // with no zeros
}

// usualAmounts are kept beside the node, since a map's memory would have to be fetched for nearly every record.
type usualAmounts [len(usualNames)]resources.Amount

var usualNames = [...]string{resources.CPU, resources.Memory, resources.GPU}

func (a *allocation) get(name string) resources.Amount {
	if place := slices.Index(usualNames[:], name); place >= 0 {
		return a.usual[place]
	}
	return a.others[name]
}

// set reports whether the name is a usual one.
func (a *allocation) set(name string, amount resources.Amount) (usual bool) {
	switch place := slices.Index(usualNames[:], name); {
	case place >= 0:
		a.usual[place] = amount
		return true
	case amount.IsZero():
		delete(a.others, name)
	case a.others == nil:
		a.others = map[string]resources.Amount{name: amount}
	default:
		a.others[name] = amount
	}
	return false
}

func (a *allocation) all() iter.Seq2[string, resources.Amount] {
	return func(yield func(string, resources.Amount) bool) {
		for place, name := range usualNames {
			if !yield(name, a.usual[place]) {
				return
			}
		}
		maps.All(a.others)(yield)
	}
}
