package events_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var compileSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(events.Schema()))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:event", document); err != nil {
		return nil, err
	}
	return compiler.Compile("urn:event")
})

func validate(t *testing.T, text string) error {
	t.Helper()
	schema, err := compileSchema()
	if err != nil {
		t.Fatal(err)
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(instance)
}

var update = flag.Bool("update", false, "write schema.json afresh")

func TestSchemaFileIsThatOfTheDefinitions(t *testing.T) {
	if *update {
		must.OK(t, os.WriteFile("schema.json", events.Schema(), 0o644))
	}
	if !bytes.Equal(must.Get(os.ReadFile("schema.json"))(t), events.Schema()) {
		t.Error("schema.json is out of date; run go test ./events -update")
	}
}

func TestSchemaAgreesWithDecode(t *testing.T) {
	for _, s := range samplesWithinSchema() {
		if err := validate(t, s.record); (err == nil) != (s.verdict == valid) {
			t.Errorf("%.300s\nDecode: %s\nschema: %v", s.record, s.verdict, err)
		}
	}
}

func TestSchemaAgreesOnScenariosAndDocs(t *testing.T) {
	paths, _ := filepath.Glob("../test/scenarios/testdata/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, path := range append(paths, "../docs/events.md") {
		text, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			t.Fatal(err)
		}
		if checkLines(t, string(text)) == 0 {
			t.Errorf("%s has no events", path)
		}
	}
}

// checkLines requires both judges to accept each line that starts an object, and counts those lines.
func checkLines(t *testing.T, text string) (count int) {
	t.Helper()
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "{") {
			decode(t, line)
			if err := validate(t, line); err != nil {
				t.Errorf("%s%v", line, err)
			}
			count++
		}
	}
	return count
}
