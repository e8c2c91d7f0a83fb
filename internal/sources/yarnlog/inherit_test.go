package yarnlog

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/ledger"
)

// spans sums postings by span, which leaves those that have no end.
type spans map[string]ledger.Posting

func (s spans) post(p ledger.Posting) {
	key := fmt.Sprint(p.Holding, p.Since)
	p.Sign += s[key].Sign
	s[key] = p
}

func (s spans) snapshot() *sources.Snapshot {
	held := new(sources.Snapshot)
	for _, p := range sortedValues(s) {
		since := sources.Exactly(time.UnixMilli(p.Since).UTC())
		switch {
		case p.Sign == 0:
		case p.Container == "":
			held.Nodes = append(held.Nodes, sources.Node{Name: p.Node, Capacity: p.Size, Inactive: p.Book == ledger.Inactive, Added: since})
		default:
			held.Containers = append(held.Containers, sources.Container{
				ID: p.Container, Node: p.Node, Resources: p.Size, Started: since, Owner: sources.Owner{User: p.Owner.User, Queue: p.Owner.Queue},
				Stage: map[ledger.Book]sources.Stage{ledger.Reserved: sources.Reserved, ledger.Allocated: sources.Allocated}[p.Book],
			})
		}
	}
	return held
}

// importEach imports pieces one at a time, each knowing what the ledger then holds.
func importEach(t *testing.T, zone *time.Location, pieces ...string) books {
	t.Helper()
	var imports []*result
	logs := Logs{Held: func(context.Context, string, string) (*sources.Snapshot, error) {
		return keepBooks(t, imports...).held, nil
	}}
	for _, piece := range pieces {
		r, err := tryReading(t, logs, zone, piece)
		if err != nil {
			t.Fatal(err)
		}
		imports = append(imports, r)
	}
	return keepBooks(t, imports...)
}

func TestARestartReachesWhatAnEarlierImportLeft(t *testing.T) {
	log := scripts(t)["restart"].logs[0]
	want := keepBooks(t, read(t, time.UTC, log))
	cut := strings.Index(log, "2026-03-01 10:02:00")
	for _, pieces := range [][]string{{log[:cut], log[cut:]}, {log[:cut], log[cut:], log[cut:], log}} {
		if diff := cmp.Diff(want, importEach(t, time.UTC, pieces...), cmpopts.IgnoreUnexported(books{})); diff != "" {
			t.Errorf("%d imports:\n%s", len(pieces), diff)
		}
	}
}

func TestPublishedLogsOnePieceAfterAnother(t *testing.T) {
	for _, source := range published {
		t.Run(source.file, func(t *testing.T) {
			log, zone := publishedLog(t, source.file), zoneNamed(t, source.zone)
			want := keepBooks(t, read(t, zone, log))
			for seed := range uint64(rounds) {
				pieces := cutAtRandom(rand.New(rand.NewPCG(seed, 3)), log, 4)
				got := importEach(t, zone, pieces...)
				if diff := cmp.Diff(want.byApp, got.byApp, nearly) + cmp.Diff(want.Open, got.Open); diff != "" {
					t.Errorf("seed %d, in any order:\n%s", seed, diff)
				}
				slices.SortFunc(pieces, func(a, b string) int { return strings.Index(log, a) - strings.Index(log, b) })
				got = importEach(t, zone, pieces...)
				if diff := cmp.Diff(activeNodes(want), activeNodes(got)) + cmp.Diff(want.byApp, got.byApp, nearly); diff != "" || len(got.raised) > 0 {
					t.Errorf("seed %d, in order: anomalies %q\n%s", seed, got.raised, diff)
				}
			}
		})
	}
}

func activeNodes(b books) (names []string) {
	for _, n := range b.held.Nodes {
		if !n.Inactive {
			names = append(names, n.Name)
		}
	}
	return names
}
