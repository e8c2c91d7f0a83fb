package model_test

import (
	"reflect"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/test/model"
)

func TestASeedAlwaysGivesTheSameLog(t *testing.T) {
	if !reflect.DeepEqual(model.Generate(7, 60), model.Generate(7, 60)) {
		t.Error("one seed gave two logs")
	}
	if reflect.DeepEqual(model.Generate(7, 60), model.Generate(8, 60)) {
		t.Error("two seeds gave one log")
	}
}

func TestAFewSeedsReachEveryRule(t *testing.T) {
	reached := map[string]int{}
	for seed := range uint64(24) {
		history := model.Replay(model.Generate(seed, 60).Records).History(model.Query{})
		for _, record := range history {
			count(reached, record, history)
		}
	}
	want := []string{
		"applied", "duplicate", "conflict", "rejected", "stays_void", "nothing_to_void", "raised rejected",
		"book capacity", "book pending", "book reserved", "book allocated", "book preempted",
	}
	for _, kind := range []string{"clamped", "unknown_node", "unknown_container", "already_released", "node_lost", "overcommitted", "conflict"} {
		want = append(want, "raised "+kind, "resolved "+kind)
	}
	want = append(want, "applied rules.adopted")
	for _, kind := range events.FirstRules.Types() {
		if want = append(want, "applied "+string(kind)); kind != events.EventVoided {
			want = append(want, "voided "+string(kind))
		}
	}
	for _, name := range want {
		if reached[name] == 0 {
			t.Errorf("no log has %q", name)
		}
	}
}

func count(reached map[string]int, record report.Record, history []report.Record) {
	reached[record.Outcome]++
	reached[record.Outcome+" "+record.Type]++
	if record.Voids != 0 {
		reached["voided "+history[record.Voids-1].Type]++
	}
	for _, posting := range record.Postings {
		reached["book "+posting.Book]++
	}
	for _, anomaly := range record.Anomalies {
		reached[map[bool]string{false: "raised ", true: "resolved "}[anomaly.Resolved]+anomaly.Kind]++
	}
}
