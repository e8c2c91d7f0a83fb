package yarnrest_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
	"github.com/allocledger/allocledger/internal/sources/yarnrest"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
)

// TestRecordedReplies polls each stage of the live test with a new collector, as if it had crashed in between.
func TestRecordedReplies(t *testing.T) {
	versions, _ := filepath.Glob("testdata/hadoop-*")
	if len(versions) == 0 {
		t.Fatal("no recordings")
	}
	shared := collecttest.Start(t)
	for _, version := range versions {
		t.Run(filepath.Base(version), func(t *testing.T) {
			ledger := shared.For(t)
			stages, _ := filepath.Glob(filepath.Join(version, "*.json.gz"))
			if len(stages) == 0 {
				t.Fatal("no stages")
			}
			for _, stage := range stages {
				recording, err := yarntest.Load(stage)
				if err != nil {
					t.Fatal(err)
				}
				poll(t, ledger, recording)
				if again := poll(t, ledger, recording); len(again.Sent)+len(again.Gaps) > 0 {
					t.Errorf("%s: a second poll sent %v and left the gaps %v", stage, again.Sent, again.Gaps)
				}
				if got := yarntest.LabelTotals(ledger, ""); got != recording.Totals {
					t.Errorf("%s: the ledger has\n%sand YARN had\n%s", stage, got, recording.Totals)
				}
			}
			ledger.WantNoAnomalies()
		})
	}
}

func poll(t *testing.T, ledger *collecttest.Ledger, recording *yarntest.Recording) *collect.Round {
	t.Helper()
	cluster, err := yarnrest.New(yarnrest.Config{
		URLs: []string{serve(t, recording)}, RecoveryTime: yarnlog.RecoveryTime, Now: func() time.Time { return recording.Time },
	})
	if err != nil {
		t.Fatal(err)
	}
	round, err := collect.New(collect.Config{Ledger: ledger.Client, Cluster: ledger.Cluster, Source: yarnlog.Source, Scheduler: cluster}).Once(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return round
}
