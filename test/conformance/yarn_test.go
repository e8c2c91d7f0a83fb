//go:build conformance

package conformance

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

const (
	yarnMemory = "memory-mb"
	yarnCPU    = "vcores"
	yarnGPU    = "yarn.io/gpu"
	yarnFPGA   = "yarn.io/fpga"
)

func testYARN(t *testing.T, java *driver, names []string) {
	t.Helper()
	everyType := parse(t, strings.Join(names, "=1,")+"=1")
	for _, y := range []yarn{{resources.MemoryCalculator(), "memory"}, {resources.DominantCalculator(everyType), "dominant"}} {
		for operation, check := range map[string]func(*trial){
			"compare": y.compare, "divide": y.divide, "ratio": y.ratio, "availableContainers": y.availableContainers,
			"isInvalidDivisor": y.isInvalidDivisor, "isAnyMajorResourceZero": y.isAnyMajorResourceZero, "fitsIn": y.fitsIn,
			"roundDown": y.roundDown, "roundUp": y.roundUp, "normalize": y.normalize,
			"multiplyDown":            y.multiply("multiplyDown", y.MultiplyAndNormalizeDown),
			"multiplyUp":              y.multiply("multiplyUp", y.MultiplyAndNormalizeUp),
			"multiplyDown by decimal": y.multiplyByDecimal("multiplyDown", y.MultiplyAndNormalizeDown),
			"multiplyUp by decimal":   y.multiplyByDecimal("multiplyUp", y.MultiplyAndNormalizeUp),
		} {
			runCases(t, java, names, y.family+" "+operation, check)
		}
	}
	runCases(t, java, names, "add", func(c *trial) {
		a, b := c.some(), c.some()
		c.ask("yarn", "add", a.text, b.text).wantResources(a.Add(b.Resources))
	})
	runCases(t, java, names, "subtract", func(c *trial) {
		a, b := c.some(), c.some()
		left, shortfall := a.Remove(b.Resources)
		c.ask("yarn", "subtract", a.text, b.text).clampAnswer()
		c.wantResources(left)
		c.ask("yarn", "subtract", b.text, a.text).clampAnswer()
		c.wantResources(shortfall)
	})
	runCases(t, java, names, "multiply", func(c *trial) {
		r, factor := c.some(), big.NewRat(c.Int64N(4096), 1024)
		whole := resources.DominantCalculator(everyType).RoundDown(r.Multiply(factor), everyType)
		c.ask("yarn", "multiply", r.text, factor.FloatString(10)).wantResources(whole)
	})
}

// yarn holds the checks of one calculator.
type yarn struct {
	resources.Calculator
	family string
}

func (y yarn) compare(c *trial) {
	cluster, a, b, singleType := c.some(), c.some(), c.some(), c.IntN(2) == 0
	c.ask(y.family, "compare", cluster.text, a.text, b.text, strconv.FormatBool(singleType)).
		wantText(strconv.Itoa(y.Compare(cluster.Resources, a.Resources, b.Resources, singleType)))
}

func (y yarn) divide(c *trial) {
	cluster, a, b := c.some(), c.some(), c.some()
	if c.ask(y.family, "divide", cluster.text, a.text, b.text).excuse("NaN", "Infinity") {
		c.answer = "0"
	}
	c.wantFloat(y.Divide(cluster.Resources, a.Resources, b.Resources))
}

func (y yarn) ratio(c *trial) {
	a, b := c.some(), c.upTo(1<<30)
	ours := y.Ratio(a.Resources, b.Resources)
	if c.ask(y.family, "ratio", a.text, b.text).excuse("Infinity") {
		// We leave out the resources with a zero divisor, so upstream must agree once they are gone.
		var kept []string
		for i, pair := range strings.Split(a.text, ",") {
			if !b.Get(resources.CanonicalName(c.names[i])).IsZero() {
				kept = append(kept, pair)
			}
		}
		c.ask(y.family, "ratio", strings.Join(kept, ","), b.text)
	}
	c.wantFloat(ours)
}

func (y yarn) availableContainers(c *trial) {
	available, request := c.some(), c.upTo(1<<10)
	if c.ask(y.family, "availableContainers", available.text, request.text).excuse(divisionByZero, "2147483647") {
		c.answer = strconv.FormatInt(math.MaxInt64, 10)
	}
	c.wantText(strconv.FormatInt(y.AvailableContainers(available.Resources, request.Resources), 10))
}

func (y yarn) isInvalidDivisor(c *trial) {
	r := c.some()
	c.ask(y.family, "isInvalidDivisor", r.text).wantBool(y.IsInvalidDivisor(r.Resources))
}

func (y yarn) isAnyMajorResourceZero(c *trial) {
	r := c.some()
	c.ask(y.family, "isAnyMajorResourceZero", r.text).wantBool(y.IsAnyMajorResourceZero(r.Resources))
}

