package resources

import (
	"slices"
	"strings"
)

// The canonical names of the resources that every scheduler has.
const (
	CPU    = "cpu"
	Memory = "memory"
	GPU    = "gpu"
)

// ByteNames lists the resources that are held in whole bytes, as patterns in which a last * is any text.
// All others are held in thousandths.
func ByteNames() []string { return []string{Memory, "storage", "ephemeral-storage", "hugepages-*"} }

// InBytes reports whether a resource is among ByteNames.
func InBytes(name string) bool {
	return slices.ContainsFunc(ByteNames(), func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || (open && strings.HasPrefix(name, prefix))
	})
}

// factor is 10^tens × 2^twos.
type factor struct {
	tens int
	twos uint
}

var (
	percent  = factor{tens: -2}
	mebibyte = factor{twos: 20}
)

// heapPart tells apart the two names for memory that may share a map.
type heapPart uint8

const (
	whole heapPart = iota
	onHeap
	offHeap
)

type alias struct {
	name string
	unit factor
	part heapPart
}

var aliases = map[string]alias{
	"vcores":                               {name: CPU},
	"cpu.pcore.percent":                    {name: CPU, unit: percent},
	"topology.component.cpu.pcore.percent": {name: CPU, unit: percent},
	"supervisor.cpu.capacity":              {name: CPU, unit: percent},

	"memory-mb":                     {name: Memory, unit: mebibyte},
	"memory.mb":                     {name: Memory, unit: mebibyte},
	"supervisor.memory.capacity.mb": {name: Memory, unit: mebibyte},
	"onheap.memory.mb":              {Memory, mebibyte, onHeap},
	"offheap.memory.mb":             {Memory, mebibyte, offHeap},

	"topology.component.resources.onheap.memory.mb":  {Memory, mebibyte, onHeap},
	"topology.component.resources.offheap.memory.mb": {Memory, mebibyte, offHeap},

	"yarn.io/gpu":    {name: GPU},
	"nvidia.com/gpu": {name: GPU},
	"gres/gpu":       {name: GPU},
	"gpu.count":      {name: GPU},
}

func resolve(name string) alias {
	if known, ok := aliases[name]; ok {
		return known
	}
	return alias{name: name}
}

// CanonicalName returns the name under which a scheduler's resource is held: cpu for vcores, and so on.
func CanonicalName(name string) string { return resolve(name).name }
