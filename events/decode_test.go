package events_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

func TestDecodeVerdicts(t *testing.T) {
	for _, s := range allSamples() {
		if _, err := events.Decode([]byte(s.record)); errorText(err) != s.verdict {
			t.Errorf("%.300s\n got: %v\nwant: %s", s.record, err, s.verdict)
		}
	}
}

func TestDecodeKeepsEveryField(t *testing.T) {
	size := resources.Resources{}.With(resources.CPU, resources.Units(2000))
	for text, want := range map[string]events.Data{
		withFields(events.ContainerAllocated, "container", "node", "name", "reason", "resources", "label", "app", "user", "queue", "tags"): {
			Container: "c1", Node: "n1", Name: "worker", Reason: "a test", Resources: &size, Label: new("red"),
			App: new("etl"), User: new("u1"), Queue: new("root.batch"), Tags: map[string]string{"team": "a"},
		},
		updated(`"resources":{},"app":"","tags":{}`):                    {Container: "c1", Resources: new(resources.Resources), App: new(""), Tags: map[string]string{}},
		withFields(events.NodeUpdated, "node", "active"):                {Node: "n1", Active: new(false)},
		typed(events.LabelConfigured, `"label":" A ","exclusive":true`): {Label: new("A"), Exclusive: new(true)},
		typed(events.QueueConfigured, `"queue":"q","share":15e-19`):     {Queue: new("q"), Label: new(""), Share: "0.000000000000000002"},
		withFields(events.ClusterConfigured, "calculator"):              {Calculator: "memory"},
		withFields(events.EventVoided, "source", "id", "reason"):        {Source: "rm2", ID: "7", Reason: "a test"},
	} {
		if diff := cmp.Diff(want, decode(t, text).Data); diff != "" {
			t.Errorf("%s\n%s", text, diff)
		}
	}
}

