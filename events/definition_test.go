package events

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// delivery is a type of fact as a new file would define it, with a field of every kind.
type delivery struct {
	Source string // a name that Data has too
	Due    time.Time
	Crates []crate
	Counts map[string]int64
}

type crate struct {
	Name  string
	Racks int64
}

func (d *delivery) check() error {
	if d.Source == "nowhere" {
		return errors.New("source: must be somewhere")
	}
	return nil
}

func defineDelivery(t *testing.T) Type {
	d := fact(Definition{Type: "racks.delivered", since: 2, optional: "label"},
		required("source", aText, func(d *delivery) *string { return &d.Source }, "who sent them"),
		optional("due_at", aTime, func(d *delivery) *time.Time { return &d.Due }, "when they were due"),
		optional("crates", listOf(structOf(
			required("name", aName, func(c *crate) *string { return &c.Name }, "its name"),
			optional("racks", aCount, func(c *crate) *int64 { return &c.Racks }, "how many it holds"),
		)), func(d *delivery) *[]crate { return &d.Crates }, "what came"),
		optional("counts", mapOf("count", aCount, 2), func(d *delivery) *map[string]int64 { return &d.Counts }, "parts by name"),
	)
	before := definitions
	definitions, byType[d.Type] = slices.Concat(before, prepared([]*Definition{d})), d
	t.Cleanup(func() { definitions = before; delete(byType, d.Type) })
	return d.Type
}

func TestAllFollowsFromAFactsDefinition(t *testing.T) {
	e := &Event{ID: "1", Source: "s", Cluster: "c", Type: defineDelivery(t), Time: time.UnixMilli(1).UTC(), Needs: 2}
	for flag, values := range map[string][]string{
		"source": {"12"}, "due-at": {"2026-03-01T11:00:00+01:00"}, "crates": {`[{"name":"a","racks":2},{"name":"b"}]`},
		"counts": {"fans=4", "rails=0"}, "label": {" red "}, "reason": {"r"},
	} {
		must.OK(t, e.Set(flag, values))
	}
	const data = `"data":{"source":"12","due_at":"2026-03-01T10:00:00.000Z","crates":[{"name":"a","racks":2},{"name":"b"}],` +
		`"counts":{"fans":4,"rails":0},"label":"red","reason":"r"}`
	const envelope = `"specversion":"1.0","id":"1","source":"s","subject":"c","type":"racks.delivered","time":"1970-01-01T00:00:00.001Z"`
	if got := string(must.Get(Encode(e))(t)); got != "{"+envelope+","+data+"}" {
		t.Errorf("encoded as %s", got)
	}
	if diff := cmp.Diff(e, must.Get(Decode([]byte("{"+data+","+envelope+"}")))(t)); diff != "" || e.About() != AboutFact {
		t.Errorf("with its data first it reads back otherwise:\n%s", diff)
	}
	other := *e
	if other.Fact = (&delivery{Source: "12"}); SameContent(e, &other) {
		t.Error("the fact is no part of the content")
	}
	if other.Type = RulesAdopted; func() error { _, err := Encode(&other); return err }() == nil {
		t.Error("another type's fact was encoded")
	}

	compiler := jsonschema.NewCompiler()
	must.OK(t, compiler.AddResource("urn:event", must.Get(jsonschema.UnmarshalJSON(bytes.NewReader(Schema())))(t)))
	schema := must.Get(compiler.Compile("urn:event"))(t)
	for data, want := range map[string]string{
		data:                                  "",
		`"data":{"source":""}`:                "",
		`"data":{"reason":"r"}`:               "data.source: is required by racks.delivered",
		`"data":{"source":"a","node":"n"}`:    "data.node: is not a field of racks.delivered, which takes reason, label, source, due_at, crates, counts",
		`"data":{"source":"a","crates":[{}]}`: "data.crates.0.name: is required",
		`"data":{"source":"a","crates":[{"name":"a"},{"x":1}]}`: "data.crates.1.x: is not one of the fields name, racks",
		`"data":{"source":"a","counts":{"a":0.5}}`:              "data.counts.a: must be a whole number from 0 to 2^63-1",
		`"data":{"source":"a","counts":{"a":1,"b":1,"c":1}}`:    "data.counts: has 3 counts, over the limit of 2",
		`"data":{"source":"nowhere"}`:                           "data.source: must be somewhere",
	} {
		for _, record := range []string{"{" + envelope + "," + data + "}", "{" + data + "," + envelope + "}"} {
			if _, err := Decode([]byte(record)); (err == nil) != (want == "") || (err != nil && err.Error() != want) {
				t.Errorf("%s\n got: %v\nwant: %s", record, err, want)
			}
			err := schema.Validate(must.Get(jsonschema.UnmarshalJSON(strings.NewReader(record)))(t))
			if (err == nil) != (want == "" || strings.Contains(data, "nowhere")) {
				t.Errorf("%s\nthe schema says %v", record, err)
			}
			if _, err := FirstRules.Judge([]byte(record), time.Now()); err == nil {
				t.Errorf("%s\nthe first rules say %v", record, err)
			}
		}
	}
}
