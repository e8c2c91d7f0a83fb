package sacct

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/resources"
)

// notAllocations are the TRES that count nodes, or measure what a job consumed.
var notAllocations = []string{"node", "energy", "vmem", "pages", "fs/disk", "fs/lustre", "ic/ofed", "gres/gpumem", "gres/gpuutil"}

// gpuPluginID is the number that AllocGRES may have in place of "gpu": its letters as bytes, the lowest first.
const gpuPluginID = "7696487"

var gresDetails = regexp.MustCompile(`\([^)]*\)`)

// allotment is what a list of trackable resources adds up to.
type allotment struct {
	resources.Resources
	gpuType string // several are joined by commas
	nodes   int    // 0 if not listed
}

// parseTRES reads a list such as "billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=62.50G,node=1".
func parseTRES(list string) (allotment, error) {
	var t tally
	for item := range strings.SplitSeq(list, ",") {
		name, count, ok := strings.Cut(strings.TrimSpace(item), "=")
		if !ok && list != "" {
			return allotment{}, fmt.Errorf("%.60q is not a list such as cpu=2,mem=4G", list)
		}
		if err := t.add(name, count); err != nil {
			return allotment{}, err
		}
	}
	return t.finish(), nil
}

// tally adds up resources, each of which may be listed as a whole, by type, or both.
type tally struct {
	whole, byType resources.Resources
	gpuTypes      []string
	nodes         int
}

func (t *tally) add(name, count string) error {
	name, kind, typed := strings.Cut(name, ":")
	name = strings.ToLower(name)
	if name == "node" {
		t.nodes, _ = strconv.Atoi(count) // One that was rounded to 1K is not known.
	}
	if name == "" || count == "NONE" || slices.Contains(notAllocations, name) {
		return nil
	}
	// Slurm's suffixes are powers of 1024, and a size with none is in MiB.
	switch number := strings.TrimRight(count, "KMGTP"); {
	case len(count) == len(number)+1:
		count += "i"
	case name == "mem" || strings.HasPrefix(name, "bb/"):
		count += "Mi"
	}
	if name == "mem" {
		name = resources.Memory
	}
	amount, err := resources.FromMap(map[string]string{name: count})
	if err != nil {
		return err
	}
	for held, units := range amount.Add(t.whole).Add(t.byType).All() {
		if _, exact := units.Int64(); !exact {
			return fmt.Errorf("%s adds up to too much", held)
		}
	}
	if !typed {
		t.whole = t.whole.Add(amount)
		return nil
	}
	t.byType = t.byType.Add(amount)
	if !amount.Get(resources.GPU).IsZero() {
		t.gpuTypes = append(t.gpuTypes, kind)
	}
	return nil
}

// addGRES reads a list such as "gpu:a100:4(S:0-1),gpu:2,shard:32". Its items are separate devices, typed or not.
func (t *tally) addGRES(list string) error {
	for item := range strings.SplitSeq(gresDetails.ReplaceAllString(list, ""), ",") {
		parts := strings.Split(item, ":")
		if item == "" || slices.Contains(parts, "no_consume") {
			continue
		}
		name, count := parts[0], parts[len(parts)-1]
		if len(parts) == 1 || strings.Contains(item, "(") || count == "" || !countShape.MatchString(count) {
			return fmt.Errorf("%.60q is not a whole list such as gpu:a100:4; is it cut short?", list)
		}
		if name == gpuPluginID {
			name = "gpu"
		}
		if err := t.add("gres/"+name, count); err != nil {
			return err
		}
		if name == "gpu" && len(parts) > 2 && count != "0" {
			t.gpuTypes = append(t.gpuTypes, parts[1])
		}
	}
	return nil
}

// include adds those of a list of generic resources that the allotment lacks. A cluster need not track them as TRES.
func (a *allotment) include(gres string) error {
	if gres == "" {
		return nil
	}
	var t tally
	err := t.addGRES(gres)
	listed := t.finish()
	a.Resources, a.gpuType = filledIn(a.Resources, listed.Resources), cmp.Or(a.gpuType, listed.gpuType)
	return err
}

func (t *tally) finish() allotment {
	slices.Sort(t.gpuTypes)
	return allotment{filledIn(t.whole, t.byType), strings.Join(slices.Compact(t.gpuTypes), ","), t.nodes}
}

// filledIn takes from another size the resources of which a size has none.
func filledIn(size, other resources.Resources) resources.Resources {
	for name, amount := range other.All() {
		if size.Get(name).IsZero() {
			size = size.With(name, amount)
		}
	}
	return size
}

// share returns one of so many parts, which differ by at most one held unit and add up to the total.
func share(total resources.Resources, index, parts int) resources.Resources {
	part := total
	for name, amount := range total.All() {
		if units, _ := amount.Int64(); parts > 1 {
			own := units / int64(parts)
			if int64(index) < units%int64(parts) {
				own++
			}
			part = part.With(name, resources.Units(own))
		}
	}
	return part
}
