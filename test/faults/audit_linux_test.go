package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

// auditor compares a site with the naive model of its log, which it reads with a Kafka client that the product does not use.
type auditor struct {
	*site
	in       *instance
	broker   *outsider
	log      []*kgo.Record
	clusters map[string]*cluster
}

// cluster is the model of one cluster's records, which no other's affect.
type cluster struct {
	*model.Ledger
	records   []model.Record
	sequences []int64 // each record's in the whole log
}

// newAudit waits until the books have caught up with a log that has stopped growing.
func (s *site) newAudit() *auditor {
	s.t.Helper()
	a := &auditor{site: s, in: s.instances[0], broker: s.outsider(), clusters: map[string]*cluster{}}
	must.Eventually(s.t, func() error {
		status, err := a.in.api().Status(s.t.Context(), true)
		if err != nil {
			return err
		}
		if a.log, err = a.broker.read(s.eventsTopic()); err != nil {
			return err
		}
		if status.Sequence != int64(len(a.log)) || status.Lag == nil || *status.Lag != 0 {
			return fmt.Errorf("the log has %d records, and status says %s", len(a.log), line(status))
		}
		return a.in.hasMetrics(fmt.Sprint("allocledger_sequence ", len(a.log)), "allocledger_lag_records 0")
	})
	a.replay()
	return a
}

func (a *auditor) replay() {
	var recordedAt int64
	rules := events.FirstRules
	for i, record := range a.log {
		name := events.ClusterOf(record.Value)
		if a.clusters[name] == nil {
			a.clusters[name] = new(cluster)
		}
		c := a.clusters[name]
		recordedAt = max(recordedAt, record.Timestamp.UnixMilli())
		c.records, c.sequences = append(c.records, model.Record{Time: recordedAt, Value: record.Value, Rules: rules}), append(c.sequences, int64(i+1))
		event, _ := rules.Judge(record.Value, time.UnixMilli(recordedAt))
		rules = rules.After(event)
	}
	for _, c := range a.clusters {
		c.Ledger = model.Replay(c.records)
	}
}

// renumber turns sequences among the cluster's records into those of the whole log.
func (c *cluster) renumber(sequences ...*int64) {
	for _, sequence := range sequences {
		if *sequence != 0 {
			*sequence = c.sequences[*sequence-1]
		}
	}
}

