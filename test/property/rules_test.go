package property

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
	"github.com/allocledger/allocledger/test/model"
)

// With no servers a log costs far less, so this test takes several for each seed of the whole path.
const logsPerSeed = 8

func TestTheRulesAloneAgreeWithTheModel(t *testing.T) {
	seeds := testenv.Seeds(t, usualSeeds)
	for seed := seeds[0] * logsPerSeed; seed < (seeds[len(seeds)-1]+1)*logsPerSeed; seed++ {
		var s script
		for _, record := range model.Generate(seed, 40).Records {
			s = append(s, step{Record: record, batch: 1})
		}
		run := func(s script) []failure {
			want := model.Replay(s.records()).History(model.Query{})
			if difference := differ(factsOf(want, describeEffect), factsOf(applyRules(t, s.records()), describeEffect)); difference != "" {
				return []failure{{script: s, difference: difference}}
			}
			return nil
		}
		if failures := run(s); failures != nil {
			f := shrink(failures[0], run)
			t.Fatalf("seed %d, shrunk to\n%s-model +ledger:\n%s", seed/logsPerSeed, f.script, f.difference)
		}
	}
}

func describeEffect(all facts, row report.Record) {
	describeRecord(all, report.Record{
		Sequence: row.Sequence, Outcome: row.Outcome, Voids: row.Voids, Postings: row.Postings, Anomalies: row.Anomalies,
	})
}

func applyRules(t *testing.T, records []model.Record) []report.Record {
	var rows []report.Record
	var recordedAt int64
	version := events.FirstRules
	rules, open := ledger.New(), map[string]report.Anomaly{}
	for i, record := range records {
		recordedAt = max(recordedAt, record.Time)
		next := ledger.Record{Sequence: int64(i + 1), RecordedAt: recordedAt, Cluster: events.ClusterOf(record.Value), Rules: version}
		next.Event, _ = version.Judge(record.Value, time.UnixMilli(recordedAt))
		version = version.After(next.Event)
		effects, err := rules.Apply([]ledger.Record{next})
		if err != nil {
			t.Fatal(err)
		}
		effect := effects[0]
		row := report.Record{Sequence: next.Sequence, Outcome: string(effect.Outcome), Voids: effect.Voided.Sequence, Postings: net(t, effect.Postings)}
		for _, id := range effect.Resolved {
			anomaly := open[id]
			anomaly.Resolved, anomaly.ResolvedSequence = true, next.Sequence
			row.Anomalies = append(row.Anomalies, anomaly)
		}
		for _, a := range effect.Raised {
			open[a.ID] = report.Anomaly{
				Cluster: next.Cluster, Kind: string(a.Kind), Time: time.UnixMilli(a.Time), Cause: report.Cause(a.Cause),
				RaisedSequence: next.Sequence, Node: a.Node, Container: a.Container,
				Requested: given(a.Requested), Applied: given(a.Applied), Shortfall: given(a.Shortfall), Lost: given(a.Lost),
			}
			row.Anomalies = append(row.Anomalies, open[a.ID])
		}
		rows = append(rows, row)
	}
	return rows
}

func given(held *resources.Resources) report.Amounts {
	if held == nil {
		return nil
	}
	return report.AmountsOf(*held)
}

// net adds up the postings that only the ledger's own bookkeeping tells apart.
func net(t *testing.T, postings []ledger.Posting) []report.Posting {
	books := map[ledger.Book]string{
		ledger.Pending: "pending", ledger.Reserved: "reserved", ledger.Allocated: "allocated", ledger.Preempted: "preempted", ledger.Capacity: "capacity",
	}
	var rows []report.Posting
	for _, p := range postings {
		row := report.Posting{
			Time: time.UnixMilli(p.Time), Book: books[p.Book], Label: p.Label, Node: p.Node, Container: p.Container,
			Owner: report.Owner{App: p.Owner.App, User: p.Owner.User, Queue: p.Owner.Queue}, Resources: report.Amounts{},
		}
		if err := json.Unmarshal([]byte(p.Owner.Tags), &row.Tags); err != nil && p.Owner.Tags != "" {
			t.Fatal(err)
		}
		at := slices.IndexFunc(rows, func(other report.Posting) bool { return postingKey(other) == postingKey(row) })
		if at < 0 {
			at, rows = len(rows), append(rows, row)
		}
		rows[at].Count += int64(p.Sign)
		for name, amount := range p.Size.All() {
			perUnit := decimal.Power(report.Places(name))
			sum := new(big.Rat).SetFrac(new(big.Int).Mul(amount.BigInt(), big.NewInt(int64(p.Sign))), perUnit)
			sum.Add(sum, rows[at].Resources.Rat(name)).Mul(sum, new(big.Rat).SetInt(perUnit))
			if rows[at].Resources[name] = json.Number(decimal.Shift(fmt.Sprint(sum.Num()), report.Places(name))); sum.Sign() == 0 {
				delete(rows[at].Resources, name)
			}
		}
	}
	return slices.DeleteFunc(rows, func(p report.Posting) bool { return p.Book == "" || (p.Count == 0 && len(p.Resources) == 0) })
}
