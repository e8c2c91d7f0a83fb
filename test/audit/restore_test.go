package audit

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/allocledger/allocledger/internal/log/archive"
	"github.com/allocledger/allocledger/internal/log/journal"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func (s *site) export() string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "log.jsonl.gz")
	s.mustRun("export", path)
	return path
}

func (s *site) restore(path string) error {
	_, err := archive.Restore(s.Context(), path, s.kafka, s.postgres)
	return err
}

func TestAnExportFromPostgresAloneRestoresEverything(t *testing.T) {
	s := busySite(t)
	s.send(event("by the API", "node.added", 0, `{"node":"n","resources":{"cpu":1}}`))
	s.append(kafkalog.Record{}, kafkalog.Record{Value: []byte("\x00\xff"), Headers: []kafkalog.Header{{Key: journal.SenderHeader, Value: []byte("\x00\xff")}}})
	before := s.reports()
	s.stop()
	s.deleteTopic()
	s.start()
	s.awaitProblem("is gone")
	path := s.export()

	fresh := emptySite(t)
	must.OK(fresh, fresh.restore(path))
	expectError(t, fresh.restore(path), "needs an empty installation")
	fresh.start()
	fresh.expectReports(before)
	fresh.mustRun("verify")
	expectError(t, s.restore(path), "needs an empty installation")
}

func TestAnInterruptedRestoreGoesOnAndItsRepeatsTakeNoSequence(t *testing.T) {
	s := busySite(t)
	path, want := s.export(), s.status(false)
	fresh := emptySite(t)
	topic := fresh.topics().Events()
	must.OK(fresh, topic.Ensure(t.Context(), true))
	page, err := s.topics().Events().Fetch(t.Context(), 0, 0)
	must.OK(s, err)
	begun := page.Records[:3]
	for i := range begun {
		begun[i].Headers = []kafkalog.Header{{Key: "allocledger-sequence", Value: []byte(strconv.Itoa(i + 1))}}
	}
	_, err = topic.Append(t.Context(), slices.Concat(begun, begun[:2]))
	must.OK(fresh, err)

	must.OK(fresh, fresh.restore(path))
	fresh.start()
	if got := fresh.status(true); got.Sequence != want.Sequence || got.HeadHash != want.HeadHash {
		t.Errorf("got the head %d:%s, want %d:%s", got.Sequence, got.HeadHash, want.Sequence, want.HeadHash)
	}
	receipt := fresh.send(event("next", "node.added", 0, `{"node":"n","resources":{}}`)).Rows[0]
	if receipt.Sequence != want.Sequence+1 || *receipt.Offset != want.Sequence+2 || len(rows[report.Record](fresh, audit.History.Spec(), "id=next")) != 1 {
		t.Errorf("the next event has the receipt %+v", receipt)
	}
}

func TestADamagedExportIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	s := busySite(t)
	exported, scratch := s.export(), filepath.Join(t.TempDir(), "edited")
	read := func(path string) []byte {
		file, err := os.ReadFile(path)
		must.OK(s, err)
		return file
	}
	whole, text := read(exported), s.readGzip(exported)
	edited := func(pattern, replacement string) []byte {
		s.writeGzip(scratch, regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)))
		return read(scratch)
	}
	fresh := emptySite(t)
	for _, damage := range []struct {
		file []byte
		want string
	}{
		{whole[:len(whole)/2], "damaged"},
		{whole[:len(whole)-2], "damaged"},
		{text, "not a file that `allocledger export` wrote"},
		{edited(`"version":1`, `"version":2`), "format version 2"},
		{edited(`(?m)^\{"sequence":9,.*\n`, ""), "sequence 9 of"},
		{edited(`(\{"sequence":9,[^\n]*"sender":")`, "${1}x"), "does not match its hash"},
		{edited(`[^\n]*\n$`, ""), "the file ends before it"},
		{edited(`"head_hash":"`, `"head_hash":"0`), "does not end at the header's hash"},
	} {
		path := filepath.Join(t.TempDir(), "damaged")
		must.OK(s, os.WriteFile(path, damage.file, 0o600))
		expectError(t, fresh.restore(path), damage.want)
	}
	var schemas int
	must.OK(fresh, fresh.connect().QueryRow(t.Context(), `SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'allocledger%'`).Scan(&schemas))
	if _, _, err := fresh.topics().Events().Bounds(t.Context()); schemas != 0 || !errors.Is(err, kafkalog.ErrNoTopic) {
		t.Errorf("there are %d schemas, and the topic gives %v", schemas, err)
	}
}
