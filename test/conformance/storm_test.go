//go:build conformance

package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

func testStorm(t *testing.T, java *driver) {
	t.Helper()
	names := []string{"memory.mb", "cpu.pcore.percent", "gpu.count", "net"}
	for operation, check := range map[string]func(*trial){
		"names": stormNames, "add": stormAdd, "remove": stormRemove, "removeWorker": stormRemoveWorker, "couldHold": stormCouldHold,
		"averagePercentUsed": stormPercentUsed("averagePercentUsed", resources.Resources.AveragePercentUsed),
		"minPercentUsed":     stormPercentUsed("minPercentUsed", resources.Resources.MinPercentUsed),
	} {
		runCases(t, java, names, operation, check)
	}
}

// stormNames checks that what Storm renames keeps its meaning for us, and that we refuse what Storm refuses.
func stormNames(c *trial) {
	cpu := []string{"cpu.pcore.percent", "topology.component.cpu.pcore.percent", "supervisor.cpu.capacity"}
	memory := [][]string{
		{"memory.mb", "supervisor.memory.capacity.mb"},
		{"onheap.memory.mb", "topology.component.resources.onheap.memory.mb",
			"offheap.memory.mb", "topology.component.resources.offheap.memory.mb"},
	}[c.IntN(2)]
	var pairs []string
	for _, name := range slices.Concat(cpu, memory, []string{"gpu.count", "net", "Memory.mb"}) {
		if c.IntN(3) == 0 {
			pairs = append(pairs, fmt.Sprintf("%s=%d", name, c.IntN(1<<16)))
		}
	}
	list := strings.Join(pairs, ",")
	ours, err := resources.Parse(list)
	if c.ask("storm", "names", list).answer == "throws IllegalStateException" {
		c.require(err != nil, ours.String())
		return
	}
	c.require(err == nil, fmt.Sprint(err))
	c.wantResources(ours)
}

func stormAdd(c *trial) {
	a, b := c.some(), c.some()
	c.ask("storm", "add", a.text, b.text).wantResources(a.Add(b.Resources))
}

// wantWentNegative checks the first word of a removal's answer, and leaves the rest.
func (c *trial) wantWentNegative(ours bool) {
	rest, agree := strings.CutPrefix(c.answer, strconv.FormatBool(ours)+" ")
	c.require(agree, strconv.FormatBool(ours))
	c.answer = rest
}

func stormRemove(c *trial) {
	offer, request := c.some(), c.upTo(1<<20)
	left, shortfall := offer.Remove(request.Resources)
	c.ask("storm", "remove", offer.text, request.text).wantWentNegative(!shortfall.IsZero())
	c.wantResources(left)
}

func stormRemoveWorker(c *trial) {
	held, onHeap, offHeap := c.upTo(1<<10), c.Int64N(1<<c.IntN(11)), c.Int64N(1<<c.IntN(11))
	offer := c.valueOf(func(string) int { return c.IntN(1 << c.IntN(30)) })
	left, wentNegative := offer.RemoveWorker(resources.Worker{
		OnHeap: resources.Units(onHeap << 20), OffHeap: resources.Units(offHeap << 20), Resources: held.Resources,
	})
	c.ask("storm", "removeWorker", offer.text, strconv.FormatInt(onHeap, 10), strconv.FormatInt(offHeap, 10), held.text)
	c.wantWentNegative(wentNegative)
	c.excused = c.clampAnswer()
	c.wantResources(left)
}

func stormCouldHold(c *trial) {
	offer, request := c.some(), c.upTo(1<<10)
	c.ask("storm", "couldHold", offer.text, request.text).wantBool(offer.CouldHold(request.Resources))
}

// stormPercentUsed never uses more than the total, since Storm throws then.
func stormPercentUsed(operation string, ours func(total, used resources.Resources) float64) func(*trial) {
	return func(c *trial) {
		limit, totals := 1<<c.IntN(24), map[string]int{}
		total := c.valueOf(func(name string) int {
			totals[name] = c.IntN(limit)
			return totals[name]
		})
		used := c.valueOf(func(name string) int { return c.IntN(totals[name] + 1) })
		c.ask("storm", operation, total.text, used.text).wantFloat(ours(total.Resources, used.Resources))
	}
}
