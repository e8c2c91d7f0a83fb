package resources_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

const maxUnits = "340282366920938463463374607431768211455" // 2^128-1

// of parses a list that is known to be valid.
func of(list string) resources.Resources {
	parsed, err := resources.Parse(list)
	if err != nil {
		panic(err)
	}
	return parsed
}

// memoryOf makes amounts that are too large to parse.
func memoryOf(bytes string) resources.Resources {
	count, _ := new(big.Int).SetString(bytes, 10)
	amount, _ := resources.AmountOf(count)
	return resources.Resources{}.With(resources.Memory, amount)
}

func want[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantResources(t *testing.T, got resources.Resources, list string) {
	t.Helper()
	if !got.Equal(of(list)) {
		t.Errorf("got %q, want %q", got, list)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || err.Error() != text {
		t.Errorf("got the error %v\nwant %s", err, text)
	}
}

func TestAmountOf(t *testing.T) {
	for _, c := range []struct {
		count, want string
		exact       bool
	}{
		{"0", "0", true}, {"-1", "0", false},
		{"18446744073709551615", "18446744073709551615", true}, {"18446744073709551616", "18446744073709551616", true},
		{maxUnits, maxUnits, true}, {"340282366920938463463374607431768211456", maxUnits, false},
	} {
		count, _ := new(big.Int).SetString(c.count, 10)
		amount, exact := resources.AmountOf(count)
		want(t, exact, c.exact)
		want(t, amount.String(), c.want)
		want(t, amount.BigInt().String(), c.want)
		want(t, count.String(), c.count)
	}
}

func TestAmountsPastInt64(t *testing.T) {
	want(t, resources.Units(-1).IsZero(), true)
	smaller := resources.Amount{}
	for i, bytes := range []string{"9223372036854775807", "9223372036854775808", "18446744073709551616"} {
		amount := memoryOf(bytes).Get(resources.Memory)
		units, exact := amount.Int64()
		want(t, units, math.MaxInt64)
		want(t, exact, i == 0)
		want(t, [3]int{smaller.Compare(amount), amount.Compare(resources.Units(math.MaxInt64)), amount.Compare(smaller)}, [3]int{-1, min(i, 1), 1})
		smaller = amount
	}
}

func TestSumsNeverWrap(t *testing.T) {
	past64 := memoryOf("18446744073709551615").Add(of("memory=1"))
	want(t, past64.String(), "memory=18446744073709551616")
	left, _ := past64.Remove(of("memory=1"))
	want(t, left.String(), "memory=18446744073709551615")
	want(t, memoryOf(maxUnits).Add(of("memory=1")).String(), "memory="+maxUnits)
}

func TestAddAndRemove(t *testing.T) {
	a, b := of("cpu=2,gpu=1,memory=4Gi"), of("a=1,cpu=3,gpu=1,memory=1Gi,z=2")
	wantResources(t, a.Add(b), "a=1,cpu=5,gpu=2,memory=5Gi,z=2")
	left, shortfall := a.Remove(b)
	wantResources(t, left, "memory=3Gi")
	wantResources(t, shortfall, "a=1,cpu=1,z=2")
	wantResources(t, a, "cpu=2,gpu=1,memory=4Gi")
	want(t, a.Equal(b), false)
}

func TestWith(t *testing.T) {
	r := of("cpu=1,memory=2")
	wantResources(t, r.With(resources.GPU, resources.Units(500)), "cpu=1,gpu=0.5,memory=2")
	wantResources(t, r.With(resources.Memory, resources.Units(9)), "cpu=1,memory=9")
	wantResources(t, r.With(resources.CPU, resources.Amount{}), "memory=2")
	wantResources(t, r, "cpu=1,memory=2")
}

func TestAllIsInOrderAndStops(t *testing.T) {
	var names string
	for name := range of("d=1,c=1,b=0,a=1").All() {
		if names += name; name == "c" {
			break
		}
	}
	want(t, names, "ac")
}

func TestRemoveWorker(t *testing.T) {
	worker := resources.Worker{OnHeap: resources.Units(6), OffHeap: resources.Units(4), Resources: of("cpu=1,net=2,memory=99")}
	for _, c := range []struct {
		offer, left  string
		wentNegative bool
	}{
		{"cpu=3,net=5,memory=20,gpu=1", "cpu=2,net=3,memory=10,gpu=1", false},
		{"cpu=1,net=2,memory=10", "", false},
		{"cpu=2,net=2,memory=9", "cpu=1", true},
		{"cpu=0.999,net=2,memory=11", "memory=1", true},
		{"cpu=1,memory=10", "", true},
	} {
		left, wentNegative := of(c.offer).RemoveWorker(worker)
		wantResources(t, left, c.left)
		want(t, wentNegative, c.wentNegative)
	}
}

func TestPercentUsed(t *testing.T) {
	for _, c := range []struct {
		total, used    string
		average, least float64
	}{
		{"memory=1000,cpu=4", "memory=500,cpu=1", 37.5, 25},
		{"memory=1000,cpu=4", "memory=500,gpu=1", 25, 0},
		{"cpu=4", "cpu=6", 150, 150},
		{"", "cpu=1", 100, 100},
	} {
		want(t, of(c.total).AveragePercentUsed(of(c.used)), c.average)
		want(t, of(c.total).MinPercentUsed(of(c.used)), c.least)
	}
}

func BenchmarkAddAndRemove(b *testing.B) {
	total, size := of("cpu=64,gpu=8,memory=256Gi"), of("cpu=2,memory=4Gi")
	b.ReportAllocs()
	for b.Loop() {
		total, _ = total.Add(size).Remove(size)
	}
}