func TestDecodeKeepsTheEnvelope(t *testing.T) {
	text := []byte(record("time", `"2026-03-01T15:30:00.9999+05:30"`, "import", `"run-1"`, "inferred", "true", "x", "[1, 2]"))
	got, err := events.Decode(text)
	clear(text) // The event must not share the record's memory.
	want := &events.Event{
		ID: "1", Source: "rm1", Cluster: "prod", Type: events.NodeRemoved, Time: time.Date(2026, 3, 1, 10, 0, 0, 999e6, time.UTC),
		Import: "run-1", Inferred: true, Extensions: map[string]json.RawMessage{"x": []byte("[1, 2]")}, Data: events.Data{Node: "n1"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCheckRecordedAt(t *testing.T) {
	event, dayBefore := decode(t, record()), time.Date(2026, 2, 28, 10, 0, 0, 0, time.UTC)
	for recordedAt, want := range map[time.Time]string{
		dayBefore: valid, dayBefore.AddDate(400, 0, 0): valid,
		dayBefore.Add(-time.Millisecond): "time: 2026-03-01T10:00:00.000Z is more than a day after the time of recording, 2026-02-28T09:59:59.999Z",
	} {
		if got := errorText(event.CheckRecordedAt(recordedAt)); got != want {
			t.Errorf("recorded at %v: got %q, want %q", recordedAt, got, want)
		}
	}
	if decode(t, at("9999-01-01T00:00:00Z")).CheckRecordedAt(dayBefore) == nil {
		t.Error("a lead too long for a Duration was accepted")
	}
}

func TestSameContent(t *testing.T) {
	queue := func(fields string) string { return typed(events.QueueConfigured, `"queue":"q",`+fields) }
	release := func(fields string) string { return typed(events.ContainerReleased, `"container":"c1"`+fields) }
	// Records in one group mean the same, and differ from those of every other.
	groups := [][]string{
		{record(), at("2026-03-01T11:00:00.0009+01:00"), record("data", `{ "node": "\u006e1" }`),
			record("id", `"2"`, "source", `"s"`, "import", `"run-1"`, "inferred", "true", "x", "1")},
		{at("2026-03-01T10:00:00.001Z")},
		{typed(events.NodeUpdated, `"node":"n1"`)},
		{typed(events.NodeUpdated, `"node":"n1","active":false`)},
		{typed(events.NodeUpdated, `"node":"n1","active":true`)},
		{sized(`{"cpu":2,"memory":"1Gi"}`), sized(`{"memory-mb":1024,"gpu":0,"vcores":"2000m"}`)},
		{sized(`{"cpu":2.001,"memory":"1Gi"}`)},
		{sized(`{}`), sized(`{"cpu":0}`)},
		{updated(`"reason":""`), updated(`"name":""`)},
		{updated(`"reason":"a"`)}, {updated(`"name":"a"`)}, {updated(`"app":""`)}, {updated(`"user":""`)}, {updated(`"queue":""`)},
		{updated(`"label":""`), updated(`"label":" "`), updated(`"label":"<default>"`), updated(`"label":" <DEFAULT_PARTITION>"`)},
		{updated(`"label":"default"`), updated(`"label":" default "`)},
		{updated(`"label":"Default"`)},
		{updated(`"tags":{}`)},
		{updated(`"tags":{"a":"1","b":"2"}`), updated(`"tags":{"b":"2","a":"1"}`)},
		{updated(`"tags":{"a":"2","b":"1"}`)},
		{queue(`"share":0.5`), queue(`"share":50e-2,"label":""`)},
		{queue(`"share":0`)},
		{release(""), release(`,"resources":{"cpu":0}`)},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, other := range others {
				if got := events.SameContent(decode(t, group[0]), decode(t, other)); got != (i == j) {
					t.Errorf("SameContent is %t for\n%s\n%s", got, group[0], other)
				}
			}
		}
	}
}

func TestClusterOf(t *testing.T) {
	for text, want := range map[string]string{
		record(): "prod", `{"subject":"a"}`: "a", padded(1 << 17): "prod", record("id", "\"\xff\""): "prod",
		record("time", "null", "data", `{"subject":"other","subject":1}`): "prod",

		"": "", "[]": "", `{"subject":"a"`: "", `{"subject":"a","subject":"a"}`: "", record("subject", ""): "",
		record("subject", `""`): "", record("subject", "1"): "", record("subject", `"\u0000"`): "",
		record("subject", "\"\xff\""): "", record("subject", quoted("a", 513)): "",
	} {
		if got := events.ClusterOf([]byte(text)); got != want {
			t.Errorf("%.300s: got %q, want %q", text, got, want)
		}
	}
}

func TestEncodeRefusesWhatDecodeWould(t *testing.T) {
	for want, spoil := range map[string]func(*events.Event){
		"subject: must not be empty":                    func(e *events.Event) { e.Cluster = "" },
		"time: 0001-01-01T00:00:00.000Z is before 1970": func(e *events.Event) { e.Time = time.Time{} },
		"the event is not valid UTF-8":                  func(e *events.Event) { e.Data.Node = "n\xff" },
		"data.node: is required by node.removed":        func(e *events.Event) { e.Data.Node = "" },
		`the key "id" is repeated`:                      func(e *events.Event) { e.Extensions = map[string]json.RawMessage{"id": []byte(`"2"`)} },
	} {
		event := decode(t, record())
		spoil(event)
		if encoded, err := events.Encode(event); errorText(err) != want {
			t.Errorf("got %s, %v; want %s", encoded, err, want)
		}
	}
}

// FuzzDecode checks that verdicts are repeatable, storable and agree with the schema, and that events survive encoding.
func FuzzDecode(f *testing.F) {
	for _, s := range allSamples() {
		if len(s.record) < 1<<10 {
			f.Add([]byte(s.record))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		original := bytes.Clone(text)
		event, err := events.Decode(text)
		cluster := events.ClusterOf(text)
		if _, again := events.Decode(text); errorText(again) != errorText(err) || !bytes.Equal(text, original) {
			t.Fatalf("got %v and then %v, for %q", err, again, text)
		}
		if stored := errorText(err) + cluster; strings.Contains(stored, "\x00") || strings.ToValidUTF8(stored, "") != stored {
			t.Fatalf("Postgres cannot store %q", stored)
		}
		if err != nil {
			return
		}
		if cluster != event.Cluster {
			t.Fatalf("ClusterOf gives %q, not %q", cluster, event.Cluster)
		}
		checkRoundTrip(t, event, len(text))
	})
}

func checkRoundTrip(t *testing.T, event *events.Event, size int) {
	t.Helper()
	encoded, err := events.Encode(event)
	if err != nil && size > events.MaxRecordBytes/2 && strings.HasPrefix(err.Error(), "the event has ") {
		return // Amounts are written in full, so a record can grow past the limit.
	}
	if err != nil || bytes.ContainsRune(encoded, '\n') {
		t.Fatalf("Encode gives %q, %v", encoded, err)
	}
	again := decode(t, string(encoded))
	again.Needs = event.Needs // Encode writes the oldest form that it can.
	compact := cmp.Transformer("compact", func(value json.RawMessage) string {
		var text bytes.Buffer
		_ = json.Compact(&text, value) // Decode accepted it.
		return text.String()
	})
	if diff := cmp.Diff(event, again, compact); diff != "" || !events.SameContent(event, again) {
		t.Fatalf("%s came back changed:\n%s", encoded, diff)
	}
	if err := validate(t, string(encoded)); err != nil {
		t.Fatalf("the schema refuses %s: %v", encoded, err)
	}
}

func BenchmarkDecode(b *testing.B) {
	const envelope = `{"specversion":"1.0","id":"5f0c1d2e3a4b6978","source":"yarn","subject":"prod","time":"2026-03-01T10:00:00.123Z",`
	for name, text := range map[string]string{
		"allocated": envelope + `"type":"container.allocated","data":{"container":"container_1772359200000_0042_01_000007",` +
			`"node":"n17:8041","app":"application_1772359200000_0042","user":"u1","queue":"root.batch","resources":{"cpu":0.5,"memory":4294967296}}}`,
		"released": strings.Replace(envelope, ".123Z", "Z", 1) + `"type":"container.released","data":{"container":"container_1772359200000_0042_01_000007"}}`,
	} {
		b.Run(name, func(b *testing.B) {
			record := []byte(text)
			b.SetBytes(int64(len(record)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := events.Decode(record); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
