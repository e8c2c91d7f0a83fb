package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

var generated = model.Generate(7, 150)

const (
	envelope = `{"specversion":"1.0","source":"s","time":"2026-03-01T10:00:00Z",`
	rateSet  = envelope + `"id":"r","subject":"*","type":"rate.set","data":{"from":"2026-01-01T00:00:00Z","resource":"cpu","price":"0.02"}}`
	withNull = envelope + `"id":"n","subject":"late","dataschema":null,"type":"label.configured","data":{"label":"x","exclusive":true}}`
	jobs     = "container,app,user,start,end,cpu\nj1,report,u1,2026-03-01T10:00:00Z,2026-03-01T12:00:00Z,2\nj2,,u2,2026-03-02T10:00:00Z,2026-03-02T10:30:00Z,8\n"
)

// site is a running server of either program, and where it keeps its data.
type site struct {
	*testenv.Server
	t        *testing.T
	kafka    kafkalog.Config
	postgres string
}

func serve(t *testing.T, program testenv.Shell, flags ...string) *site {
	t.Helper()
	s := &site{Server: program.Serve(flags...), t: t}
	status := s.status()
	s.kafka, s.postgres = kafkalog.Config{Brokers: []string{status.Kafka}}, status.Postgres
	if flag := func(name string) string { return flags[slices.Index(flags, name)+1] }; status.Kafka == "" {
		s.kafka, s.postgres = kafkalog.Config{Brokers: strings.Split(flag("--kafka"), ","), Prefix: flag("--topic-prefix")}, flag("--postgres")
	}
	return s
}

func (s *site) status() (status report.Status) {
	s.t.Helper()
	must.OK(s.t, json.Unmarshal([]byte(s.Run("status", "--wait", "-o", "json").Succeeds()), &status))
	return status
}

// produce writes straight to Kafka.
func (s *site) produce(records ...kafkalog.Record) {
	s.t.Helper()
	client := kafkalog.Open(s.kafka)
	defer client.Close()
	must.Get(client.Events().Append(s.t.Context(), records))(s.t)
}

func (s *site) column(query string) []string {
	s.t.Helper()
	conn := must.Get(pgx.Connect(s.t.Context(), s.postgres))(s.t)
	defer conn.Close(s.t.Context())
	rows, _ := conn.Query(s.t.Context(), query)
	return must.Get(pgx.CollectRows(rows, pgx.RowTo[string]))(s.t)
}

// write uses each command that writes, in a cluster of its own.
func write(t *testing.T, shell testenv.Shell, cluster string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "jobs.csv")
	must.OK(t, os.WriteFile(file, []byte(jobs), 0o600))
	shell.Run("import", file, "--cluster", cluster).Succeeds()
	shell.Run("record", "node.added", "--cluster", cluster, "--time", "2026-03-01", "--node", "n1", "--resources", "cpu=8").Succeeds()
	shell.Run("void", "--cluster", cluster, "--user", "u2", "--reason", "a test", "--yes").Exits(0, "Voided 2 events")
	shell.Run("usage", "--cluster", cluster, "--month", "2026-03", "--by", "user").Exits(0, "u1").Hides("u2")
}

// ledger is what the released program said of a ledger that it made.
type ledger struct {
	status                   report.Status
	questions                []string
	tables, csv, json, views map[string]string
}

func fill(old *site) (l ledger) {
	t := old.t
	t.Helper()
	var records []kafkalog.Record
	for _, record := range generated.Records {
		// An adoption is the one record that a later release does not leave rejected.
		if !bytes.Contains(record.Value, []byte(events.RulesAdopted)) {
			records = append(records, kafkalog.Record{Time: record.Time, Value: record.Value})
		}
	}
	old.produce(append(records, kafkalog.Record{Value: []byte(rateSet)}, kafkalog.Record{Value: []byte(withNull)})...)
	write(t, old.Shell, "jobs")
	l.status = old.status()
	l.questions = questions(l.status.Sequence)
	l.tables, l.csv, l.json = ask(old.Shell, l.questions, "table"), ask(old.Shell, l.questions, "csv"), ask(old.Shell, l.questions, "json")
	l.views = views(t, old.postgres, l.status.Sequence)
	return l
}

