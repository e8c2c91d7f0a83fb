//go:build conformance

package conformance

import (
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

const divisionByZero = "throws ArithmeticException"

// difference pins both sides of a place where we depart from upstream on purpose.
type difference struct {
	name     string // its row in docs/arithmetic.md
	question string // the words are between spaces
	upstream string
	got      string
	want     string
}

func testDifferences(t *testing.T, java *driver) {
	t.Helper()
	page, err := os.ReadFile("../../docs/arithmetic.md")
	if err != nil {
		t.Fatal(err)
	}
	r := func(list string) resources.Resources { return parse(t, list) }
	all := append(append(calculatorDifferences(r), stormDifferences(r)...), partitionDifferences()...)
	for _, d := range all {
		t.Run(d.name, func(t *testing.T) {
			if got := java.ask(t, strings.Split(d.question, " ")...); got != d.upstream {
				t.Errorf("%s: upstream gives %q, not %q", d.question, got, d.upstream)
			}
			if d.got != d.want {
				t.Errorf("%s: we give %q, not %q", d.question, d.got, d.want)
			}
			if !strings.Contains(string(page), "\n| "+d.name+" |") {
				t.Error("docs/arithmetic.md does not list it")
			}
		})
	}
}

func calculatorDifferences(r func(string) resources.Resources) []difference {
	const huge = "yarn.io/gpu=9223372036854775807"
	none, memory, dominant := r(""), resources.MemoryCalculator(), resources.DominantCalculator(r("cpu=1,memory=1"))
	most := none.With(resources.GPU, resources.Units(1<<63-1))
	return []difference{
		{"Zero divisor", "dominant divide vcores=4 vcores=0 vcores=0", "NaN",
			fmt.Sprint(dominant.Divide(r("cpu=4"), none, none)), "0"},
		{"Zero divisor", "memory ratio memory-mb=1 memory-mb=0", "Infinity",
			fmt.Sprint(memory.Ratio(r("memory=1Mi"), none)), "0"},
		{"Zero divisor", "dominant ratio memory-mb=1,vcores=1 memory-mb=4", "Infinity",
			fmt.Sprint(dominant.Ratio(r("memory=1Mi,cpu=1"), r("memory=4Mi"))), "0.25"},
		{"Empty request", "memory availableContainers memory-mb=8 vcores=1", divisionByZero,
			fmt.Sprint(memory.AvailableContainers(r("memory=8Mi"), r("cpu=1"))), "9223372036854775807"},
		{"Empty request", "dominant availableContainers memory-mb=8 vcores=0", "2147483647",
			fmt.Sprint(dominant.AvailableContainers(r("memory=8Mi"), none)), "9223372036854775807"},
		{"Large counts", "dominant availableContainers memory-mb=4294967296 memory-mb=1", "2147483647",
			fmt.Sprint(dominant.AvailableContainers(r("memory=4Pi"), r("memory=1Mi"))), "4294967296"},
		{"Large sums", "yarn add " + huge + " " + huge, "yarn.io/gpu=-2",
			most.Add(most).Get(resources.GPU).String(), "18446744073709551614"},
		{"Negative results", "yarn subtract vcores=1 vcores=3", "vcores=-2",
			fmt.Sprint(r("cpu=1").Remove(r("cpu=3"))), " cpu=2"},
		{"Negative results", "yarn multiply vcores=2 -1", "vcores=-2", r("cpu=2").Multiply(big.NewRat(-1, 1)).String(), ""},
		{"Zero step", "memory roundDown memory-mb=5 memory-mb=0", divisionByZero,
			memory.RoundDown(r("memory=5Mi"), none).String(), "memory=5242880"},
		{"Zero step", "memory roundUp memory-mb=5 memory-mb=0", "", memory.RoundUp(r("memory=5Mi"), none).String(), "memory=5242880"},
		{"Zero step", "memory normalize memory-mb=5 memory-mb=0 memory-mb=9 memory-mb=0", "",
			memory.Normalize(r("memory=5Mi"), none, r("memory=9Mi"), none).String(), "memory=5242880"},
		{"Fractions", "yarn multiply vcores=3 0.5", "vcores=1", r("cpu=3").Multiply(big.NewRat(1, 2)).String(), "cpu=1.5"},
		{"Fractions", "dominant multiplyUp vcores=3 0.5 vcores=0", "vcores=2",
			dominant.MultiplyAndNormalizeUp(r("cpu=3"), big.NewRat(1, 2), none).String(), "cpu=1.5"},
		{"Float factors", fmt.Sprint("dominant multiplyDown memory-mb=10240 ", float64(float32(0.7)), " memory-mb=1024"), "memory-mb=6144",
			dominant.MultiplyAndNormalizeDown(r("memory=10Gi"), big.NewRat(7, 10), r("memory=1Gi")).String(), r("memory=7Gi").String()},
		{"Float factors", "dominant multiplyUp memory-mb=16777217 1 memory-mb=1", "memory-mb=16777216",
			dominant.MultiplyAndNormalizeUp(r("memory=16777217Mi"), big.NewRat(1, 1), r("memory=1Mi")).String(), r("memory=16777217Mi").String()},
		{"Invented core", "memory roundUp memory-mb=5,vcores=8 memory-mb=4", "memory-mb=8,vcores=1",
			memory.RoundUp(r("memory=5Mi,cpu=8"), r("memory=4Mi")).String(), "memory=8388608"},
		{"Unused types", "dominant isInvalidDivisor memory-mb=1,vcores=1", "true",
			fmt.Sprint(dominant.IsInvalidDivisor(r("memory=1Mi,cpu=1"))), "false"},
		{"Resource-seconds", "yarn resourceSeconds vcores=1 999 1000", "", secondsOf(r("cpu=1"), 999, 1000), "cpu=999"},
		{"Resource-seconds", "yarn resourceSeconds memory-mb=1024,vcores=1 1500 1", "memory-mb=1536,vcores=1",
			secondsOf(r("memory=1Gi,cpu=1"), 1500, 1), r("memory=1536Mi,cpu=1.5").String()},
	}
}

// secondsOf charges container by container, as YARN does.
func secondsOf(size resources.Resources, millis int64, containers int) string {
	var total resources.Resources
	for range containers {
		total = total.Add(size.Multiply(big.NewRat(millis, 1000)))
	}
	return total.String()
}

func stormDifferences(r func(string) resources.Resources) []difference {
	worker := resources.Worker{OnHeap: resources.Units(1000 << 20), OffHeap: resources.Units(500 << 20), Resources: r("cpu=1.5,gpu=2")}
	afterWorker, wentNegative := r("cpu=1,memory=1000Mi,gpu=1").RemoveWorker(worker)
	_, shortfall := r("net=0.3").Remove(r("net=0.1").Add(r("net=0.2")))
	_, twoNames := resources.Parse("memory.mb=4,onheap.memory.mb=1")
	return []difference{
		{"Negative worker", "storm removeWorker cpu.pcore.percent=100,memory.mb=1000,gpu.count=1 1000 500 cpu.pcore.percent=150,gpu.count=2",
			"true cpu.pcore.percent=-50.0,gpu.count=-1.0", fmt.Sprint(wentNegative, afterWorker.IsZero()), "true true"},
		{"Float amounts", "storm add net=0.1 net=0.2", "net=0.30000000000000004", r("net=0.1").Add(r("net=0.2")).String(), "net=0.3"},
		{"Float amounts", "storm remove net=0.3 net=0.30000000000000004", "true ", shortfall.String(), ""},
		{"Over 100%", "storm averagePercentUsed memory.mb=4 memory.mb=6", "throws IllegalArgumentException",
			fmt.Sprint(r("memory=4Mi").AveragePercentUsed(r("memory=6Mi"))), "150"},
		{"Over 100%", "storm minPercentUsed memory.mb=4 memory.mb=6", "throws IllegalArgumentException",
			fmt.Sprint(r("memory=4Mi").MinPercentUsed(r("memory=6Mi"))), "150"},
		{"Use without a total", "storm averagePercentUsed memory.mb=4 memory.mb=2,net=1", "throws IllegalArgumentException",
			fmt.Sprint(r("memory=4Mi").AveragePercentUsed(r("memory=2Mi,net=1"))), "50"},
		{"Dropped memory", "storm add onheap.memory.mb=1 net=1", "net=1.0",
			r("onheap.memory.mb=1").Add(r("net=1")).String(), "memory=1048576,net=1"},
		{"Dropped memory", "storm add memory.mb=4,onheap.memory.mb=1 net=0", "memory.mb=4.0",
			fmt.Sprint(twoNames), "memory.mb and onheap.memory.mb both give memory; keep one"},
	}
}

func partitionDifferences() []difference {
	refused := func(name, text, upstream string) difference {
		_, err := resources.ParsePartitions(text)
		return difference{name, "yarn partitions " + text, upstream, fmt.Sprint(err != nil), "true"}
	}
	large, _ := resources.ParsePartitions("a=4294967296:1,true")
	return []difference{
		refused("Doubtful partitions", "a=1:1,yes", "a|memory-mb=1,vcores=1|false"),
		refused("Doubtful partitions", "a=1:1,true;a=2:2,true", "a|memory-mb=2,vcores=2|true"),
		refused("Doubtful partitions", "a=-1:1,true", "a|memory-mb=-1,vcores=1|true"),
		{"Large partitions", "yarn partitions a=4294967296:1,true", "throws NumberFormatException",
			fmt.Sprint(large), "[{a cpu=1,memory=4503599627370496 true}]"},
	}
}
