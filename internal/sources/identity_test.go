package sources

import (
	"bytes"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// The ids are permanent, so a change to how events or amounts are written must not reach them.
func TestBothWaysGiveThePermanentID(t *testing.T) {
	size, _ := resources.Parse("cpu=500m,memory=1Ki")
	c := Container{
		ID: "c", Name: `é<"`, Stage: Allocated, Node: "n", Label: new("l"), Resources: size,
		Owner: Owner{App: "a", User: "u", Queue: "q", Tags: map[string]string{"import": "x", "inferred": "y"}},
	}
	at := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for want, moment := range map[string]Moment{"Sqtqy0ub_mi3Snbjewlz": Exactly(at), "yBy5du-BZRYSr7D2imxR": Around(at)} {
		for _, name := range []string{"plain", blankID, `","type":"x","import":"y","inferred":true,"data":{`} {
			for _, importID := range []string{"", name} {
				event := c.Entering(moment)
				event.Cluster, event.Source, event.Import = name, name, importID
				twin := *event
				if err := Identify(&twin); err != nil || twin.ID != want {
					t.Fatalf("Identify gave %q and %v, want %q", twin.ID, err, want)
				}
				wanted, _ := events.Encode(&twin)
				if got, err := Encode(event); err != nil || event.ID != want || !bytes.Equal(got, wanted) {
					t.Errorf("Encode gave %q, %v and\n%s\nwant\n%s", event.ID, err, got, wanted)
				}
			}
		}
	}
}
