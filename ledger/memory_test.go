package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

type countingStore struct {
	nothingStored
	asked map[string]int
}

func (s *countingStore) Identities(identities []recall.HashedIdentity) ([][]recall.Use, error) {
	for _, identity := range identities {
		s.asked[identity.ID]++
	}
	return nil, nil
}

func TestAnIdentityThatComesOverAndOverIsFetchedOnce(t *testing.T) {
	store := &countingStore{asked: map[string]int{}}
	books := Resume(store)
	var sequence int64
	for range 3 {
		var records []Record
		for i := range 50 {
			sequence++
			event := &events.Event{ID: fmt.Sprint(min(i, 1)), Type: events.LabelConfigured, Time: time.UnixMilli(sequence)}
			records = append(records, Record{Sequence: sequence, Event: event})
		}
		if _, err := books.Apply(records); err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(store.asked); got != "map[0:3 1:1]" {
		t.Errorf("the store was asked for %s", got)
	}
}