func (l *ledger) expectWholeIn(s *site) {
	t := s.t
	t.Helper()
	if now := s.status(); now.Sequence != l.status.Sequence || now.HeadHash != l.status.HeadHash || len(now.Problems) > 0 {
		t.Errorf("the status was %+v, and is %+v", l.status, now)
	}
	verify := func(stage string) {
		t.Helper()
		s.Run("verify", "--expect", fmt.Sprint(l.status.Sequence, ":", l.status.HeadHash)).Exits(0)
		expectKept(t, stage, l.json, ask(s.Shell, l.questions, "json"))
		expectSame(t, stage, l.views, views(t, s.postgres, l.status.Sequence))
	}
	verify("after the upgrade")
	oldClient := released(t).Against(s.URL)
	expectSame(t, "the released client", l.tables, ask(oldClient, l.questions, "table"))
	expectSame(t, "CSV", l.csv, ask(s.Shell, l.questions, "csv"))

	// What was rejected stays so under rules that accept the same bytes.
	s.Run("record", "rules.adopted").Exits(0)
	s.produce(kafkalog.Record{Value: []byte(withNull)})
	s.status()
	s.Run("verify").Exits(0)
	s.Run("rebuild").Exits(0)
	verify("after an adoption and a rebuild")
	outcomes := s.column(`SELECT outcome FROM allocledger.events WHERE cluster IN ('*', 'late') ORDER BY sequence`)
	if !slices.Equal(outcomes, []string{"rejected", "rejected", "applied", "applied"}) {
		t.Errorf("the rate, the null, the adoption and the null again are %q", outcomes)
	}

	write(t, oldClient, "more")
	for _, command := range [][]string{{"status"}, {"export", filepath.Join(t.TempDir(), "export")}, {"rebuild"}, {"verify"}} {
		oldClient.Run(command...).Exits(0)
	}
}

func TestAReleasedFolderAndItsExportOpenWhole(t *testing.T) {
	t.Parallel()
	folder, export := []string{"--data-dir", t.TempDir()}, filepath.Join(t.TempDir(), "export")
	old := serve(t, released(t), folder...)
	before := fill(old)
	old.Run("export", export).Succeeds()
	old.Stop().Succeeds()

	t.Run("folder", func(t *testing.T) { before.expectWholeIn(serve(t, testenv.NewShell(t), folder...)) })
	t.Run("export", func(t *testing.T) {
		installation := testenv.Installation(t)
		testenv.NewShell(t).Run(append([]string{"restore", export}, installation...)...).Succeeds()
		before.expectWholeIn(serve(t, testenv.NewShell(t), installation...))
	})
}

func TestAReleasedDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	installation := testenv.Installation(t)
	old := serve(t, released(t), installation...)
	before := fill(old)
	old.Stop().Succeeds()

	testenv.NewShell(t).Run("migrate", "--postgres", old.postgres).Exits(0, fmt.Sprintf("replaying: %d of %[1]d", before.status.Sequence), "up to date")
	upgraded := serve(t, testenv.NewShell(t), installation...)
	if schemas := upgraded.column(generations); !slices.Equal(schemas, []string{"allocledger_books_2"}) {
		t.Errorf("the generations are %q", schemas)
	}
	before.expectWholeIn(upgraded)
}

const generations = `SELECT nspname::text FROM pg_namespace WHERE nspname LIKE 'allocledger_books%'`

func TestAnEditedJournalIsNotUpgraded(t *testing.T) {
	t.Parallel()
	for edit, record := range map[string]int{
		`UPDATE allocledger_books_1.journal SET record = record || ' ' WHERE sequence = 3`: 3,
		`UPDATE allocledger_books_1.journal SET kafka_offset = 0 WHERE sequence = 3`:       3,
		`DELETE FROM allocledger_books_1.journal WHERE sequence = 2`:                       2,
		`DELETE FROM allocledger_books_1.journal WHERE sequence >= 4`:                      4,
	} {
		installation := testenv.Installation(t)
		old := serve(t, released(t), installation...)
		write(t, old.Shell, "jobs")
		old.column(edit + ` RETURNING ''`)
		migrate := []string{"migrate", "--postgres", old.postgres}
		testenv.NewShell(t).Run(migrate...).Exits(1, fmt.Sprintf("record %d is missing or has been changed", record))
		if schemas := old.column(generations); !slices.Equal(schemas, []string{"allocledger_books_1"}) {
			t.Errorf("after %s, the generations are %q", edit, schemas)
		}
		old.Run("rebuild").Succeeds()
		testenv.NewShell(t).Run(migrate...).Succeeds()
	}
}

func TestTheReleaseCanServeWhileItsTablesAreUpgraded(t *testing.T) {
	t.Parallel()
	installation := testenv.Installation(t)
	old := serve(t, released(t), installation...)
	write(t, old.Shell, "jobs")
	migrate := testenv.NewShell(t).Start("migrate", "--postgres", old.postgres)
	nodes := 0
	for ; !migrate.Exited(); nodes++ {
		old.produce(kafkalog.Record{Value: fmt.Appendf(nil, envelope+`"id":"%d","subject":"busy","type":"node.added","data":{"node":"%[1]d","resources":{"cpu":1}}}`, nodes)})
	}
	migrate.Wait().Succeeds()
	upgraded := serve(t, testenv.NewShell(t), installation...)
	upgraded.Run("verify").Exits(0)
	if got := upgraded.column(`SELECT count(*)::text FROM allocledger.nodes WHERE cluster = 'busy'`); got[0] != fmt.Sprint(nodes) {
		t.Errorf("%d nodes were added, and the books have %s", nodes, got[0])
	}
}

