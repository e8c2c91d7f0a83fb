package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// duckDB returns the rows of a query, whose columns are all text.
func (s *site) duckDB(dir, query string) (rows []map[string]string) {
	s.Helper()
	command := exec.Command(testenv.Need(s, "duckdb"), "-json", "-c", query)
	command.Dir = dir
	must.OK(s, json.Unmarshal([]byte(testenv.Run(s, command).Succeeds()), &rows))
	return rows
}

const spanKeys = "cluster,label,queue,user,app,node,tag.cost.centre"

// usageInFiles returns unit-seconds by file, group, book and resource.
func (s *site) usageInFiles(dir string) map[string]string {
	s.Helper()
	found := map[string]string{}
	for _, row := range s.duckDB(dir, `SELECT concat_ws('|', parse_filename(filename, true), cluster, label, queue, user_name, app, node, coalesce(tags['cost.centre'], ''), book, resource) AS key,
			sum((amount * 1000)::HUGEINT * (epoch_ms(end_time) - epoch_ms(start_time)))::TEXT AS by_times, sum((amount * 1000)::HUGEINT * milliseconds)::TEXT AS millionths
		FROM (
			SELECT *, unnest(['cpu', 'memory', 'gpu'] || map_keys(other_resources)) AS resource, unnest([cpu, memory, gpu] || map_values(other_resources)) AS amount
			FROM read_parquet('*.parquet', filename = true))
		WHERE amount > 0 AND book <> 'capacity' GROUP BY 1`) {
		seconds, _ := new(big.Rat).SetString(row["millionths"] + "/1000000")
		if found[row["key"]] = seconds.RatString(); row["by_times"] != row["millionths"] {
			s.Errorf("the times and the lengths differ: %v", row)
		}
	}
	return found
}

func (s *site) usageInMonths(query string, months ...string) map[string]string {
	s.Helper()
	want := map[string]string{}
	for _, month := range months {
		for _, row := range rows[usage.Usage](s, usage.Totals.Spec(), "by="+spanKeys+"&month="+month+query) {
			group := report.Map(strings.Split(spanKeys, ","), func(key string) string { return row.Group[key] })
			for book, amounts := range map[string]report.Amounts{"allocated": row.Allocated, "reserved": row.Reserved, "pending": row.Pending, "preempted": row.Preempted} {
				for resource := range amounts {
					want[month+"|"+strings.Join(group, "|")+"|"+book+"|"+resource] = amounts.Rat(resource).RatString()
				}
			}
		}
	}
	return want
}

func TestDuckDBGetsTheLedgersUsageFromTheSpans(t *testing.T) {
	s := busySite(t)
	s.send(
		event("n", "node.added", 0, `{"node":"wide","resources":{"cpu":3}}`),
		event("huge", "container.allocated", -90, `{"container":"huge","name":"=1+1","resources":{"memory":9223372036854775807,"cpu":"1m","licence":2}}`),
	)
	dir := filepath.Join(t.TempDir(), "spans")
	s.server.Run("spans", dir, "--to", "2026-05-01", "--tz", "America/New_York").Exits(0, "by the months of America/New_York")
	months := report.Map(must.Get(os.ReadDir(dir))(t), func(file os.DirEntry) string { return strings.TrimSuffix(file.Name(), ".parquet") })
	if first := s.status(false).Clusters[1].FirstTime.AddDate(0, 0, 1).Format("2006-01"); months[0] > first || months[len(months)-1] != "2026-04" {
		t.Errorf("the log begins by %s, and the files are %q", first, months)
	}
	want := s.usageInMonths("&tz=America/New_York", months...)
	if difference := cmp.Diff(want, s.usageInFiles(dir)); difference != "" || len(want) < 50 {
		t.Errorf("of %d figures (-ledger +DuckDB):\n%s", len(want), difference)
	}
	// The clocks go forward in March, so it lacks an hour.
	got := s.duckDB(dir, `SELECT (sum(cpu * milliseconds) FILTER (book = 'capacity' AND node = 'wide') / 3600000)::INTEGER::TEXT AS hours,
		max(name) FILTER (container = 'huge') AS name, max(sequence)::TEXT AS sequence FROM '2026-03.parquet'`)[0]
	if want := (map[string]string{"hours": fmt.Sprint(3 * (31*24 - 1)), "name": "=1+1", "sequence": fmt.Sprint(s.status(false).Sequence)}); !cmp.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSpansArePinnedAndReplaceNothingUnasked(t *testing.T) {
	s := busySite(t)
	dir, pin := t.TempDir(), fmt.Sprint(s.status(false).Sequence)
	march := func() []byte { return must.Get(os.ReadFile(filepath.Join(dir, "2026-03.parquet")))(t) }
	s.mustRun("spans", dir, "--month", "2026-03")
	before, usageBefore := march(), s.usageInFiles(dir)
	s.send(event("late", "container.allocated", 5, `{"container":"late","resources":{"cpu":1}}`))

	if s.server.Run("spans", dir, "--month", "2026-03").Exits(1, "--replace"); !bytes.Equal(march(), before) {
		t.Error("a refused run changed the file")
	}
	s.mustRun("spans", dir, "--month", "2026-03", "--replace", "--as-of", pin)
	if difference := cmp.Diff(usageBefore, s.usageInFiles(dir)); difference != "" {
		t.Errorf("as of the same sequence:\n%s", difference)
	}
	s.mustRun("spans", dir, "--month", "2026-03", "--replace", "--cluster", "c")
	if got := s.duckDB(dir, `SELECT string_agg(container) AS containers FROM '*.parquet'`); got[0]["containers"] != "late" {
		t.Errorf("the cluster c has %v", got)
	}
	s.server.Run("spans", dir, "--cluster", "typo").Exits(2, "never seen")
}
