package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestVerifyNamesEachEditAndRebuildMendsIt(t *testing.T) {
	s := busySite(t)
	before := s.reports()
	for _, edit := range []struct{ sql, want string }{
		{`UPDATE label_rollups SET cpu = cpu + 1 WHERE level = 5`, "label_rollups: in the row with level 5"},
		{`UPDATE account_rollups SET memory_ms = memory_ms + 1 WHERE level = 2`, "memory_ms is "},
		{`UPDATE user_rollups SET cpu = -cpu, cpu_ms = -cpu_ms`, "user_rollups: in the row with level 1"},
		{`UPDATE records SET skipped = 1 WHERE sequence = 2`, "skipped is 1, but the log gives null"},
		{`UPDATE records SET sequence = -sequence WHERE sequence IN (3, 4); UPDATE records SET sequence = 7 + sequence WHERE sequence < 0`, "records: in the row with sequence 3"},
		{`UPDATE blocks SET records = overlay(records PLACING 'x' FROM starts[5] + 8) WHERE first = 1`, "blocks: in the row with sequence 5: record is "},
		{`UPDATE blocks SET hashes = overlay(hashes PLACING 'other' FROM 8 * 32 + 1) WHERE first = 1`, "blocks: in the row with sequence 9: hash is "},
		{`UPDATE blocks SET starts[3] = -1 WHERE first = 1`, "blocks: in the row with sequence 2: record is "},
		{`DELETE FROM blocks WHERE first = 1`, "blocks: the row with sequence 1 is missing"},
		{`UPDATE loose_records SET record = record || ' '`, "loose_records: in the row with sequence "},
		{`DELETE FROM records WHERE sequence = 6`, "records: the row with sequence 6 is missing"},
		{`DELETE FROM records WHERE sequence = (SELECT sequence FROM checkpoint)`, "is missing"},
		{`UPDATE origins SET sender = 'another'`, "sender is another"},
		{`INSERT INTO reasons VALUES (-1, '', 'hpc', 'another')`, "reasons: the row with id -1"},
		{`INSERT INTO more_postings SELECT * FROM postings LIMIT 1`, "does not follow from the log"},
		{`UPDATE anomalies SET resolved_sequence = 1`, "anomalies: in the row with id "},
		{`UPDATE checkpoint SET last_sha256 = 'x'`, "checkpoint: in the row"},
	} {
		s.tamper(edit.sql)
		found, err := s.ledger.Verify(t.Context(), nil, nil)
		must.OK(s, err)
		mended, err := s.ledger.Rebuild(t.Context(), nil)
		must.OK(s, err)
		for _, result := range []*report.Replay{found, mended} {
			if len(result.Differences) != 1 || !strings.Contains(result.Differences[0].Table+": "+result.Differences[0].Detail, edit.want) {
				t.Errorf("after %s: got %v, want one difference with %q", edit.sql, result.Differences, edit.want)
			}
		}
		if found.Switched || !mended.Switched {
			t.Errorf("after %s: verify switched %t, and rebuild %t", edit.sql, found.Switched, mended.Switched)
		}
	}
	s.expectReports(before)
	s.mustRun("verify")
	s.tamper(`DELETE FROM open_spans`)
	s.server.Run("verify").Exits(1, "open_spans")
}

func TestVerifyComparesEveryTable(t *testing.T) {
	s := busySite(t)
	s.mustRun("record", "rules.adopted") // a fact, so that no table is empty
	var script string
	var tables int
	must.OK(s, s.connect().QueryRow(t.Context(), `SELECT string_agg('DELETE FROM ' || tablename, ';'), count(*) FROM pg_tables
		WHERE schemaname = 'allocledger_books_1' AND tablename NOT IN ('checkpoint', 'schema_migrations')`).Scan(&script, &tables))
	s.tamper(script)
	result, err := s.ledger.Verify(t.Context(), nil, nil)
	if must.OK(s, err); len(result.Differences) != tables {
		t.Errorf("%d tables were emptied, and verify found %v", tables, result.Differences)
	}
}