func TestAForgottenInstanceCannotWrite(t *testing.T) {
	t.Parallel()
	installation := testenv.Installation(t)
	old := serve(t, released(t), installation...)
	write(t, old.Shell, "jobs")
	const count = `SELECT count(*)::text FROM allocledger.events`
	before := old.column(count)

	testenv.NewShell(t).Run("migrate", "--postgres", old.postgres).Succeeds()
	old.produce(kafkalog.Record{Value: []byte(withNull)})
	must.Eventually(t, func() error {
		if after := old.column(count); !slices.Equal(after, before) {
			t.Fatalf("the released program took the journal from %s records to %s", before, after)
		}
		if !strings.Contains(old.Process.Output(), "projection stopped") {
			return errors.New("the released program has not met the record")
		}
		return nil
	})
	old.Run("rebuild").Exits(1)

	upgraded := serve(t, testenv.NewShell(t), installation...)
	write(t, upgraded.Shell, "more")
	upgraded.Run("verify").Exits(0)
	released(t).Run(append([]string{"serve", "--listen", "127.0.0.1:0"}, installation...)...).Exits(1, "made by a newer allocledger")
}

func TestTablesThatMissedAnAdoptionAreReplayed(t *testing.T) {
	t.Parallel()
	installation := testenv.Installation(t)
	old := serve(t, released(t), installation...)
	const adoption = envelope + `"id":"a","subject":"*","type":"rules.adopted","data":{"version":2}}`
	old.produce(kafkalog.Record{Value: []byte(withNull)}, kafkalog.Record{Value: []byte(adoption)}, kafkalog.Record{Value: []byte(withNull)})
	old.status()
	old.Stop().Succeeds()

	upgraded := serve(t, testenv.NewShell(t), installation...)
	must.Eventually(t, func() error {
		if status := upgraded.status(); status.Rules.Log != 2 || len(status.Problems) > 0 {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
	if outcomes := upgraded.column(`SELECT outcome FROM allocledger.events ORDER BY sequence`); !slices.Equal(outcomes, []string{"rejected", "applied", "applied"}) {
		t.Errorf("the outcomes are %q", outcomes)
	}
}

// The events package holds the first rules to this file, and this holds the file to the release.
func TestTheFrozenVerdictsAreThoseOfTheRelease(t *testing.T) {
	t.Parallel()
	old := serve(t, released(t), testenv.Installation(t)...)
	var records []kafkalog.Record
	var verdicts []string
	for line := range strings.Lines(string(must.Get(os.ReadFile("../../events/testdata/rules-1.txt"))(t))) {
		quoted, verdict, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		records = append(records, kafkalog.Record{Time: time.Now().UnixMilli(), Value: []byte(must.Get(strconv.Unquote(quoted))(t))})
		verdicts = append(verdicts, verdict)
	}
	old.produce(records...)
	old.status()
	stored := old.column(`SELECT coalesce(a.reason, 'ok') FROM allocledger.events e
		LEFT JOIN allocledger.anomalies a ON a.kind = 'rejected' AND a.cause_sequence = e.sequence ORDER BY e.sequence`)
	for i, verdict := range verdicts {
		// The file's verdicts are on the record alone, whenever it was recorded.
		if stored[i] != verdict && (verdict != "ok" || !strings.Contains(stored[i], "more than a day after the time of recording")) {
			t.Errorf("%s\nthe release: %s\n   the file: %s", records[i].Value, stored[i], verdict)
		}
	}
}

// The release believed every timestamp and every restore's header, and its hashes depend on that.
func TestWhatTheReleaseMadeOfOddRecordsStays(t *testing.T) {
	t.Parallel()
	installation, export := testenv.Installation(t), filepath.Join(t.TempDir(), "export")
	old := serve(t, released(t), installation...)
	write(t, old.Shell, "jobs")
	testenv.SetTopic(t, old.kafka.Brokers, old.kafka.Prefix+".events", "message.timestamp.after.max.ms=9223372036854775807")
	old.produce(kafkalog.Record{Value: []byte(rateSet), Headers: []kafkalog.Header{{Key: "allocledger-sequence", Value: []byte("1")}}})
	client := kafkalog.Open(old.kafka)
	defer client.Close()
	must.Eventually(t, func() error {
		_, err := client.Events().Append(t.Context(), []kafkalog.Record{{Value: []byte(withNull), Time: time.Date(2261, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()}})
		return err
	})
	before := old.status()
	old.Run("export", export).Succeeds()
	old.Stop().Succeeds()

	restored := testenv.Installation(t)
	testenv.NewShell(t).Run(append([]string{"restore", export}, restored...)...).Succeeds()
	for _, flags := range [][]string{installation, restored} {
		upgraded := serve(t, testenv.NewShell(t), flags...)
		upgraded.Run("rebuild").Succeeds()
		upgraded.Run("verify", "--expect", fmt.Sprint(before.Sequence, ":", before.HeadHash)).Succeeds()
	}
}
