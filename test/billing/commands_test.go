package billing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// office is a ledger in which the queue root.web has held 2 of 8 cores since 2026 began.
type office struct {
	*testing.T
	*testenv.Server
}

const plainTerms = `currency: EUR
zone: Europe/Berlin
owners:
  - {from: 2026-01-01, queue: root.web, team: web}
rates:
  - {from: 2026-01-01, resource: cpu, price: 0.5}
`

func newOffice(t *testing.T) office {
	t.Parallel()
	o := office{t, testenv.Serve(t)}
	o.Dir = t.TempDir()
	const begins = " --cluster prod --time 2025-12-31T23:00:00Z "
	o.run("record node.added" + begins + "--node n1 --resources cpu=8").Succeeds()
	o.run("record container.allocated" + begins + "--container c1 --node n1 --queue root.web --user u1 --resources cpu=2").Succeeds()
	o.run("record source.covered --cluster prod --from 2025-01-01 --to 2999-01-01 --reason test").Succeeds()
	return o
}

func (o office) run(command string) testenv.Outcome {
	o.Helper()
	return o.Server.Run(strings.Fields(command)...)
}

func (o office) apply(text, flags string) testenv.Outcome {
	o.Helper()
	must.OK(o, os.WriteFile(filepath.Join(o.Dir, "terms.yaml"), []byte(text), 0o600))
	return o.run("terms apply terms.yaml " + flags)
}

func TestApplyingAFileOfTerms(t *testing.T) {
	o := newOffice(t)
	o.run("bill --month 2026-01").Exits(1, "not configured")
	o.apply(plainTerms, "").Exits(0, "2026-01", "744.00", "Nothing has changed")
	o.run("terms").Exits(0, "No term")
	o.apply(plainTerms, "--yes").Exits(0, "Recorded 3 terms")
	o.apply(plainTerms, "--yes").Exits(0, "already")
	o.run("bill --month 2026-03").Exits(0, "743.00")
	o.run("status").Exits(0).Hides("*")

	dearer := strings.Replace(plainTerms, "0.5", "0.75", 1)
	o.apply(dearer, "--yes").Exits(0, "1,116.00", "Recorded 1 term, and voided 1")
	o.apply(plainTerms, "--yes").Exits(0, "Recorded 1 term, and voided 1")
	o.apply(plainTerms+"  - {from: 2026-01-01, resource: cpu, queue: root.wbe, price: 1}\n", "").Exits(0, `line 7: queue "root.wbe"`)
	o.apply(plainTerms+"  - {from: 2026-01-01, resource: vcores, price: 1}\n", "--yes").Exits(2, "line 6 and line 7 are equally strong")

	o.run("statement close --month 2026-01 --yes").Exits(0, "744.00")
	o.apply(dearer, "--yes").Exits(1, "2026-01, which is closed", "--backdate")
	o.apply(strings.Replace(plainTerms, "EUR", "USD", 1), "--yes --backdate").Exits(1, "cannot change while a statement stands")
	o.apply(plainTerms+"  - {from: 2026-02, resource: cpu, price: 1}\n", "--yes").Succeeds()
	o.run("terms why --cluster prod --queue root.web.api --at 2026-02-10 -o csv").Exits(0, "true,", "false,")
	o.apply(dearer, "--yes --backdate").Succeeds()
	o.run("statement close --month 2026-02 --yes").Exits(0, "-744.00", "1,116.00", "1,008.00", "1,380.00")
	o.run("statement show --month 2026-01").Exits(0, "744.00")
}

