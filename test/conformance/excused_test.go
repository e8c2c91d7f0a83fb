//go:build conformance

package conformance

import (
	"math"
	"strings"
	"testing"
)

const defaultSeed, defaultCases = 1, 1000

// excusedByDefault says how many of an operation's default cases fall under a documented difference. Other operations have none.
var excusedByDefault = map[string]int{
	"storm/removeWorker":                                 444,
	"yarn_with_2_types/dominant_availableContainers":     76,
	"yarn_with_2_types/dominant_divide":                  180,
	"yarn_with_2_types/dominant_multiplyUp_by_decimal":   5,
	"yarn_with_2_types/dominant_ratio":                   294,
	"yarn_with_2_types/memory_availableContainers":       219,
	"yarn_with_2_types/memory_divide":                    162,
	"yarn_with_2_types/memory_normalize":                 49,
	"yarn_with_2_types/memory_ratio":                     183,
	"yarn_with_2_types/memory_roundDown":                 219,
	"yarn_with_2_types/memory_roundUp":                   219,
	"yarn_with_4_types/dominant_availableContainers":     9,
	"yarn_with_4_types/dominant_divide":                  38,
	"yarn_with_4_types/dominant_multiplyDown_by_decimal": 1,
	"yarn_with_4_types/dominant_multiplyUp_by_decimal":   5,
	"yarn_with_4_types/dominant_ratio":                   456,
	"yarn_with_4_types/memory_availableContainers":       208,
	"yarn_with_4_types/memory_divide":                    179,
	"yarn_with_4_types/memory_multiplyDown_by_decimal":   1,
	"yarn_with_4_types/memory_normalize":                 41,
	"yarn_with_4_types/memory_ratio":                     163,
	"yarn_with_4_types/memory_roundDown":                 208,
	"yarn_with_4_types/memory_roundUp":                   208,
}

// expectExcused demands just the pinned count of the default cases, and about that share of any others.
func expectExcused(t *testing.T, excused int) {
	t.Helper()
	pinned := excusedByDefault[strings.TrimPrefix(t.Name(), "TestConformance/")]
	want, margin := float64(pinned**cases)/defaultCases, 0.0
	if *seed != defaultSeed || *cases != defaultCases {
		// Both counts are samples, and the standard deviation of a share of n is at most 0.5/√n. This is five of them.
		margin = 2.5 * float64(*cases) * math.Sqrt(1/float64(*cases)+1.0/defaultCases)
	}
	if math.Abs(float64(excused)-want) > margin {
		t.Errorf("%d cases were excused, want %.0f ± %.0f", excused, want, margin)
	}
}
