package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTheCauseOfALostNodeSurvivesTheImport(plain *testing.T) {
	t := newImportTarget(plain)
	const log, day = "../../internal/sources/yarnlog/testdata/resourcemanager-3.5.0.log", " --from 2026-12-25 --to 2026-12-26"
	// A log that begins between the two lines about the loss has the removal without its reason.
	const removal = "2026-12-25 18:15:03,779"
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile(log))(t)), removal)
	t.load(removal+rest, "-", "--cluster", "prod", "--tz", "Asia/Kolkata")
	t.load("", log, "--cluster", "prod")
	t.run("anomalies --kind unknown_node").Exits(0, "No anomaly")
	t.run("anomalies -o json"+day).Exits(0, `"kind": "node_lost"`, `"resolved": true`)
	t.run("usage --by end_reason"+day).Exits(0, "node_lost", "completed")
	t.run("usage --by end_reason --end-reason Completed"+day).Exits(0, "completed")
	t.run("usage --end-reason evicted"+day).Exits(0, "Nothing")
	t.run("usage --end-reason node-lost"+day).Exits(2, `never seen the reason "node-lost"; the nearest: "node_lost"`)
	t.run("containers --end-reason complete"+day).Exits(2, `the nearest: "completed"`)
	t.run("history --type node.removed").Exits(0, "reason lost")
	t.run("incident"+day).Exits(0, "1 container of queue", "ended as node_lost", "1 node_lost", "localhost:41319 left at 2026-12-25 12:45:03.722 (lost)")
}

func TestNodesThatWentTogetherShareALine(plain *testing.T) {
	t := newImportTarget(plain)
	record := func(event string, more ...string) { t.run("record --cluster c "+event, more...).Succeeds() }
	const hostile = "*a* `b` <i> it's [x](y)"
	for i := range 3 {
		record(fmt.Sprintf("node.added --time 2026-03-01 --node h%d:1 --resources cpu=4", i))
		record(fmt.Sprintf("node.removed --time 2026-03-02T01:00:%d0Z --node h%[1]d:1 --reason lost", i))
	}
	record("node.added --time 2026-03-02T02:00:00Z --node h0:2 --resources cpu=4")
	record("node.added --time 2026-03-02T02:00:30Z --node h1:2 --resources cpu=4")
	record("container.allocated --time 2026-03-01 --container c1 --node h0:1 --resources cpu=1 --queue", hostile)
	record("container.allocated --time 2026-03-01 --container c2 --resources cpu=1 --queue q")
	record("container.released --time 2026-03-02T01:00:00Z --container c2 --reason NODE_FAIL")
	record("label.configured --time 2026-03-02T01:30:00Z --label x --exclusive")
	const window = " --from 2026-03-02T01:00:00Z --to 2026-03-03"
	t.run("incident"+window).Exits(0, "had 12 cores before; nothing at its lowest, from 2026-03-02 01:00:20; and 8 cores after",
		"h0:1, h1:1 left at 2026-03-02 01:00:00 (lost): back at 2026-03-02 02:00:30", "h2:1 left at 2026-03-02 01:00:20 (lost): not back",
		"of queue q ended as node_fail", "sent 1 label.configured")
	t.run("incident -o markdown"+window).Exits(0, "## Nodes", "\\*a\\* \\`b\\` \\<i\\> it's \\[x\\](y)", "```allocledger containers")
	t.run("downtime -o csv"+window).Exits(0, "c,<default>,h0,1,3600,14400,", "c,<default>,h2,0,0,0,0,0,true,2026-03-02T01:00:20Z")
	var result report.Result[planning.Observation]
	must.OK(t, json.Unmarshal([]byte(t.run("incident -o json"+window).Succeeds()), &result))
	for _, line := range result.Rows {
		if shown := t.script(line.Command).Exits(0); line.Who == hostile {
			shown.Exits(0, "c1")
		}
	}
	t.run("incident").Exits(2, "--from")

	// A node that restarts on another port is declared lost only after it is back.
	record("node.added --time 2026-03-05T00:00:00Z --node h0:3 --resources cpu=4")
	record("node.removed --time 2026-03-05T00:10:00Z --node h0:2")
	t.run("downtime --from 2026-03-04 --to 2026-03-06").Exits(0, "No node that matches")
}

func TestAPartitionIsNotFreeWhileAnotherFillsItsNode(plain *testing.T) {
	t := newImportTarget(plain)
	t.run("record node.added --cluster c --time 2026-03-01 --node n1 --label batch --resources cpu=8").Succeeds()
	t.run("record container.allocated --cluster c --time 2026-03-01 --container j --node n1 --label debug --resources cpu=7").Succeeds()
	if free := importedRows[state.Label](t, state.Labels.Spec(), "c", url.Values{"label": {"batch"}})[0].Available; (*free)["cpu"] != "1" {
		t.Errorf("%v is available, want 1 core", free)
	}

	began := time.Now()
	steps := importedRows[usage.Usage](t, usage.Totals.Spec(), "c", url.Values{"from": {"-3h"}, "to": {began.Add(48 * time.Hour).Format(time.RFC3339)}, "step": {"day"}})
	last := steps[len(steps)-1]
	if mean := new(big.Rat).Quo(last.Allocated.Rat("cpu"), big.NewRat(max(last.End.Sub(last.Start).Milliseconds(), 1), 1000)); mean.RatString() != "7" || last.End.After(time.Now()) {
		t.Errorf("the step that has not ended is %+v, an average of %s cores", last, mean)
	}
}

func TestTheContainersBehindAnAdjustment(plain *testing.T) {
	t := newImportTarget(plain)
	for _, name := range []string{"same", "shortened", "voided"} {
		t.run("record container.allocated --cluster c --time 2026-03-31 --resources cpu=1 --container", name).Succeeds()
	}
	since := fmt.Sprint(t.sequence())
	t.run("record container.released --cluster c --time 2026-04-02 --container same").Succeeds()
	t.run("record container.released --cluster c --time 2026-03-31T20:00:00Z --container shortened").Succeeds()
	t.run("record container.allocated --cluster c --time 2026-03-31T23:00:00Z --resources cpu=2 --container late").Succeeds()
	t.run("void --cluster c --container voided --reason test --yes").Succeeds()
	got := map[string]json.Number{}
	for _, row := range importedRows[usage.Container](t, usage.Containers.Spec(), "c", url.Values{"month": {"2026-03"}, "since": {since}}) {
		got[row.Container] = row.Adjustment.Allocated["cpu"]
	}
	if !maps.Equal(got, map[string]json.Number{"shortened": "-14400", "voided": "-86400", "late": "7200"}) {
		t.Errorf("the adjustments are %v", got)
	}
	t.run("containers --month 2026-03 --since", since).Exits(0, "ADJUSTMENT", "-26")
	t.run("containers --since", since).Exits(2, "--since", "window")
}
