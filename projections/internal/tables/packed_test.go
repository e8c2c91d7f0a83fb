package tables

import (
	"reflect"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

func TestPackedEventsComeBackTheSame(t *testing.T) {
	var want []recall.Entry
	for i, rest := range []string{
		`"type":"container.requested","data":{"container":"c","label":"","user":"","tags":{},"resources":{}}`,
		`"type":"container.allocated","inferred":true,"data":{"container":"c","node":"n","label":"é","app":"a","user":"u","queue":"q",
			"reason":"why","tags":{"team":"x","empty":""},"resources":{"cpu":0.5,"memory":9223372036854775807,"fpga":2}}`,
		`"type":"container.updated","data":{"container":"c"}`,
	} {
		event, err := events.Decode([]byte(`{"specversion":"1.0","id":"i","source":"s","subject":"prod","time":"2026-03-01T10:00:00.123Z",` + rest + `}`))
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, recall.Entry{Sequence: 1 << (20 * i), Event: event})
	}
	got := packed(packer(nil).entries(want)).entries(recall.Name{Cluster: "prod", Name: "c"})
	if len(got) != len(want) {
		t.Fatalf("%d events came back", len(got))
	}
	for i := range want {
		a, b := *got[i].Event, *want[i].Event
		sameContent := events.SameContent(&a, &b)
		if a.Data, b.Data = (events.Data{}), (events.Data{}); !sameContent || !reflect.DeepEqual(a, b) || got[i].Sequence != want[i].Sequence {
			t.Errorf("got %+v, want %+v", *got[i].Event, *want[i].Event)
		}
	}
}

func TestPackingKnowsEveryField(t *testing.T) {
	if fields := reflect.TypeFor[events.Event]().NumField() + reflect.TypeFor[events.Data]().NumField(); fields != 27 {
		t.Errorf("events now have %d fields; pack any new one that bears on a container's books", fields)
	}
}
