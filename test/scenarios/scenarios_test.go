// Package scenarios checks small logs with known answers, in the naive model and through Kafka, Postgres and HTTP.
package scenarios

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/resources"
	"github.com/allocledger/allocledger/test/model"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var end = time.Date(2026, 3, 1, 1, 0, 0, 0, time.UTC)

// result is an entry of expected.json.
type result struct {
	Totals           map[string]map[string]resources.Resources `json:"totals"`
	AllocatedSeconds map[string]resources.Resources            `json:"allocated_seconds"`
	OpenAnomalies    map[string]int                            `json:"open_anomalies"`
}

// answers are the reports that a result is read from.
type answers struct {
	labels    []state.Label
	usage     []usage.Usage
	anomalies []report.Anomaly
}

func (a answers) result(t *testing.T) result {
	r := result{map[string]map[string]resources.Resources{}, map[string]resources.Resources{}, map[string]int{}}
	for _, row := range a.labels {
		books := map[string]resources.Resources{}
		for book, amounts := range map[string]report.Amounts{
			"capacity": row.Capacity, "allocated": row.Allocated, "reserved": row.Reserved, "pending": row.Pending,
		} {
			if held := must.Get(amounts.Resources())(t); !held.IsZero() {
				books[book], r.Totals[row.Label] = held, books
			}
		}
	}
	for _, row := range a.usage {
		if spent := must.Get(row.Allocated.Resources())(t); !spent.IsZero() {
			r.AllocatedSeconds[row.Group["label"]] = spent
		}
	}
	for _, row := range a.anomalies {
		r.OpenAnomalies[row.Kind]++
	}
	return r
}

type queries struct{ labels, usage, anomalies model.Query }

func checkEach(t *testing.T, answer func(t *testing.T, log [][]byte, q queries) answers) {
	var expected map[string]result
	if err := json.Unmarshal(must.Get(os.ReadFile("testdata/expected.json"))(t), &expected); err != nil {
		t.Fatal(err)
	}
	files := must.Get(filepath.Glob("testdata/*.jsonl"))(t)
	if len(files) == 0 || len(files) != len(expected) {
		t.Fatalf("there are %d logs and %d expected results", len(files), len(expected))
	}
	for _, file := range files {
		cluster := strings.TrimSuffix(filepath.Base(file), ".jsonl")
		t.Run(cluster, func(t *testing.T) {
			got := answer(t, bytes.Split(bytes.TrimSpace(must.Get(os.ReadFile(file))(t)), []byte("\n")), queries{
				labels:    model.Query{Cluster: cluster, At: end},
				usage:     model.Query{Cluster: cluster, From: end.Add(-time.Hour), To: end, By: []string{"label"}},
				anomalies: model.Query{Cluster: cluster},
			})
			if difference := cmp.Diff(expected[cluster], got.result(t)); difference != "" {
				t.Errorf("-want +got:\n%s", difference)
			}
		})
	}
}

func TestScenariosInTheModel(t *testing.T) {
	checkEach(t, func(_ *testing.T, log [][]byte, q queries) answers {
		var records []model.Record
		for _, line := range log {
			records = append(records, model.Record{Time: end.UnixMilli(), Value: line})
		}
		books := model.Replay(records)
		return answers{books.Labels(q.labels), books.Usage(q.usage), books.Anomalies(q.anomalies)}
	})
}

func TestScenariosInTheLedger(t *testing.T) {
	api := inprocess.Serve(t, server.Config{}).Client
	checkEach(t, func(t *testing.T, log [][]byte, q queries) answers {
		must.Get(api.Send(t.Context(), log, report.SendOptions{Wait: true}))(t)
		return answers{
			must.Get(client.Get[state.Label](t.Context(), api, state.Labels.Spec(), q.labels.Values()))(t).Rows,
			must.Get(client.Get[usage.Usage](t.Context(), api, usage.Totals.Spec(), q.usage.Values()))(t).Rows,
			must.Get(client.Get[report.Anomaly](t.Context(), api, audit.Anomalies.Spec(), q.anomalies.Values()))(t).Rows,
		}
	})
}
