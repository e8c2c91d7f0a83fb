package collect_test

import (
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
)

func TestHeldListsASourcesOwnInOrder(t *testing.T) {
	ledger := collecttest.Start(t)
	for sender, ids := range map[string]string{source: "h c a g e b f d", "other": "x"} {
		for id := range strings.FieldsSeq(ids) {
			ledger.Send(sender, new(running(id, 1, 0)).Entering(exactly(0)))
		}
	}
	held, err := collect.Held(t.Context(), ledger.Client, ledger.Cluster, source)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, c := range held.Containers {
		got += c.ID
	}
	if got != "abcdefgh" {
		t.Errorf("got the containers %s", got)
	}
}
