package ledger_test

import (
	"fmt"
	"log"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
)

// A release that arrives before its allocation is an anomaly, until the allocation explains it.
func ExampleLedger_Apply() {
	books := ledger.New()
	for i, rest := range []string{
		`"type":"container.released","time":"2026-03-01T11:00:00Z","data":{"container":"c1"}`,
		`"type":"container.allocated","time":"2026-03-01T10:00:00Z","data":{"container":"c1","resources":{"cpu":2}}`,
	} {
		event, err := events.Decode(fmt.Appendf(nil, `{"specversion":"1.0","id":"%d","source":"rm","subject":"prod",%s}`, i, rest))
		if err != nil {
			log.Fatal(err)
		}
		effects, err := books.Apply([]ledger.Record{{Sequence: int64(i + 1), Cluster: event.Cluster, Event: event}})
		if err != nil {
			log.Fatal(err)
		}
		for _, anomaly := range effects[0].Raised {
			fmt.Println("raised", anomaly.Kind)
		}
		for _, posting := range effects[0].Postings {
			fmt.Printf("%s %+d × %s\n", time.UnixMilli(posting.Time).UTC().Format("15:04"), posting.Sign, posting.Size)
		}
		fmt.Println("resolved", len(effects[0].Resolved))
	}
	// Output:
	// raised unknown_container
	// resolved 0
	// 10:00 +1 × cpu=2
	// 11:00 -1 × cpu=2
	// resolved 1
}
