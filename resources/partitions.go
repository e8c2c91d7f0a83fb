package resources

import (
	"errors"
	"fmt"
	"strings"
)

// Partition is a node label with its total capacity.
type Partition struct {
	Label     string // "" is the default one
	Capacity  Resources
	Exclusive bool
}

// ParsePartitions reads YARN's compact form, such as "=100:10,true;red=200:20,false", and keeps its order.
// Each partition is LABEL=MIB[:CORES[:GPUS]],EXCLUSIVE in whole numbers; memory alone implies one core.
// It trims spaces, and refuses an empty list, a repeated label, and an EXCLUSIVE other than true or false.
func ParsePartitions(list string) ([]Partition, error) {
	var partitions []Partition
	seen := map[string]bool{}
	for text := range strings.SplitSeq(strings.TrimRight(list, "; \t\r\n"), ";") {
		partition, err := parsePartition(text)
		if err == nil && seen[partition.Label] {
			err = fmt.Errorf("the label %q is repeated", partition.Label)
		}
		if err != nil {
			return nil, fmt.Errorf("partition %.80q: %w", text, err)
		}
		seen[partition.Label] = true
		partitions = append(partitions, partition)
	}
	return partitions, nil
}

func parsePartition(text string) (Partition, error) {
	name, rest, _ := strings.Cut(text, "=")
	amounts, exclusive, ok := strings.Cut(rest, ",")
	if !ok {
		return Partition{}, errors.New("must be LABEL=MIB:CORES,EXCLUSIVE, as in red=200:20,false")
	}
	exclusive = strings.ToLower(strings.TrimSpace(exclusive))
	if exclusive != "true" && exclusive != "false" {
		return Partition{}, errors.New("must end in true or false, to say whether it is exclusive")
	}
	capacity, err := parseCapacity(strings.Split(amounts, ":"))
	return Partition{strings.TrimSpace(name), capacity, exclusive == "true"}, err
}

func parseCapacity(amounts []string) (Resources, error) {
	names := []string{"memory-mb", "vcores", GPU}
	if len(amounts) > len(names) {
		return Resources{}, fmt.Errorf("has %d amounts; the most is MIB:CORES:GPUS", len(amounts))
	}
	var b builder
	for i, amount := range amounts {
		if amount = strings.TrimSpace(amount); amount == "" || strings.Trim(amount, "0123456789") != "" {
			return Resources{}, fmt.Errorf("%s: %.40q is not a whole number of zero or more", names[i], amount)
		}
		if err := b.add(names[i], amount); err != nil {
			return Resources{}, err
		}
	}
	capacity, err := b.finish()
	if len(amounts) == 1 && !capacity.IsZero() {
		capacity = capacity.With(CPU, Units(1000))
	}
	return capacity, err
}
