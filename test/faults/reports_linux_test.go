package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/test/model"
)

// question is a report that both the ledger and the model can give, as lines to compare.
type question struct {
	name   string
	ask    func(ctx context.Context, api *client.Client, cluster string) (answer, error) // of every cluster, if that is ""
	expect func(*model.Ledger) []string
}

type answer struct {
	question *question
	cluster  string
	sequence int64
	lines    []string
}

var (
	afterEveryEvent = time.Now().Truncate(time.Second)

	// Between them, these read the totals, the spans, the rollups and the postings.
	reports = []*question{
		newQuestion(state.Labels.Spec(), model.Query{At: afterEveryEvent}, (*model.Ledger).Labels, func(row state.Label) bool {
			return line(row) != line(state.Label{Cluster: row.Cluster, Label: row.Label, Exclusive: true})
		}),
		newQuestion(state.Nodes.Spec(), model.Query{At: afterEveryEvent}, (*model.Ledger).Nodes, nil),
		newQuestion(usage.Totals.Spec(), model.Query{
			From: time.Unix(1, 0).UTC(), To: time.Date(2025, 1, 1, 0, 20, 0, 0, time.UTC), By: []string{"cluster", "label", "user"},
		}, (*model.Ledger).Usage, nil),
	}
)

// newQuestion compares only the rows that matter, if that is given: the rules let a blank one be listed or not.
func newQuestion[Row any](spec report.Spec, query model.Query, naive func(*model.Ledger, model.Query) []Row, matters func(Row) bool) *question {
	describe := func(rows []Row) []string {
		return lines(slices.DeleteFunc(rows, func(row Row) bool { return matters != nil && !matters(row) }))
	}
	q := &question{name: spec.Name, expect: func(books *model.Ledger) []string { return describe(naive(books, query)) }}
	q.ask = func(ctx context.Context, api *client.Client, cluster string) (answer, error) {
		narrowed := query
		narrowed.Cluster = cluster
		result, err := allPages[Row](ctx, api, spec, narrowed)
		if err != nil {
			return answer{}, err
		}
		return answer{q, cluster, result.Sequence, describe(result.Rows)}, nil
	}
	return q
}

func allPages[Row any](ctx context.Context, api *client.Client, spec report.Spec, query model.Query) (*report.Result[Row], error) {
	values := query.Values()
	all, err := client.Get[Row](ctx, api, spec, values)
	for page := all; err == nil && page.Next != ""; {
		values.Set("cursor", page.Next)
		if page, err = client.Get[Row](ctx, api, spec, values); err == nil {
			all.Rows = append(all.Rows, page.Rows...)
		}
	}
	return all, err
}

func lines[Row any](rows []Row) (all []string) {
	for _, row := range rows {
		all = append(all, line(row))
	}
	return all
}

// line is a row's exact figures in one spelling.
func line[Row any](row Row) string {
	encoded, err := json.Marshal(row)
	if err != nil {
		panic(err)
	}
	return spell(encoded)
}

// spell leaves out zeros, as the API may, ratios, which are floats, and the sentence that words the other fields.
func spell(value json.RawMessage) string {
	var fields map[string]json.RawMessage
	var instant time.Time
	switch {
	case bytes.HasPrefix(value, []byte("{")) && json.Unmarshal(value, &fields) == nil:
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			isRatio := name == "load" || name == "utilization" || name == "share" || strings.HasSuffix(name, "_percent")
			if text := spell(fields[name]); text != "" && !isRatio && name != "sentence" {
				parts = append(parts, name+"("+text+")")
			}
		}
		return strings.Join(parts, " ")
	case slices.Contains([]string{"0", `"0"`, `""`, "false", "null", "[]", `"0001-01-01T00:00:00Z"`}, string(value)):
		return ""
	case bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &instant) == nil:
		return instant.UTC().Format(time.RFC3339Nano)
	}
	return string(value)
}

// sameLines compares in any order, and counts repeats.
func sameLines(what string, want, got []string) error {
	surplus := map[string]int{}
	for _, text := range got {
		surplus[text]++
	}
	for _, text := range want {
		surplus[text]--
	}
	var wrong []string
	for _, text := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[text] != 0 {
			wrong = append(wrong, fmt.Sprintf("%+d %.700s", surplus[text], text))
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d lines are not the model's:\n%s", what, len(wrong), strings.Join(wrong[:min(len(wrong), 6)], "\n"))
}
