package importer

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources/table"
)

func testOptions() Options {
	var options Options
	options.Dates.Zone, options.Origin = time.UTC, time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)
	options.Note = func(string) {}
	return options
}

func mapped(t *testing.T, kind, mapping string) Options {
	t.Helper()
	options := testOptions()
	mappings, err := table.ParseMap(strings.Split(mapping, ","))
	if err != nil {
		t.Fatal(err)
	}
	options.Table = table.Options{Kind: kind, Map: mappings}
	return options
}

func sample(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// convert returns the events of files with these contents, which are named a, b and so on.
func convert(t *testing.T, options Options, contents ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, content := range contents {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
		if err := os.WriteFile(paths[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	err := Print(t.Context(), &out, paths, options)
	return out.String(), err
}

func mustConvert(t *testing.T, options Options, contents ...string) string {
	t.Helper()
	out, err := convert(t, options, contents...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func decodeAll(t *testing.T, lines string) (all []*events.Event) {
	t.Helper()
	for line := range strings.Lines(lines) {
		event, err := events.Decode([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, event)
	}
	return all
}
