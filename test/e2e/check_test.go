package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func (t importTarget) file(name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (t importTarget) run(command string, more ...string) testenv.Outcome {
	t.Helper()
	return t.server.Run(append(strings.Fields(command), more...)...)
}

// expectFindings also runs each finding's command, and holds the exit status to what blocks.
func (t importTarget) expectFindings(flags string, want ...string) {
	t.Helper()
	outcome := t.run("check -o json " + flags)
	var result report.Result[planning.Finding]
	must.OK(t, json.Unmarshal([]byte(outcome.Stdout), &result))
	var got []string
	for _, f := range result.Rows {
		text := f.Kind + render.If(f.Blocking, "!")
		if f.Kind == "uncovered" {
			text += f.From.Format(" 02T15:04") + f.To.Format("..02T15:04")
		} else if f.Share != nil {
			text += fmt.Sprintf(" %.2f", *f.Share)
		}
		got = append(got, text)
		t.script(f.Command).Succeeds()
	}
	if !slices.Equal(got, want) || (outcome.Status == 1) != strings.Contains(fmt.Sprint(want), "!") {
		t.Errorf("check %s: got %q and status %d, want %q", flags, got, outcome.Status, want)
	}
}

func (t importTarget) script(text string) testenv.Outcome {
	shell := exec.Command("bash", "-c", text)
	shell.Env = t.server.Environment()
	return testenv.Run(t, shell)
}

const twoJobs = "JobID|User|Submit|Start|End|NCPUS|NodeList\n" +
	"1|u1|2026-03-01T00:00:00|2026-03-01T00:00:00|2026-03-02T00:00:00|2|n1\n" +
	"2|u2|2026-03-20T00:00:00|2026-03-20T00:10:00|2026-03-21T00:10:00|2|n1\n"

func TestJobRecordsCoverWhatTheyProve(plain *testing.T) {
	t := newImportTarget(plain)
	t.run("record node.added --cluster hpc --time 2026-03-01 --node n1 --resources cpu=8").Succeeds()
	jobs := t.file("jobs.txt", twoJobs)
	t.run("usage --month 2026-03").Exits(0).Hides("may be missing")
	first := t.load("", jobs, "--cluster", "hpc", "--tz", "UTC")
	pin := fmt.Sprint(" --as-of ", t.sequence())
	partly := []string{"uncovered! 01T00:00..02T00:00", "uncovered! 20T00:10..01T00:00"}
	t.expectFindings("--month 2026-03", partly...)
	t.expectFindings("--month 2026-02")
	t.run("usage --month 2026-03").Exits(0, "no source covers cluster hpc from 2026-03-20 00:10:00 to 2026-04-01")

	second := t.load("", jobs, "--cluster", "hpc", "--tz", "UTC", "--covers", "2026-03-01..2026-03-31 23:45")
	t.expectFindings("--month 2026-03")
	t.expectFindings("--month 2026-03"+pin, partly...)
	t.expectFindings("--from 2026-03-01 --to 2026-04-01T00:00:01Z", "uncovered! 31T23:45..01T00:00")
	t.run("void --cluster hpc --reason test --yes --import", second.Import).Succeeds()
	t.expectFindings("--month 2026-03", partly...)
	t.run("void --cluster hpc --reason test --yes --import", first.Import).Succeeds()
	t.expectFindings("--month 2026-03", "uncovered! 01T00:00..01T00:00", "never_allocated")

	// A job that only waited in the dump's window says nothing of the days until it started.
	t.load(strings.ReplaceAll(twoJobs, "2026-03-20T00:00:00", "2026-03-10T00:00:00"), "-", "--cluster", "hpc", "--tz", "UTC")
	t.expectFindings("--month 2026-03", partly[0], "uncovered! 10T00:15..01T00:00")

	t.run("record source.covered --cluster hpc --from 2026-01-01 --to 2999-01-01").Exits(2, "--reason")
	t.run("record source.covered --cluster hpc --from 2026-01-01 --to 2999-01-01 --reason retired").Succeeds()
	t.expectFindings("--month 2026-03")
	t.expectFindings("--from 2026-03-01 --to 2999-01-01", "not_ended!")
	for covers, cause := range map[string]string{"2026-03-01": "FROM..TO", "2026-03-02..2026-03-01": "begin before", "2026-03-01..2999-01-01": "still to come"} {
		t.run("import --tz UTC --covers", covers, jobs).Exits(2, "--covers", cause)
	}
}

func TestRotatedLogsJoinUpByTheirNames(plain *testing.T) {
	t := newImportTarget(plain)
	log := func(name, first, last string) string {
		const class = " INFO org.apache.hadoop.yarn.server.resourcemanager."
		return "printf '%s\\n' '2026-03-" + first + ":00:00,000" + class + "ResourceTrackerService: NodeManager from node " + name + "(cmPort: 1 httpPort: 2) registered " +
			"with capability: <memory:1024, vCores:1>, assigned nodeId " + name + ":1' '2026-03-" + last + ":00:00,000" + class + "ResourceManager: idle' > " + name + "; "
	}
	dir := "cd " + t.TempDir() + "; "
	t.script(dir + log("rm.log.4", "01 00", "01 06") + log("rm.log.3", "01 09", "01 12") + log("rm.log.1", "01 15", "01 18") + log("rm.log", "01 21", "02 00") +
		"allocledger import rm.log* --cluster sized --tz UTC --format yarn-log").Succeeds()
	t.expectFindings("--cluster sized --from 2026-03-01 --to 2026-03-02", "uncovered! 01T12:00..01T15:00", "never_allocated", "never_allocated")
	t.script(dir + log("day.log.2026-03-01", "01 00", "01 06") + log("day.log.2026-03-02", "02 09", "02 12") + log("day.log", "04 09", "05 00") +
		"allocledger import day.log* --cluster dated --tz UTC --format yarn-log").Succeeds()
	t.expectFindings("--cluster dated --from 2026-03-01 --to 2026-03-05", "uncovered! 02T12:00..04T09:00", "never_allocated", "never_allocated")
}

func TestImportsThatBlock(plain *testing.T) {
	t := newImportTarget(plain)
	jobs, whole := t.file("jobs.txt", twoJobs), []string{"--tz", "UTC", "--covers", "2026-03-01..2026-05-01"}
	t.load("", append(whole, jobs, "--cluster", "a")...)
	twin := t.load("", append(whole, jobs, "--cluster", "b")...)
	t.expectFindings("--month 2026-03 --cluster a", "same_file!", "unplaced 1.00")
	t.expectFindings("--month 2026-02")
	t.run("void --cluster b --reason test --yes --import", twin.Import).Succeeds()
	t.expectFindings("--month 2026-03", "unplaced 1.00")

	faulty := t.load(twoJobs+"3|u1|x|y|z|2|n1\n", append(whole, "-", "--cluster", "a", "--skip-invalid")...)
	t.expectFindings("--month 2026-03", "skipped!", "unplaced 1.00")
	t.expectFindings("--month 2026-02")
	t.load("", append(whole, jobs, "--cluster", "a", "--replace", faulty.Import)...)
	t.expectFindings("--month 2026-03", "unplaced 1.00")
}

func TestDoubtsAndAcknowledgements(plain *testing.T) {
	t := newImportTarget(plain)
	record := func(event string) { t.run("record " + event + " --cluster c").Succeeds() }
	record("source.covered --from 2020-01-01 --to 2999-01-01 --reason test")
	record("node.added --time 2020-01-01 --node n1 --resources cpu=8,gpu=1")
	record("container.allocated --time 2020-03-01 --container sure --queue q --node n1 --resources cpu=3")
	record("container.released --time 2020-03-02 --container sure")
	record("container.allocated --time 2020-03-01 --container guessed --resources cpu=1")
	record("container.released --time 2020-03-02 --container guessed --inferred")
	t.expectFindings("--month 2020-03", "inferred 0.25", "unplaced 0.25", "never_allocated")
	record("container.released --time 2020-03-04 --container guessed")
	t.expectFindings("--month 2020-03", "unplaced 0.50", "never_allocated")

	record("container.allocated --time -20d --container old --queue q --node n1 --resources gpu=1")
	t.expectFindings("--from -1d --to -1h", "never_released")
	t.expectFindings("--month 2020-04")
	record("container.allocated --time 2020-05-01 --container long --queue q --node n1 --resources cpu=1")
	record("container.updated --time 2020-05-11 --container long --resources cpu=2")
	record("container.released --time 2020-05-12 --container long")
	t.expectFindings("--from -1d --to -1h")

	record("label.configured --time 2020-04-02 --id same --label a --exclusive")
	t.run("record label.configured --time 2020-04-02 --id same --label b --exclusive --cluster c")
	record("container.released --time 2020-04-03 --container stranger")
	t.expectFindings("--month 2020-04", "anomalies!", "anomalies")
	t.run("anomalies --by kind,container -o csv").Exits(0, "kind,container,count", "unknown_container,stranger,1")
	t.run("anomalies ack --kind conflict --yes").Exits(2, "--reason")
	t.run("anomalies ack --kind conflict --reason known").Exits(0, "would acknowledge 1 conflict")
	t.expectFindings("--month 2020-04", "anomalies!", "anomalies")
	t.run("anomalies ack --kind conflict --reason known --yes").Exits(0, "Acknowledged 1 conflict")
	t.expectFindings("--month 2020-04", "anomalies")
	t.run("anomalies --kind conflict -o json").Exits(0, `"acknowledged": true`, `"resolved": false`)
	t.run("anomalies --unacknowledged").Exits(0, "stranger").Hides("conflict")
	t.run("void --cluster c --type anomaly.acknowledged --reason test --yes").Exits(0, "Voided 1 event")
	t.expectFindings("--month 2020-04", "anomalies!", "anomalies")
}

func TestARejectedRecordBlocksTheMonthsBeforeIt(plain *testing.T) {
	t := newImportTarget(plain)
	flags := t.server.Process.Args()
	kafka := kafkalog.Open(kafkalog.Config{Brokers: strings.Split(flags[slices.Index(flags, "--kafka")+1], ","), Prefix: flags[slices.Index(flags, "--topic-prefix")+1]})
	defer kafka.Close()
	must.Get(kafka.Events().Append(t.Context(), []kafkalog.Record{{Value: []byte("garbage")}}))(t)
	t.expectFindings("--month 2020-03", "anomalies!")
	t.run("anomalies ack --reason known --yes").Exits(0, "Acknowledged 1 rejected")
	t.expectFindings("--month 2020-03")
}
