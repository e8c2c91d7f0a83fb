package property

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/test/model"
)

// wholeLogChecks have no as-of, and run once at the end of a script.
var wholeLogChecks = append([]*check{
	{"verify", noQuery, verify}, {"the anomalies topic", noQuery, anomaliesTopic}, {"usage up to now", noQuery, usageStopsAtNow},
}, sqlChecks...)

func noQuery(asker) model.Query { return model.Query{} }

func verify(in *installation, books *model.Ledger, _ question) string {
	result, err := in.api.Verify(in.Context(), nil, nil)
	if err != nil {
		return err.Error()
	}
	if result.Sequence != books.Sequence() || len(result.Differences) > 0 {
		return fmt.Sprintf("at sequence %d of %d: %+v", result.Sequence, books.Sequence(), result.Differences)
	}
	return ""
}

// usageStopsAtNow cannot know the server's now, so it expects a figure between those at the question and at the answer.
func usageStopsAtNow(in *installation, books *model.Ledger, _ question) string {
	until := func(t time.Time) model.Query { return model.Query{From: time.Unix(0, 0).UTC(), To: t} }
	asked := time.Now()
	result, err := client.Get[usage.Usage](in.Context(), in.api, usage.Totals.Spec(), until(asked.UTC().AddDate(1, 0, 0)).Values())
	if err != nil || len(result.Rows) != 1 {
		return fmt.Sprintf("want one row, got %v, %v", result, err)
	}
	most, least, got := books.Usage(until(time.Now()))[0].Allocated, books.Usage(until(asked))[0].Allocated, result.Rows[0].Allocated
	for _, side := range []report.Amounts{most, got} {
		for name := range side {
			if got.Rat(name).Cmp(least.Rat(name)) < 0 || got.Rat(name).Cmp(most.Rat(name)) > 0 {
				return fmt.Sprintf("%s: %s is not from %s to %s", name, got[name], least[name], most[name])
			}
		}
	}
	return ""
}

// anomaliesTopic expects every raise and resolve, in the order of the records behind them. Repeats are allowed.
func anomaliesTopic(in *installation, books *model.Ledger, _ question) string {
	var want []report.Anomaly
	for _, record := range books.History(model.Query{}) {
		want = append(want, record.Anomalies...)
	}
	got, err := published(in, len(want))
	describe := func(all facts, row report.Anomaly) {
		describeAnomaly(all, fmt.Sprintf("resolved=%t ", row.Resolved), row)
	}
	difference := differ(factsOf(want, describe), factsOf(got, describe))
	if err != nil {
		return err.Error() + "\n" + difference
	}
	return difference
}

// published reads the anomalies topic to its end, once that has so many distinct records.
func published(in *installation, count int) ([]report.Anomaly, error) {
	ctx, cancel := context.WithTimeout(in.Context(), time.Minute)
	defer cancel()
	var changes []report.Anomaly
	var offset, lastSequence int64
	seen := map[string]bool{}
	for atEnd := false; !atEnd || len(changes) < count; {
		page, err := in.kafka.Anomalies().Fetch(ctx, offset, 50*time.Millisecond)
		if err != nil {
			return changes, fmt.Errorf("after %d of %d records: %w", len(changes), count, err)
		}
		for _, record := range page.Records {
			var event struct {
				ID, Type, Subject string
				Data              report.Anomaly
			}
			if err := json.Unmarshal(record.Value, &event); err != nil {
				return changes, err
			}
			if seen[event.ID] {
				continue
			}
			sequence := max(event.Data.RaisedSequence, event.Data.ResolvedSequence)
			if sequence < lastSequence || event.Type != map[bool]string{false: "anomaly.raised", true: "anomaly.resolved"}[event.Data.Resolved] {
				return changes, fmt.Errorf("out of order, or of the wrong type: %s", record.Value)
			}
			seen[event.ID], lastSequence, changes = true, sequence, append(changes, event.Data)
		}
		offset, atEnd = page.Next, page.Next >= page.End
	}
	return changes, nil
}
