package resources_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

var (
	memory   = resources.MemoryCalculator()
	dominant = resources.DominantCalculator(of("cpu=1,gpu=1,memory=1"))
)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		cluster, a, b                string
		memory, dominant, singleType int
	}{
		{"memory=100,cpu=10", "memory=50,cpu=2", "memory=50,cpu=1", 0, 1, 0},
		{"memory=100,cpu=10", "memory=50,cpu=1", "memory=10,cpu=5", 1, 0, 0},
		{"memory=100,cpu=10", "memory=50", "memory=10,cpu=6", 1, -1, -1},
		{"memory=100,gpu=2", "memory=40,cpu=9", "gpu=1", 1, -1, -1},
		{"memory=100,net=1", "memory=1,net=1", "memory=1", 0, 0, 0},
		{"memory=9223372036854775807", "memory=9223372036854775806", "memory=9223372036854775805", 1, 1, 1},
		{"", "memory=1,cpu=2", "memory=1,cpu=1", 0, 1, 1},
		{"", "memory=1,cpu=2", "memory=2,cpu=1", -1, 0, 0},
	} {
		cluster, a, b := of(c.cluster), of(c.a), of(c.b)
		compare := func(a, b resources.Resources) [3]int {
			return [3]int{memory.Compare(cluster, a, b, false), dominant.Compare(cluster, a, b, false), dominant.Compare(cluster, a, b, true)}
		}
		want(t, compare(a, b), [3]int{c.memory, c.dominant, c.singleType})
		want(t, compare(b, a), [3]int{-c.memory, -c.dominant, -c.singleType})
	}
}

func TestDivideAndRatio(t *testing.T) {
	for _, c := range []struct {
		cluster, a, b         string
		memory, divide, ratio float64
	}{
		{"memory=100,cpu=10", "memory=10,cpu=5", "memory=50,cpu=1", 0.2, 1, 5},
		{"memory=100,gpu=4", "memory=10,gpu=3", "memory=100,gpu=4", 0.1, 0.75, 0.75},
		{"memory=100,net=1", "memory=10,net=1", "memory=100,net=1", 0.1, 0.1, 0.1},
		{"memory=100,cpu=10", "memory=10,cpu=5", "memory=50", 0.2, 1, 0.2},
		{"memory=100", "memory=10", "", 0, 0, 0},
		{"", "memory=1", "memory=4", 0.25, 0, 0.25},
		{"", "", "", 0, 0, 0},
	} {
		cluster, a, b := of(c.cluster), of(c.a), of(c.b)
		want(t, [2]float64{memory.Divide(cluster, a, b), memory.Ratio(a, b)}, [2]float64{c.memory, c.memory})
		want(t, [2]float64{dominant.Divide(cluster, a, b), dominant.Ratio(a, b)}, [2]float64{c.divide, c.ratio})
	}
}

func TestZeroResources(t *testing.T) {
	for list, zero := range map[string][2]bool{
		"cpu=1,gpu=1,memory=1": {false, false}, "cpu=1,memory=1": {false, true}, "cpu=1,gpu=1": {true, true},
	} {
		want(t, [2]bool{memory.IsInvalidDivisor(of(list)), dominant.IsInvalidDivisor(of(list))}, zero)
		want(t, [2]bool{memory.IsAnyMajorResourceZero(of(list)), dominant.IsAnyMajorResourceZero(of(list))}, zero)
	}
	want(t, resources.DominantCalculator(of("")).IsInvalidDivisor(of("memory=1")), true)
}

func TestFitting(t *testing.T) {
	available := of("cpu=4,memory=10Gi")
	for request, counts := range map[string][2]int64{
		"cpu=1,memory=3Gi": {3, 3}, "cpu=1.5,memory=1Gi": {10, 2}, "cpu=4,memory=10Gi": {1, 1},
		"cpu=4.001,memory=10Gi": {1, 0}, "memory=10737418241": {0, 0}, "memory=1Gi,gpu=1": {10, 0}, "memory=1Gi,net=1": {10, 0},
		"cpu=2": {math.MaxInt64, 2}, "": {math.MaxInt64, math.MaxInt64},
	} {
		for i, calculator := range []resources.Calculator{memory, dominant} {
			want(t, calculator.AvailableContainers(available, of(request)), counts[i])
			want(t, calculator.FitsIn(of(request), available), counts[i] > 0)
		}
	}
}

