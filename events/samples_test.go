package events_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/events"
)

// record returns a valid event with changes, which are pairs of an attribute and its JSON. Empty JSON leaves it out.
func record(changes ...string) string {
	attributes := map[string]string{
		"specversion": `"1.0"`, "id": `"1"`, "source": `"rm1"`, "subject": `"prod"`,
		"type": `"node.removed"`, "time": `"2026-03-01T10:00:00Z"`, "data": `{"node":"n1"}`,
	}
	for pair := range slices.Chunk(changes, 2) {
		attributes[pair[0]] = pair[1]
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if attributes[name] != "" {
			members = append(members, `"`+name+`":`+attributes[name])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func typed(eventType events.Type, fields string) string {
	return record("type", `"`+string(eventType)+`"`, "data", "{"+fields+"}")
}

func updated(fields string) string { return typed(events.ContainerUpdated, `"container":"c1",`+fields) }

func at(time string) string { return record("time", `"`+time+`"`) }

func quoted(piece string, count int) string { return `"` + strings.Repeat(piece, count) + `"` }

func objectOf(members int) string {
	pairs := make([]string, members)
	for i := range pairs {
		pairs[i] = fmt.Sprintf(`"k%d":"1"`, i)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func padded(size int) string { return record() + strings.Repeat(" ", size-len(record())) }

func decode(t *testing.T, text string) *events.Event {
	t.Helper()
	event, err := events.Decode([]byte(text))
	if err != nil {
		t.Fatalf("%.300s: %v", text, err)
	}
	return event
}

func errorText(err error) string {
	if err == nil {
		return valid
	}
	return err.Error()
}

// sample is a record and Decode's verdict on it.
type sample struct{ record, verdict string }

const (
	valid    = ""
	notNull  = "must not be null; leave the field out instead"
	noNUL    = "must not contain a NUL"
	tooLong  = "has 513 bytes, over the limit of 512"
	notATime = " is not an RFC 3339 time with an offset, such as 2026-03-01T10:00:00Z"
)

func allSamples() []sample {
	return slices.Concat(samplesWithinSchema(), samplesBeyondSchema())
}

func samplesWithinSchema() []sample {
	return slices.Concat(envelopeSamples(), timeSamples(), textSamples(), shapeSamples(), valueSamples(), amountSamples())
}

func envelopeSamples() []sample {
	samples := []sample{
		{" \r\n\t" + record() + "\n", valid},
		{record("inferred", "false", "datacontenttype", `"application/json"`, "x", `{"a":[1,true,"b"]}`), valid},
		{padded(64 << 10), valid},
		{record("x", nested(32)), valid},
		{"", "the event is not a JSON object"},
		{"[" + record() + "]", "the event is not a JSON object"},
		{record() + "{}", "there is more after the event's closing brace"},
		{`{"id":"1"`, "the JSON ends too soon"},
		{`{"data":{"node":"n`, "data.node: the JSON ends too soon"},
		{`{"id":"1",}`, "not valid JSON at byte 10"},
		{record("specversion", `"0.3"`), `specversion: must be "1.0", not "0.3"`},
		{record("id", "1"), "id: must be a string"},
		{record("inferred", `"true"`), "inferred: must be true or false"},
		{record("data", "[]"), "data: must be an object"},
		{record("x", "null", "import", "null", "inferred", "null"), valid},
		{record(`x\u0000`, "null"), `"x\x00": ` + noNUL},
		{record("x", `{"a":[null]}`), "x: " + notNull},
		{record("x", `["\u0000"]`), "x: " + noNUL},
		{record("x", `{"\u0000":1}`), "x: " + noNUL},
		{record(`x\u0000`, "1"), `"x\x00": ` + noNUL},
		{typed("node.exploded", ""), fmt.Sprintf(`type: "node.exploded" is unknown; the types are %v`, events.Types())},
	}
	for _, name := range []string{"specversion", "id", "source", "subject", "type", "time", "data"} {
		samples = append(samples, sample{record(name, ""), name + ": is required"}, sample{record(name, "null"), name + ": is required"})
	}
	return samples
}

func timeSamples() []sample {
	samples := []sample{{at("1960-01-01T00:00:00Z"), "time: 1960-01-01T00:00:00Z is before 1970"}}
	for _, time := range []string{
		"1970-01-01T00:00:00Z", "1969-12-31T23:00:00-01:00", "2028-02-29t10:00:00.123456789012z",
		"2026-03-01T10:00:00.5+23:59", "9999-12-31T23:59:59.999Z",
	} {
		samples = append(samples, sample{at(time), valid})
	}
	for _, time := range []string{
		"", "2026-03-01", "2026-03-01T10:00:00", "2026-03-01 10:00:00Z", "2026-03-01T10:00Z", "2026-03-01T1:00:00.0000Z",
		"2026-03-01T10:00:00,123Z", "2026-03-01T10:00:00.Z", "2026-03-01T10:00:00+0100", "2026-03-01T10:00:00+24:00",
		"2026-03-01T10:00:00+01:60", "2026-02-29T10:00:00Z", "2026-03-01T24:00:00Z", "2016-12-31T23:59:60Z",
	} {
		samples = append(samples, sample{at(time), fmt.Sprintf("time: %q%s", time, notATime)})
	}
	return samples
}

// textSamples tries the limits on every field that holds text.
func textSamples() (samples []sample) {
	attribute := func(name string) func(string) string { return func(v string) string { return record(name, v) } }
	field := func(eventType events.Type, before string) func(string) string {
		return func(v string) string { return typed(eventType, before+v) }
	}
	optional := func(name string) func(string) string {
		return func(v string) string { return updated(`"` + name + `":` + v) }
	}
	for _, f := range []struct {
		path       string
		mayBeEmpty bool
		with       func(value string) string
	}{
		{"id", false, attribute("id")}, {"source", false, attribute("source")}, {"subject", false, attribute("subject")},
		{"import", true, attribute("import")},
		{"data.node", false, field(events.NodeRemoved, `"node":`)},
		{"data.container", false, field(events.ContainerReleased, `"container":`)},
		{"data.source", false, field(events.EventVoided, `"reason":"r","id":"1","source":`)},
		{"data.id", false, field(events.EventVoided, `"reason":"r","source":"s","id":`)},
		{"data.name", true, optional("name")}, {"data.label", true, optional("label")}, {"data.app", true, optional("app")},
		{"data.user", true, optional("user")}, {"data.queue", true, optional("queue")},
		{"data.tags.team", true, func(v string) string { return updated(`"tags":{"team":` + v + "}") }},
	} {
		empty := sample{f.with(`""`), valid}
		if !f.mayBeEmpty {
			empty.verdict = f.path + ": must not be empty"
		}
		samples = append(samples, empty, sample{f.with(quoted("a", 512)), valid}, sample{f.with(quoted(`\u0061`, 512)), valid},
			sample{f.with(quoted("a", 513)), f.path + ": " + tooLong}, sample{f.with(`"a\u0000"`), f.path + ": " + noNUL},
			sample{f.with("1"), f.path + ": must be a string"})
		if strings.HasPrefix(f.path, "data.") {
			samples = append(samples, sample{f.with("null"), f.path + ": " + notNull})
		}
	}
	return samples
}

func valueSamples() []sample {
	share := func(value string) string { return typed(events.QueueConfigured, `"queue":"q","share":`+value) }
	return []sample{
		{updated(`"reason":` + quoted("a", 4096)), valid},
		{updated(`"reason":` + quoted("a", 4097)), "data.reason: has 4097 bytes, over the limit of 4096"},
		{updated(`"tags":` + objectOf(32)), valid},
		{updated(`"tags":` + objectOf(33)), "data.tags: has 33 tags, over the limit of 32"},
		{updated(`"tags":{"":"a"}`), `data.tags."": a tag's name must not be empty`},
		{updated(`"tags":{` + quoted("a", 512) + `:""}`), valid},
		{updated(`"tags":{` + quoted("a", 513) + `:""}`), "data.tags." + quoted("a", 64) + ": the tag's name " + tooLong},
		{updated(`"colour":"red"`), "data.colour: is not a field of any event"},
		{share("0"), valid}, {share("1"), valid}, {share("25e-2"), valid},
		{share("1.000000000000000001"), "data.share: 1.000000000000000001 is not a fraction from 0 to 1"},
		{share("-0.1"), "data.share: -0.1 is not a fraction from 0 to 1"},
		{share(`"0.5"`), "data.share: must be a number from 0 to 1"},
		{typed(events.QueueConfigured, `"queue":"","share":1`), "data.queue: must not be empty"},
		{typed(events.EventVoided, `"source":"s","id":"1","reason":""`), "data.reason: must not be empty"},
		{typed(events.NodeUpdated, `"node":"n1","active":1`), "data.active: must be true or false"},
		{typed(events.ClusterConfigured, `"calculator":"dominant"`), valid},
		{typed(events.ClusterConfigured, `"calculator":"drf"`), `data.calculator: must be "dominant" or "memory", not "drf"`},
	}
}

func sized(amounts string) string { return updated(`"resources":` + amounts) }

func amountSamples() []sample {
	return []sample{
		{sized(`{}`), valid},
		{sized(`{"a":"1m","b":"1k","c":"1M","d":"1G","e":"1T","f":"1P","g":"1Ki","h":"1Mi","i":"1Gi","j":"1Ti","k":"1Pi"}`), valid},
		{sized(`{"a":".5","b":"5.","c":"1E+3k","d":1e-9,"e":-0,"f":"-0.0","memory":9223372036854775807}`), valid},
		{sized(objectOf(64)), valid},
		{sized(objectOf(65)), "data.resources: more than 64 resources"},
		{sized(`"cpu=1"`), `data.resources: must be an object such as {"cpu":2,"memory":"4Gi"}`},
		{sized(`null`), `data.resources: must be an object such as {"cpu":2,"memory":"4Gi"}`},
		{sized(`{"":1}`), "data.resources: a resource name is empty"},
		{sized(`{"\u0000":1}`), `data.resources: "\x00" contains a NUL`},
		{sized(`{"cpu":null}`), "data.resources: cpu: must be a number or a string, not null"},
		{sized(`{"cpu":-1}`), `data.resources: cpu: "-1" is negative`},
		{sized(`{"cpu":"-1"}`), `data.resources: cpu: "-1" is negative`},
		{sized(`{"cpu":" 1"}`), `data.resources: cpu: " 1" is not a number`},
		{sized(`{"cpu":"1K"}`), `data.resources: cpu: "1K" has an unknown suffix; use one of m k M G T P Ki Mi Gi Ti Pi`},
	}
}

// samplesBeyondSchema break only rules that JSON Schema has no words for.
func samplesBeyondSchema() []sample {
	return []sample{
		{padded(64<<10 + 1), "the event has 65537 bytes, over the limit of 65536"},
		{record("id", "\"\xff\""), "the event is not valid UTF-8"},
		{record("data", `{"node":"\ud800 alone"}`), "data.node: not valid JSON at byte 18"},
		{record("id", quoted("é", 257)), "id: has 514 bytes, over the limit of 512"},
		{record("x", nested(33)), "x: is nested more than 32 deep"},
		{record(`\u0069d`, `"2"`), `the key "id" is repeated`},
		{updated(`"container":"c1"`), `data: the key "container" is repeated`},
		{updated(`"tags":{"a":"1","a":"1"}`), `data.tags: the key "a" is repeated`},
		{sized(`{"cpu":1,"cpu":1}`), `data.resources: the key "cpu" is repeated`},
		{record("x", `[{"a":1,"a":1}]`), `x: the key "a" is repeated`},
		{sized(`{"cpu":1,"vcores":1}`), "data.resources: cpu and vcores both give cpu; keep one"},
		{sized(`{"memory":"8192Pi"}`), `data.resources: memory: "8192Pi" is over the limit of 2^63-1 bytes or thousandths`},
		{at("1969-12-31T23:59:59.999Z"), "time: 1969-12-31T23:59:59.999Z is before 1970"},
		{at("1970-01-01T00:59:59+01:00"), "time: 1970-01-01T00:59:59+01:00 is before 1970"},
		{at("9999-12-31T23:00:00-01:00"), "time: 9999-12-31T23:00:00-01:00 is after the year 9999"},
	}
}
