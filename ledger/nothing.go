package ledger

import (
	"github.com/allocledger/allocledger/internal/books/recall"
)

// nothingStored is the store of a ledger that never forgets.
type nothingStored struct{}

func (nothingStored) StoredThrough() int64                                       { return 0 }
func (nothingStored) Identities([]recall.HashedIdentity) ([][]recall.Use, error) { return nil, nil }
func (nothingStored) Containers([]recall.Name) ([]recall.History, error)         { return nil, nil }
func (nothingStored) Park(recall.Name, recall.History)                           {}
func (nothingStored) Nodes([]recall.Name) ([]recall.NodeHistory, error)          { return nil, nil }
func (nothingStored) ContainersOn(recall.Name, int64, int64) ([]string, error)   { return nil, nil }
func (nothingStored) NodeNames(string) ([]string, error)                         { return nil, nil }
func (nothingStored) Calculators(string) ([]recall.Entry, error)                 { return nil, nil }

func (nothingStored) Statements() (*recall.Statements, error) {
	return &recall.Statements{Parts: map[string]int64{}}, nil
}
