package events_test

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var farAhead = time.Date(9999, 12, 31, 23, 0, 0, 0, time.UTC)

// The file has what the first release said of each record, and test/upgrade holds it to that release. It is never made afresh.
func TestTheFirstRulesKeepTheirVerdicts(t *testing.T) {
	for line := range strings.Lines(string(must.Get(os.ReadFile("testdata/rules-1.txt"))(t))) {
		quoted, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		text := must.Get(strconv.Unquote(quoted))(t)
		first, err := events.FirstRules.Judge([]byte(text), farAhead)
		if got := errorText(err); got != strings.TrimPrefix(want, "ok") {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
		switch latest, latestErr := events.Decode([]byte(text)); {
		case err == nil && (latestErr != nil || latest.Needs != 0 || !events.SameContent(first, latest)):
			t.Errorf("%s\nthe latest rules read it as %+v, %v", text, latest, latestErr)
		case err != nil && latestErr == nil && latest.Needs <= events.FirstRules:
			t.Errorf("%s\nis not marked as needing later rules", text)
		}
	}
}

func TestOnlyAValidAdoptionOfKnownRulesMovesThem(t *testing.T) {
	adoption := func(version string) string { return typed(events.RulesAdopted, `"version":`+version) }
	for _, c := range []struct {
		before events.Rules
		record string
		after  events.Rules
	}{
		{1, adoption("2"), 2}, {1, string(must.Get(events.Encode(events.Rules(2).Adoption(time.Now())))(t)), 2},
		{2, adoption("1"), 2}, {1, adoption("99"), 1}, {2, adoption("99"), 2}, {1, adoption(`"2"`), 1}, {1, adoption("0"), 1},
		{1, strings.Replace(adoption("2"), "2026", "9999", 1), 1}, {1, record("x", "null"), 1},
	} {
		event, _ := c.before.Judge([]byte(c.record), time.Now())
		if got := c.before.After(event); got != c.after {
			t.Errorf("%s under rules %d leads to %d", c.record, c.before, got)
		}
	}
	_, err := events.Decode([]byte(adoption("99")))
	if version, _ := errors.AsType[events.UnknownRulesError](err); version != 99 {
		t.Errorf("got %v", err)
	}
}
