package importer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSpoolSortsStablyWithinItsLimit(t *testing.T) {
	for _, limit := range []int{2000, 100_000, runBytes} {
		random := rand.New(rand.NewPCG(1, 2))
		s := spool{limit: limit}
		defer s.close()
		var want []entry
		for i := range 3000 {
			e := entry{fmt.Append(nil, random.IntN(120)), fmt.Append(nil, i, strings.Repeat(".", random.IntN(200)))}
			if err := s.add(e.key, e.payload); err != nil || cap(s.arena) > limit {
				t.Fatalf("got %v with %d bytes held, at a limit of %d", err, cap(s.arena), limit)
			}
			want = append(want, e)
		}
		slices.SortStableFunc(want, compareEntries)
		for pass := range 2 {
			rest := want
			err := s.each(func(e entry) error {
				if string(e.payload) != string(rest[0].payload) {
					return fmt.Errorf("got %s, want %s", e.payload, rest[0].payload)
				}
				rest = rest[1:]
				return nil
			})
			if err != nil || len(rest) > 0 {
				t.Errorf("limit %d, pass %d: %v, with %d entries left", limit, pass, err, len(rest))
			}
		}
	}
}
