package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestPeaksAndWaitsOfPublishedFilesAreThoseOfAPlainScript(plain *testing.T) {
	data, python := testenv.Data(plain, ".")+"/", testenv.Need(plain, "python3")
	t := newImportTarget(plain)
	for _, c := range []struct {
		kind, file string
		flags      []string
		windows    [][2]int64
	}{
		{"slurm", "slurm/phillips.sacct.gz", []string{"--tz", "UTC", "--columns", phillipsColumns}, [][2]int64{{1482364800, 1483574400}, {1483133000, 1483250000}}},
		{
			"alibaba", "alibaba-gpu-2023/openb_pod_list_default.csv", []string{"--kind", "containers", "--origin", "1970-01-01T00:00:00Z", "--map", alibabaPods},
			[][2]int64{{0, 13_000_000}, {11_000_000, 12_000_017}},
		},
	} {
		t.load("", append(c.flags, data+c.file, "--cluster", c.kind)...)
		for _, window := range c.windows {
			var want map[string]float64
			script := exec.Command(python, "testdata/plain.py", c.kind, data+c.file, fmt.Sprint(window[0]), fmt.Sprint(window[1]))
			must.OK(t, json.Unmarshal([]byte(testenv.Run(t, script).Succeeds()), &want))
			got := map[string]float64{}
			for _, command := range [][]string{{"peaks"}, {"waits", "--per", "app"}} {
				var result report.Result[map[string]any]
				must.OK(t, json.Unmarshal([]byte(t.server.Run(append(command, "--cluster", c.kind, "--by", "queue", "-o", "json",
					"--from", time.Unix(window[0], 0).Format(time.RFC3339), "--to", time.Unix(window[1], 0).Format(time.RFC3339))...).Succeeds()), &result))
				for _, row := range append(result.Rows, result.Totals...) {
					addFigures(got, row)
				}
			}
			if diff := gocmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-8)); diff != "" || len(want) < 20 {
				t.Errorf("%s in %v, of %d figures (-script +ledger):\n%s", c.kind, window, len(want), diff)
			}
		}
	}
	t.load("", data+"alibaba-gpu-2023/openb_node_list_all_node.csv", "--cluster", "alibaba", "--kind", "nodes",
		"--map", "node=sn,label=model,cpu=cpu_milli:m,memory=memory_mib:Mi,gpu=gpu", "--origin", "1970-01-01T00:00:00Z")
	t.server.Run("headroom", "--cluster", "alibaba", "--at", "1970-05-20", "-o", "json").Exits(0, `"available": null`).Hides(`"available": {`)
}

func addFigures(into map[string]float64, row map[string]any) {
	group, what := cmp.Or(row["queue"], "total"), cmp.Or(row["resource"], "waits")
	for name, value := range row {
		if name == "peak_at" {
			at, _ := time.Parse(time.RFC3339, value.(string))
			value = float64(at.Unix())
		}
		if figure, _ := value.(float64); figure != 0 && slices.Contains([]any{"cpu", "gpu", "waits"}, what) {
			into[fmt.Sprint(group, " ", what, " ", name)] = figure
		}
	}
}