func (y yarn) fitsIn(c *trial) {
	request, available := c.some(), c.some()
	c.ask(y.family, "fitsIn", request.text, available.text).wantBool(y.FitsIn(request.Resources, available.Resources))
}

// want compares a calculator's result, apart from the one core that YARN's memory calculator adds to it.
func (y yarn) want(c *trial, ours resources.Resources) {
	if y.family == "memory" {
		c.answer = strings.TrimSuffix(c.answer, ","+yarnCPU+"=1")
	}
	c.wantResources(ours)
}

// wantRounded takes a zero step under the memory calculator, where YARN throws or gives zero, as a step of 1 MiB.
func (y yarn) wantRounded(c *trial, operation string, round func(r, step resources.Resources) resources.Resources) {
	r, step := c.some(), c.upTo(1<<11)
	if y.family == "memory" && step.Get(resources.Memory).IsZero() {
		step.text, c.excused = yarnMemory+"=1", true
	}
	y.want(c.ask(y.family, operation, r.text, step.text), round(r.Resources, step.Resources))
}

func (y yarn) roundDown(c *trial) { y.wantRounded(c, "roundDown", y.RoundDown) }

func (y yarn) roundUp(c *trial) { y.wantRounded(c, "roundUp", y.RoundUp) }

func (y yarn) normalize(c *trial) {
	r, minimum, maximum, step := c.upTo(1<<14), c.upTo(1<<11), c.upTo(1<<16), c.upTo(1<<11)
	if y.family == "memory" && minimum.Add(step.Resources).Get(resources.Memory).IsZero() {
		step.text, c.excused = yarnMemory+"=1", true
	}
	y.want(c.ask(y.family, "normalize", r.text, minimum.text, maximum.text, step.text),
		y.Normalize(r.Resources, minimum.Resources, maximum.Resources, step.Resources))
}

type multiplication func(r resources.Resources, factor *big.Rat, step resources.Resources) resources.Resources

func (c *trial) step() value {
	return c.valueOf(func(string) int { return []int{1, 1, 2, 3, 7, 128, 1000, 1024}[c.IntN(8)] })
}

// multiply uses products that float32 holds exactly, so the results must be equal.
func (y yarn) multiply(operation string, ours multiplication) func(*trial) {
	return func(c *trial) {
		r, factor, step := c.upTo(1<<17), big.NewRat(c.Int64N(128), 64), c.step()
		y.want(c.ask(y.family, operation, r.text, factor.FloatString(6), step.text), ours(r.Resources, factor, step.Resources))
	}
}

// multiplyByDecimal uses factors that floats do not hold. Where the results differ, upstream's must be what we give
// for a factor that is off by no more than float32's precision.
func (y yarn) multiplyByDecimal(operation string, ours multiplication) func(*trial) {
	return func(c *trial) {
		r, factor, step := c.upTo(1<<20), big.NewRat(c.Int64N(1001), 1000), c.step()
		theirs := parse(c.T, c.ask(y.family, operation, r.text, factor.FloatString(3), step.text).answer)
		if y.family == "memory" {
			theirs = theirs.With(resources.CPU, resources.Amount{})
		}
		offBy := func(ulps int64) resources.Resources {
			return ours(r.Resources, new(big.Rat).Mul(factor, big.NewRat(1<<23+ulps, 1<<23)), step.Resources)
		}
		c.excused = !theirs.Equal(offBy(0))
		c.require(theirs.CouldHold(offBy(-1)) && offBy(1).CouldHold(theirs), offBy(0).String())
	}
}

func testPartitions(t *testing.T, java *driver) {
	t.Helper()
	runCases(t, java, nil, "parse", func(c *trial) {
		text := c.partitions()
		ours, err := resources.ParsePartitions(text)
		theirs := strings.Split(c.ask("yarn", "partitions", text).answer, ";")
		c.require(err == nil && len(ours) == len(theirs), fmt.Sprint(ours, err))
		for i, partition := range ours {
			fields := strings.Split(theirs[i], "|")
			c.require(len(fields) == 3 && fields[0] == partition.Label && parse(c.T, fields[1]).Equal(partition.Capacity) &&
				fields[2] == strconv.FormatBool(partition.Exclusive), fmt.Sprint(ours))
		}
	})
}

func (c *trial) partitions() string {
	labels := []string{"", "red", "Red", "default", "gpu-a_1"}
	var partitions []string
	for _, i := range c.Perm(len(labels))[c.IntN(len(labels)):] {
		amounts := make([]string, 1+c.IntN(3))
		for j := range amounts {
			amounts[j] = strconv.Itoa(c.IntN([]int{3, math.MaxInt32}[c.IntN(2)]))
		}
		exclusive := []string{"true", "false", "TRUE", "False"}[c.IntN(4)]
		partitions = append(partitions, labels[i]+"="+strings.Join(amounts, ":")+","+exclusive)
	}
	return strings.Join(partitions, ";") + strings.Repeat(";", c.IntN(2))
}