func (a *auditor) naiveHistory() (rows []report.Record) {
	for _, c := range a.clusters {
		for _, row := range c.History(model.Query{}) {
			c.renumber(&row.Sequence, &row.Voids, &row.VoidedBy)
			row.Offset = a.log[row.Sequence-1].Offset
			for i := range row.Anomalies {
				change := &row.Anomalies[i]
				c.renumber(&change.Cause.Sequence, &change.RaisedSequence, &change.ResolvedSequence)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (a *auditor) run() error {
	a.t.Helper()
	want := a.naiveHistory()
	history, err := allPages[report.Record](a.t.Context(), a.in.api(), audit.History.Spec(), model.Query{})
	must.OK(a.t, err)
	err = errors.Join(a.checkAcknowledged(), a.checkCountedOnce(history.Rows),
		sameLines("history", historyLines(want), historyLines(history.Rows)), a.checkReports(), a.checkAnswers(), a.checkReplay())
	if err != nil {
		return err
	}
	var changes, repeats int
	must.Eventually(a.t, func() (err error) {
		changes, repeats, err = a.checkAnomaliesTopic(want)
		return err
	})
	must.Eventually(a.t, a.broker.groupHasCaughtUp)
	a.t.Logf("audited: %d acknowledged, %d in the log, %d answers, %d anomaly changes, %d of them published again",
		len(a.load.acknowledged), len(a.log), len(a.load.answers), changes, repeats)
	return nil
}

func (a *auditor) checkAcknowledged() error {
	if len(a.load.acknowledged) == 0 {
		return errors.New("no event was acknowledged, so the case shows nothing")
	}
	unclaimed := map[int64][]byte{}
	for _, record := range a.log {
		unclaimed[record.Offset] = record.Value
	}
	for _, promised := range a.load.acknowledged {
		if value, found := unclaimed[promised.offset]; !found || !bytes.Equal(value, promised.value) {
			return fmt.Errorf("lost: offset %d was acknowledged for %.300q, and holds %.300q", promised.offset, promised.value, value)
		}
		delete(unclaimed, promised.offset)
	}
	return nil
}

// checkCountedOnce does not rely on the model: of the copies of an event that retries left in the log, at most one has postings.
func (a *auditor) checkCountedOnce(history []report.Record) error {
	counted := map[string]int64{}
	for _, row := range history {
		if row.Outcome != "applied" && len(row.Postings) == 0 {
			continue
		}
		event := string(a.log[row.Sequence-1].Value)
		if first, again := counted[event]; again {
			return fmt.Errorf("counted twice: sequences %d and %d are both %s", first, row.Sequence, event)
		}
		counted[event] = row.Sequence
	}
	return nil
}

func historyLines(rows []report.Record) (all []string) {
	for _, row := range rows {
		for _, text := range slices.Concat(lines(row.Postings), changeLines(row.Anomalies...)) {
			all = append(all, fmt.Sprint(row.Sequence, " ", text))
		}
		row.Sender, row.Hash, row.Data, row.Postings, row.Anomalies = "", "", nil, nil, nil
		all = append(all, fmt.Sprint(row.Sequence, " ", line(row)))
	}
	return all
}

// changeLines leaves out the id and the reason, which the model does not give.
func changeLines(changes ...report.Anomaly) (all []string) {
	for _, change := range changes {
		change.ID, change.Reason = "", ""
		all = append(all, line(change))
	}
	return all
}

func (a *auditor) checkReports() (err error) {
	for _, q := range reports {
		var want []string
		for _, c := range a.clusters {
			want = append(want, q.expect(c.Ledger)...)
		}
		for _, in := range a.instances {
			got, refusal := q.ask(a.t.Context(), in.api(), "")
			must.OK(a.t, refusal)
			err = errors.Join(err, sameLines(q.name, want, got.lines))
		}
	}
	return err
}

// checkAnswers compares every report that was given during the faults with the model at that report's sequence.
func (a *auditor) checkAnswers() error {
	for _, got := range a.load.answers {
		c := a.clusters[got.cluster]
		if c == nil {
			return fmt.Errorf("lost: the log has nothing of the cluster %s", got.cluster)
		}
		known, _ := slices.BinarySearch(c.sequences, got.sequence+1)
		what := fmt.Sprintf("%s at sequence %d", got.question.name, got.sequence)
		if err := sameLines(what, got.question.expect(c.AsOf(int64(known))), got.lines); err != nil {
			return err
		}
	}
	return nil
}

// checkReplay covers the hashes, and the tables that none of the reports above read.
func (a *auditor) checkReplay() error {
	result, err := a.in.api().Verify(a.t.Context(), nil, nil)
	if err == nil && len(result.Differences) > 0 {
		err = fmt.Errorf("verify: %+v", result.Differences)
	}
	return err
}

// checkAnomaliesTopic reads as a consumer should: it drops the ids that it has seen.
func (a *auditor) checkAnomaliesTopic(history []report.Record) (changes, repeats int, err error) {
	published, err := a.broker.read(a.kafka.Prefix + ".anomalies")
	if err != nil {
		return 0, 0, err
	}
	var want, got []string
	for _, row := range history {
		want = append(want, changeLines(row.Anomalies...)...)
	}
	seen, latest := map[string][]byte{}, int64(0)
	for _, record := range published {
		var event struct {
			ID   string
			Data report.Anomaly
		}
		must.OK(a.t, json.Unmarshal(record.Value, &event))
		sequence := max(event.Data.RaisedSequence, event.Data.ResolvedSequence)
		switch first, repeated := seen[event.ID]; {
		case repeated && !bytes.Equal(first, record.Value):
			a.t.Fatalf("one id was published as\n%s and as\n%s", first, record.Value)
		case repeated:
			continue
		case sequence < latest:
			a.t.Fatalf("a change of sequence %d was first published after one of %d", sequence, latest)
		}
		seen[event.ID], latest, got = record.Value, sequence, append(got, changeLines(event.Data)...)
	}
	return len(got), len(published) - len(got), sameLines("the anomalies topic", want, got)
}
