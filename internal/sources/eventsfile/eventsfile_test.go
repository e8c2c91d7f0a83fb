package eventsfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
)

type transcript struct {
	lines  []string
	events []*events.Event
}

func (s *transcript) Record(at sources.Position, event *events.Event, record []byte) error {
	s.lines, s.events = append(s.lines, fmt.Sprintf("%s %s", at, record)), append(s.events, event)
	return nil
}

func (s *transcript) Invalid(at sources.Position, cause error) error {
	s.Note(fmt.Sprintf("%s invalid: %v", at, cause))
	return nil
}

func (s *transcript) Note(message string) { s.lines = append(s.lines, message) }

const (
	open    = `{"specversion":"1.0", "id":"1","source":"s","subject":"c","time":"2026-03-01T01:00:00+01:00",`
	removal = open + `"type":"node.removed","data":{"node":"\u006e"}`
)

var cases = []struct {
	name, content string
	options       Options
	want          string // a part of the transcript
}{
	{"bytes are kept", "\n " + removal + "} \n", Options{Import: "I"}, "f:2 " + removal + `,"import":"I"}`},
	{"an import of its own", removal + `,"import":"A"}`, Options{Import: "I"}, `"import":"I/A"}`},
	{"an import under an escaped key", removal + `,"impor\u0074":"A"}`, Options{Import: "I"}, `"impor\u0074":"I/A"}`},
	{"an empty object", "{}", Options{Import: "I"}, "specversion: is required"},
	{"a lost closing brace", removal, Options{Import: "I"}, "f:1 invalid: the JSON ends too soon"},
	{"an import that is no string", removal + `,"import":5}`, Options{Import: "I"}, "import: must be a string"},
	{"a void follows its source", open + `"type":"event.voided","data":{"source":"s","id":"0","reason":"r"}}`, Options{Cluster: "CC", Source: "SS"},
		`"source":"SS","subject":"CC","time":"2026-03-01T01:00:00+01:00","type":"event.voided","data":{"source":"SS","id":"0"`},
	{"a missing subject", strings.Replace(removal, `"subject":"c",`, "", 1) + "}", Options{Cluster: "C"}, `,"subject":"C"}`},
	{"clusters that merge", removal + "}\n" + strings.Replace(removal, `"c"`, `"d"`, 1) + "}", Options{Cluster: "C"}, `"c" and "d" both became "C"`},
	{"another spelling of the time", strings.Replace(removal, "T01", " 01", 1) + "}", Options{}, `"time":"2026-03-01T00:00:00Z"`},
	{"a local time", strings.Replace(removal, "+01:00", "", 1) + "}", Options{}, "--tz"},
	{"a cut first line", open + "\n" + removal + "}", Options{}, "f:1 invalid: the JSON ends too soon\nf:2 {"},
	{"an array", "[\n" + removal + "},\n5,\n" + removal + "\n}\n]", Options{}, "f:3 invalid: the event is not a JSON object\nf:4 {"},
	{"indented objects", "{\n" + removal[1:] + "\n}\n{\n" + removal[1:] + "\n}", Options{}, `f:4 {"specversion":"1.0","id"`},
	{"a repeated key in an array", "[" + removal + `,"id":"2"}]`, Options{}, `the key "id" is repeated`},
	{"a repeated key that a flag replaces", removal + `,"subject":"d"}`, Options{Cluster: "C"}, `the key "subject" is repeated`},
	{"a cut array", "[\n" + removal + "}\n", Options{}, "the JSON ends too soon"},
	{"bad syntax in an array", "[\n" + removal + "},\n{\n\n\"id\": NaN}]", Options{}, "f:5: not valid JSON"},
}

func read(content string, options Options) *transcript {
	s := new(transcript)
	if err := Read(rowstest.File(content), options, s); err != nil {
		s.Note(err.Error())
	}
	return s
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		if got := strings.Join(read(c.content, c.options).lines, "\n"); !strings.Contains(got, c.want) {
			t.Errorf("%s: got\n%s\nwant in it\n%s", c.name, got, c.want)
		}
	}
}

// FuzzRead checks that setting attributes changes nothing else about an event.
func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		plain, changed := read(content, Options{}), read(content, Options{Cluster: "C", Import: "I"})
		for i, event := range changed.events {
			if event.Cluster != "C" || !strings.HasPrefix(event.Import, "I") {
				t.Errorf("got the cluster %q and the import %q", event.Cluster, event.Import)
			}
			if len(plain.lines) == len(plain.events) && len(plain.events) == len(changed.events) && !events.SameContent(event, plain.events[i]) {
				t.Errorf("got %v, want %v", event, plain.events[i])
			}
		}
	})
}

func FuzzStampingAgreesWithEditing(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(strings.TrimSpace(c.content)))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		r := rewriter{Options: Options{Import: "I"}}
		_, want, wantErr := r.edit(record)
		stamped := line{record: record}
		if r.stampAndDecode(&stamped); stamped.event != nil && (wantErr != nil || string(stamped.record) != string(want)) {
			t.Errorf("got %s, want %s and %v", stamped.record, want, wantErr)
		}
	})
}
