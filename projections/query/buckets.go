package query

import (
	"slices"

	"github.com/allocledger/allocledger/projections/internal/rollup"
)

// bucketRange is a run of one level's buckets, or of raw postings, to add to a segment or take from it.
type bucketRange struct {
	segment  int
	level    rollup.Level
	from, to int64
	sign     int
	borrowed bool // it counts with the other sign in the next segment
}

// planBuckets covers the postings of each segment with few buckets. Segment 0 is all before the first boundary,
// and segment i is from boundary i-1 to boundary i.
//
// All before an instant is: the years before the nearest new year, corrected by the months from there to the nearest
// first of a month, and so on down to raw postings. A segment is the difference of two such sums, which mostly cancel.
func planBuckets(table rollup.Table, boundaries []int64) (ranges []bucketRange) {
	var previous [rollup.AllTime + 1]int64
	for segment, boundary := range boundaries {
		edges := nearestEdges(table, max(boundary, 0))
		// A segment that is no longer than the raw postings at its ends is read directly.
		if from, to := previous[rollup.Raw], edges[rollup.Raw]; segment > 0 && to-from <= rawLength(previous)+rawLength(edges) {
			if previous = edges; from < to {
				ranges = append(ranges, bucketRange{segment: segment, level: rollup.Raw, from: from, to: to, sign: 1})
			}
			continue
		}
		for level := rollup.Raw; level < rollup.AllTime; level++ {
			// Each of these says: from here on, count this many times more.
			steps := [...]struct {
				at     int64
				change int
			}{{edges[level+1], 1}, {edges[level], -1}, {previous[level+1], -1}, {previous[level], 1}}
			points := []int64{steps[0].at, steps[1].at, steps[2].at, steps[3].at}
			slices.Sort(points)
			points = slices.Compact(points)
			for i, from := range points[:len(points)-1] {
				sign := 0
				for _, step := range steps {
					if step.at <= from {
						sign += step.change
					}
				}
				if sign != 0 {
					ranges = addRange(ranges, bucketRange{segment: segment, level: level, from: from, to: points[i+1], sign: sign})
				}
			}
		}
		previous = edges
	}
	return ranges
}

func rawLength(edges [rollup.AllTime + 1]int64) int64 {
	return max(edges[rollup.Raw]-edges[rollup.Hours], edges[rollup.Hours]-edges[rollup.Raw])
}

// addRange saves reading twice what one segment takes from the next.
func addRange(ranges []bucketRange, r bucketRange) []bucketRange {
	opposite := bucketRange{segment: r.segment - 1, level: r.level, from: r.from, to: r.to, sign: -r.sign}
	for i := len(ranges) - 1; i >= 0 && ranges[i].segment >= opposite.segment; i-- {
		if ranges[i] == opposite {
			ranges[i].borrowed = true
			return ranges
		}
	}
	return append(ranges, r)
}

// nearestEdges returns the instant, the edge of the finest bucket nearest to it, that of a day nearest to that, and so on, and last 0.
func nearestEdges(table rollup.Table, instant int64) (edges [rollup.AllTime + 1]int64) {
	edges[rollup.Raw] = instant
	for level := rollup.Hours; level < rollup.AllTime; level++ {
		finer := edges[level-1]
		start, end := table.Bucket(level, finer)
		if edges[level] = start; end-finer < finer-start {
			edges[level] = end
		}
	}
	return edges
}