func TestVerifyChecksHashesNotedEarlier(t *testing.T) {
	s := busySite(t)
	noted := s.status(false)
	s.send(event("more", "node.added", 0, `{"node":"n","resources":{}}`))
	if out := s.mustRun("verify", "--expect", fmt.Sprint(noted.Sequence, ":", noted.HeadHash)); !strings.Contains(out, s.status(false).HeadHash) {
		t.Errorf("verify does not print the head hash:\n%s", out)
	}
	for sequence, want := range map[int64]string{noted.Sequence - 1: "not the expected", noted.Sequence + 2: "the log ends at"} {
		s.server.Run("verify", "--expect", fmt.Sprint(sequence, ":", noted.HeadHash)).Exits(1, want)
	}
}

// publishedThrough waits for the anomaly of a sequence, and returns how many records the anomalies topic then has.
func (s *site) publishedThrough(sequence int64) int64 {
	s.Helper()
	topic := s.topics().Anomalies()
	var offset int64
	must.Eventually(s, func() error {
		last, _, err := topic.Last(s.Context())
		offset = last.Offset
		if err == nil && !strings.Contains(string(last.Value), fmt.Sprintf(`"raised_sequence":%d,`, sequence)) {
			return fmt.Errorf("the last anomaly published is %s", last.Value)
		}
		return err
	})
	return offset + 1
}

func TestReplayGivesEverythingBackAndPublishesNothingAgain(t *testing.T) {
	s := busySite(t)
	raise := func(id string) int64 {
		return s.publishedThrough(s.send(event(id, "node.removed", 0, `{"node":"never"}`)).Rows[0].Sequence)
	}
	published := raise("first")
	for _, replay := range []func(){
		func() { s.mustRun("rebuild") },
		func() {
			s.stop()
			s.postgres = testenv.Postgres(t)
			s.start()
			s.status(true)
		},
	} {
		before := s.reports()
		replay()
		s.expectReports(before)
		if published++; raise(fmt.Sprint(published)) != published {
			t.Fatal("old anomalies were published again")
		}
	}
}

func TestUsersViewsAndTheReaderRoleOutliveARebuild(t *testing.T) {
	s := runningSite(t)
	s.send(
		event("1", "node.added", 0, `{"node":"n","resources":{"cpu":4}}`),
		event("2", "container.allocated", 0, `{"container":"c","node":"n","resources":{"cpu":"1500m"}}`),
	)
	conn := s.connect()
	_, err := conn.Exec(t.Context(), `CREATE VIEW public.own AS SELECT available, allocated_seconds
		FROM allocledger.label_totals, allocledger.usage('2026-03-01 00:00Z', '2026-03-01 00:01Z') WHERE allocated_seconds > 0;
		GRANT SELECT ON public.own TO allocledger_reader`)
	must.OK(s, err)
	s.mustRun("rebuild")

	_, err = conn.Exec(t.Context(), `SET ROLE allocledger_reader; SELECT FROM allocledger.usage_reports, allocledger.usage_daily,
		allocledger.nodes, allocledger.containers, allocledger.events, allocledger.anomalies`)
	must.OK(s, err)
	var got string
	if must.OK(s, conn.QueryRow(t.Context(), `SELECT own::text FROM public.own`).Scan(&got)); got != "(2.5,90)" {
		t.Errorf("the user's view gives %s", got)
	}
	for _, sql := range []string{`DELETE FROM allocledger.anomalies`, `SELECT FROM allocledger_books_2.journal`, `CREATE TABLE allocledger.t ()`} {
		_, err := conn.Exec(t.Context(), sql)
		expectError(t, err, "permission denied")
	}
	var schemas string
	must.OK(s, conn.QueryRow(t.Context(), `SELECT string_agg(nspname, ' ') FROM pg_namespace WHERE nspname LIKE 'allocledger_books%'`).Scan(&schemas))
	if schemas != "allocledger_books_2" {
		t.Errorf("the generations left are %s", schemas)
	}
}
