package importer

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/allocledger/allocledger/events"
)

// A reader that gives a file other ids than before makes every ledger that has the file record it again.
func TestDerivedIDsNeverChange(t *testing.T) {
	for name, want := range map[string]string{
		"jobs.sacct":     "617bba437f81788a",
		"nodes.sinfo":    "afaf2823f62efc98",
		"log.swf":        "068be67d83afa2d9",
		"containers.csv": "9f5ec650c5755dc8",
		"nodes.tsv":      "674e1a5d0d881079",
		"cluster.yaml":   "87453931f3e2e4f3",
	} {
		digest := sha256.New()
		all := decodeAll(t, mustConvert(t, testOptions(), sample(t, name)))
		for _, event := range all {
			// The first release left out a wait of no length. Recording one later changes no total.
			if event.Type == events.ContainerRequested && slices.ContainsFunc(all, func(start *events.Event) bool {
				return start.Type == events.ContainerAllocated && start.Data.Container == event.Data.Container && start.Time.Equal(event.Time)
			}) {
				continue
			}
			digest.Write([]byte(event.Source + event.ID))
		}
		if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != want {
			t.Errorf("%s: the ids have the digest %s, want %s", name, got, want)
		}
	}
}
