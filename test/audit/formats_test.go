package audit

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// useLocal points the site at local mode's servers on a folder, and returns what stops them.
func (s *site) useLocal(options local.Options) (stop func()) {
	s.Helper()
	options.Throwaway = true
	stack, err := local.Start(s.Context(), options)
	must.OK(s, err)
	if s.kafka = (kafkalog.Config{Brokers: []string{stack.Kafka}}); !options.SkipPostgres {
		s.postgres = stack.Postgres
	}
	stopped := false
	stop = func() {
		if s.stop(); !stopped {
			stopped = true
			must.OK(s, stack.Close())
		}
	}
	s.Cleanup(stop)
	return stop
}

func (s *site) readGzip(path string) []byte {
	s.Helper()
	file, err := os.ReadFile(path)
	must.OK(s, err)
	inflated, err := gzip.NewReader(bytes.NewReader(file))
	must.OK(s, err)
	text, err := io.ReadAll(inflated)
	must.OK(s, err)
	return text
}

func (s *site) writeGzip(path string, text []byte) {
	s.Helper()
	var file bytes.Buffer
	deflated := gzip.NewWriter(&file)
	_, err := deflated.Write(text)
	must.OK(s, errors.Join(err, deflated.Close(), os.WriteFile(path, file.Bytes(), 0o644)))
}

// The samples are made by test/sample.
func TestEveryStoredFormatOpensWhole(t *testing.T) {
	samples, _ := filepath.Glob("testdata/*")
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	useBroker := func(s *site, sample string) {
		dir := s.TempDir()
		must.OK(s, os.CopyFS(dir, os.DirFS(filepath.Join(sample, "local"))))
		s.useLocal(local.Options{Dir: dir, SkipPostgres: true})
	}
	for _, sample := range samples {
		for name, open := range map[string]func(*site){
			"export": func(s *site) { must.OK(s, s.restore(filepath.Join(sample, "export.jsonl.gz"))) },
			"broker": func(s *site) { useBroker(s, sample) },
			"database": func(s *site) {
				useBroker(s, sample)
				_, err := s.connect().Exec(s.Context(), string(s.readGzip(filepath.Join(sample, "database.sql.gz"))))
				must.OK(s, err)
			},
		} {
			t.Run(filepath.Base(sample)+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := emptySite(t)
				open(s)
				s.start()
				s.status(true)
				var stored map[string]string
				must.OK(s, json.Unmarshal(s.readGzip(filepath.Join(sample, "reports.json.gz")), &stored))
				if status := s.status(false); fmt.Sprint(status.Sequence, ":", status.HeadHash) != stored["head"] {
					t.Errorf("the head was %s, and the status is %+v", stored["head"], status)
				}
				delete(stored, "head")
				for question, want := range stored {
					got := decode(s.answer(question)).(map[string]any)["rows"]
					wanted := decode(want)
					if filepath.Base(sample) == "format-1" && (strings.HasPrefix(question, "labels") || strings.HasPrefix(question, "headroom")) {
						for _, row := range wanted.([]any) {
							delete(row.(map[string]any), "available") // That release had it wrong.
						}
					}
					if err := stillHas(got, wanted); err != nil {
						t.Errorf("%s: %v", question, err)
					}
				}
				s.send(event("later", "container.released", 9, `{"container":"a1"}`))
				s.mustRun("verify")
			})
		}
	}
}

func decode(text string) (value any) {
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	if decoder.UseNumber(); decoder.Decode(&value) != nil || decoder.More() {
		return text
	}
	return value
}

// stillHas lets later versions add fields to a row, and nothing else.
func stillHas(got, want any) error {
	gotRows, _ := got.([]any)
	wantRows, isReport := want.([]any)
	if !isReport || len(gotRows) != len(wantRows) {
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("got %.300v, want %.300v", got, want)
		}
		return nil
	}
	for i, wantRow := range wantRows {
		gotRow, _ := gotRows[i].(map[string]any)
		fields, isRow := wantRow.(map[string]any)
		if !isRow && gotRows[i] != wantRow {
			return fmt.Errorf("item %d: got %v, want %v", i, gotRows[i], wantRow)
		}
		for name, value := range fields {
			if err := stillHas(gotRow[name], value); err != nil {
				return fmt.Errorf("row %d, %s: %w", i, name, err)
			}
		}
	}
	return nil
}

func TestLocalModeReplaysWhenPostgresChangesItsMajorVersion(t *testing.T) {
	t.Parallel()
	s, dir := &site{T: t}, t.TempDir()
	stop := s.useLocal(local.Options{Dir: dir})
	s.start()
	story(s)
	before := s.reports()
	stop()

	must.OK(s, os.WriteFile(filepath.Join(dir, "postgres", "PG_VERSION"), []byte("13\n"), 0o600))
	s.useLocal(local.Options{Dir: dir})
	s.start()
	s.status(true)
	s.expectReports(before)
	if kept, _ := filepath.Glob(filepath.Join(dir, "postgres?*", "PG_VERSION")); len(kept) != 1 {
		t.Errorf("the databases set aside are %v", kept)
	}
}
