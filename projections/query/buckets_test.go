package query

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/allocledger/allocledger/projections/internal/rollup"
)

func TestPlannedBucketsCountEachPostingOnceInItsOwnSegment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newYear := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	instant := func() int64 { return max(0, newYear+(random.Int64N(1<<42)-1<<41)>>random.IntN(42)) }
	for range 2000 {
		boundaries := []int64{instant(), instant(), instant(), instant()}[:1+random.IntN(4)]
		slices.Sort(boundaries)
		table := []rollup.Table{rollup.ByAccount, rollup.ByUser}[random.IntN(2)]
		plan := planBuckets(table, boundaries)
		for _, posted := range append([]int64{instant(), instant(), instant(), max(0, boundaries[0]-1)}, boundaries...) {
			got, want := make([]int, len(boundaries)+1), make([]int, len(boundaries)+1)
			for _, r := range plan {
				bucket := posted
				if r.level != rollup.Raw {
					bucket, _ = table.Bucket(r.level, posted)
				} else if r.to-r.from > table.Hours*time.Hour.Milliseconds() {
					t.Fatalf("%v reads %d ms of raw postings", boundaries, r.to-r.from)
				}
				if bucket >= r.from && bucket < r.to {
					if got[r.segment] += r.sign; r.borrowed {
						got[r.segment+1] -= r.sign
					}
				}
			}
			if segment := sort.Search(len(boundaries), func(i int) bool { return boundaries[i] > posted }); segment < len(boundaries) {
				want[segment] = 1
			}
			if !slices.Equal(got, want) {
				t.Fatalf("with the boundaries %v, a posting at %d counts %v, want %v", boundaries, posted, got, want)
			}
		}
	}
}

func TestTheEdgeBetweenTwoSegmentsIsReadOnce(t *testing.T) {
	march, april := time.Date(2026, 3, 1, 5, 0, 0, 0, time.UTC).UnixMilli(), time.Date(2026, 4, 1, 4, 0, 0, 0, time.UTC).UnixMilli()
	var hours int64
	for _, r := range planBuckets(rollup.ByUser, []int64{march, april}) {
		if r.level == rollup.Hours {
			hours += (r.to - r.from) / time.Hour.Milliseconds()
		}
	}
	if hours != 5+4 {
		t.Errorf("March in New York reads %d hours", hours)
	}
}