func TestRounding(t *testing.T) {
	r, step := of("cpu=2.5,gpu=2,memory=1500Mi,net=0.7"), of("cpu=1,gpu=2,memory=1Gi,other=1")
	wantResources(t, dominant.RoundDown(r, step), "cpu=2,gpu=2,memory=1Gi,net=0.7")
	wantResources(t, dominant.RoundUp(r, step), "cpu=3,gpu=2,memory=2Gi,net=0.7")
	wantResources(t, memory.RoundDown(r, step), "memory=1Gi")
	wantResources(t, memory.RoundUp(r, step), "memory=2Gi")
}

func TestMultiplyAndNormalize(t *testing.T) {
	for _, c := range []struct{ r, factor, step, down, up, memoryUp string }{
		{"memory=10Gi,cpu=10", "0.7", "memory=1Gi,cpu=2", "memory=7Gi,cpu=6", "memory=7Gi,cpu=8", "memory=7Gi"},
		{"memory=10244Mi", "0.1", "memory=1Gi", "memory=1Gi", "memory=2Gi", "memory=1Gi"},
		{"memory=10245Mi", "0.1", "memory=1Gi", "memory=1Gi", "memory=2Gi", "memory=2Gi"},
		{"memory=101", "0.1", "memory=10", "memory=10", "memory=20", "memory=20"},
		{"memory=10,net=1", "1/3", "", "memory=3,net=0.333", "memory=4,net=0.334", "memory=4"},
		{"memory=1Gi", "-1", "memory=1Mi", "", "", ""},
		{"memory=1Gi", "nil", "memory=1Mi", "", "", ""},
	} {
		r, step := of(c.r), of(c.step)
		factor, _ := new(big.Rat).SetString(c.factor)
		wantResources(t, dominant.MultiplyAndNormalizeDown(r, factor, step), c.down)
		wantResources(t, dominant.MultiplyAndNormalizeUp(r, factor, step), c.up)
		wantResources(t, memory.MultiplyAndNormalizeDown(r, factor, step), "memory="+of(c.down).Get(resources.Memory).String())
		wantResources(t, memory.MultiplyAndNormalizeUp(r, factor, step), c.memoryUp)
	}
}

func TestNormalize(t *testing.T) {
	for _, c := range []struct{ r, step, dominant, memory string }{
		{"", "cpu=2,memory=6", "cpu=2,memory=6", "memory=6"},
		{"cpu=2.5,memory=9,gpu=1", "cpu=1,memory=5", "cpu=3,memory=10", "memory=10"},
		{"cpu=99,memory=21", "cpu=1,memory=5", "cpu=8,memory=22", "memory=22"},
		{"cpu=2.5,memory=9", "", "cpu=2.5,memory=9", "memory=12"},
	} {
		minimum, maximum := of("cpu=1,memory=4"), of("cpu=8,memory=22")
		wantResources(t, dominant.Normalize(of(c.r), minimum, maximum, of(c.step)), c.dominant)
		wantResources(t, memory.Normalize(of(c.r), minimum, maximum, of(c.step)), c.memory)
	}
}

func TestLargestAmounts(t *testing.T) {
	most, least := memoryOf(maxUnits), of("memory=1")
	want(t, most.Multiply(big.NewRat(2, 1)).Equal(most), true)
	want(t, most.Multiply(big.NewRat(1, 2)).String(), "memory=170141183460469231731687303715884105727")
	for _, calculator := range []resources.Calculator{memory, dominant} {
		want(t, calculator.Divide(most, most, least), 0x1p128)
		want(t, calculator.Ratio(least, most), 0x1p-128)
		want(t, calculator.AvailableContainers(most, least), math.MaxInt64)
		want(t, calculator.RoundUp(most, of("memory=2")).Equal(most), true)
	}
}