func TestAFaultyFileNamesItsLineAndRecordsNothing(t *testing.T) {
	o := newOffice(t)
	for addition, cause := range map[string]string{
		"  - {from: 2026-02-01, resource: cpu, price: -1}":                "line 7: price",
		"  - {from: 2026-02-01, resource: cpu, price: '0,5'}":             "line 7: price",
		"  - {from: 2026-02-01, resource: cpu, price: 0,5}":               "line 7",
		"  - {from: 2026-02-01, resource: cpu, price: 0.0000000000001}":   "line 7: price",
		"  - {from: 2026-02-01, resource: cpu}":                           "line 7: price is missing",
		"  - {from: 2026-02-01, resource: cpu, price: 1, qeue: a}":        `line 7: "qeue" is not one of`,
		"  - {from: 2026-02-01, resource: cpu, price: 1, queue: }":        "line 7: queue: is empty",
		"  - {from: 2026-02-01, resource: cpu, price: 1, user: [a, b]}":   "line 7: user: must be one value",
		"  - {from: 2026-02-01, to: 2026-01-15, resource: cpu, price: 1}": "line 7: to: must be after from",
		"  - {from: 02/03/2026, resource: cpu, price: 1}":                 "line 7: from",
		"  - {from: now, resource: cpu, price: 1}":                        "line 7: from",
		"  - {from: '2026-03-29 02:30', resource: cpu, price: 1}":         "line 7: from",
		"  - {from: 2026-01-01, resource: cpu, price: 0.50}":              "line 7: this is the same as the term on line 6",
		"rates: []": "line 7",
		"idle:\n  - {from: 2026-01-01, policy: split}":                    "line 8: policy",
		"charges:\n  - {at: 2026-01-01, team: web, amount: 5}":            "line 8: reason",
		"budgets:\n  - {from: 2026-01-01, team: <unassigned>, amount: 5}": "line 8: team",
		"teams: []":                       `line 7: "teams" is not one of`,
		"---\nrates: []":                  "second document",
		"# " + strings.Repeat("x", 2<<20): "limit of 2 MiB",
	} {
		o.apply(plainTerms+addition+"\n", "--yes").Exits(2, cause)
	}
	o.apply(strings.Replace(plainTerms, "Berlin", "Berlim", 1), "--yes").Exits(2, "line 2: zone")
	o.apply("", "--yes").Exits(2, "empty")
	o.run("terms").Exits(0, "No term")
}

func TestWhatWasBilledCannotChange(t *testing.T) {
	o := newOffice(t)
	o.apply("currency: SU\nzone: UTC\n", "--yes").Succeeds()
	o.run("statement close --month 2026-01 --yes").Exits(1, "unassigned, unpriced", "--despite")
	o.run("statement close --month 2026-01 --yes --despite unassigned --reason known").Exits(1, "not complete: unpriced")
	o.apply(strings.Replace(plainTerms, "EUR", "SU", 1), "--yes").Succeeds()
	o.run("statement close --month 2999-01 --yes").Exits(1, "has not ended")
	o.run("statement close --month 2026-01").Exits(0, "744.00", "Nothing has changed")
	o.run("statement show --month 2026-01").Exits(1, "no statement")
	o.run("statement close --month 2026-01 --yes").Succeeds()
	o.run("statement close --month 2026-01 --yes").Exits(1, "closed already")
	o.run("statement close --month 2026-03 --yes").Exits(1, "the next is 2026-02")
	o.run("statement close --month 2026-02 --yes").Succeeds()
	o.run("statement show --month 2026-02 -o focus").Exits(1, "ISO 4217")

	sent := o.run("statement show --month 2026-02 -o json").Succeeds()
	for _, command := range []string{
		"record billing.configured --cluster * --currency USD --zone UTC", "void --cluster * --type billing.configured --reason test --yes",
		"void --cluster * --type statement.lines --reason test --yes", "statement withdraw --month 2026-01 --reason test --yes",
	} {
		if outcome := o.run(command); outcome.Status == 0 || o.run("statement show --month 2026-02 -o json").Succeeds() != sent {
			t.Errorf("%s was not refused: %s", command, outcome.Stdout)
		}
	}
	o.run("anomalies ack --reason test --yes").Succeeds()
	late := `{"specversion":"1.0","id":"1","source":"s","subject":"prod","type":"container.released","time":"2026-01-30T23:00:00Z","data":{"container":"c1"}}`
	o.Reading(late).Run("import", "-", "--dry-run").Exits(0, "closed", "2026-01", "2026-02")
	o.Reading(late).Run("import", "-").Exits(0, "closed", "2026-01", "2026-02")
	o.run("statement withdraw --reason wrong --yes").Exits(0, "2026-02")
	o.run("statement close --month 2026-02 --yes").Exits(0, "-24.00")
	o.run("history --type statement.closed").Exits(0, "void")
	o.run("void --cluster prod --source s --id 1 --reason test").Exits(0, "touches 2026-01, 2026-02")
	o.run("verify").Succeeds()
}

func TestBudgets(t *testing.T) {
	o := newOffice(t)
	berlin := must.Get(time.LoadLocation("Europe/Berlin"))(t)
	end := time.Date(time.Now().Year()+3, 1, 1, 0, 0, 0, 0, berlin)
	hours := end.Sub(time.Date(2026, 1, 1, 0, 0, 0, 0, berlin)).Hours()
	o.apply(plainTerms+fmt.Sprintf(`charges:
  - {at: 2026-01-10, team: web, amount: 56, reason: support}
budgets:
  - {from: 2026-01-15, team: web, amount: 1000}
  - {from: 2026-02-01, team: web, amount: 600}
  - {from: 2026-01-20, to: 2026-02-02, team: web, amount: 3000, resource: cpu}
  - {from: 2026-03-01, to: %s, team: web, amount: %.0f}
`, end.Format(time.DateOnly), hours-1416-36), "--yes").Succeeds()
	o.run("budgets --month 2026-01 -o csv --fail-above 95%").Exits(0,
		"web,,,EUR,2026-01,2026-01,1000,800,200,0.8,800,", "web,,cpu,core-hours,2026-01,2026-02,3000,2832,168,0.944,2832,")
	o.run("budgets --month 2026-01 --fail-above 0.9").Exits(1, "is spent by web")
	o.run("budgets --month 2026-02 -o csv").Exits(0, "2026-02,2026-02,600,672,-72,1.12").Hides("1000")
	// It spends 1 an hour, and the grant is 36 short.
	o.run("budgets --month 2026-03 -o csv").Exits(0, fmt.Sprintf(",%d-12-30", end.Year()-1))
	o.run("budgets --fail-above lots").Exits(2, "fail-above")
	o.run("bill -o json --month "+time.Now().In(berlin).AddDate(0, 1, 0).Format("2006-01")).Exits(0, `"ended": false`)
}

func TestFindingsAboutMoney(t *testing.T) {
	o := newOffice(t)
	o.run("record node.added --cluster prod --time 2026-01-01 --node n2 --label big --resources cpu=4,gpu=1").Succeeds()
	o.run("record container.allocated --cluster prod --time 2026-02-01 --container c2 --queue root.web --resources cpu=9").Succeeds()
	o.apply(plainTerms+"  - {from: 2026-01-01, resource: gpu, price: 1, user: u9}\n", "--yes").Succeeds()
	o.run("check --month 2026-02").Exits(0, "unmatched_term", `"u9"`, "never_allocated")
	o.apply(plainTerms+"  - {from: 2026-01-01, resource: gpu, price: 1}\nidle:\n  - {from: 2026-01-01, policy: shared}\n", "--yes").Succeeds()
	o.run("check --month 2026-02").Exits(1, "never_allocated (blocks)", "idle_in_use (blocks)")
	o.run("check --month 2026-01").Exits(1).Hides("idle_in_use")
}

func TestRecordReadsTimesAsTheReportsShowThem(t *testing.T) {
	ledger := testenv.Serve(t)
	ledger.Run("record", "billing.configured", "--currency", "EUR", "--zone", "Europe/Berlin").Succeeds()
	ledger.Run("record", "node.added", "--cluster", "c", "--node", "n1", "--resources", "cpu=1", "--time", "2026-02-10 03:12").Succeeds()
	ledger.Run("history", "--type", "node.added", "--tz", "UTC").Exits(0, "2026-02-10 02:12:00")
	ledger.Run("record", "source.covered", "--cluster", "c", "--from", "2026-03-01", "--to", "2026-04-01", "--reason", "a test").Succeeds()
	ledger.Run("check", "--month", "2026-03").Succeeds()
}
