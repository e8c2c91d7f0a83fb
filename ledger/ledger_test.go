package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
)

// books applies events one at a time. test/property holds the rules as a whole to a naive model.
type books struct {
	testing.TB
	ledger   *ledger.Ledger
	sequence int64
}

func newBooks(t testing.TB) *books { return &books{TB: t, ledger: ledger.New()} }

// apply describes what an event at so many seconds posts and raises.
func (b *books) apply(kind events.Type, second int64, data string) (effects string) {
	b.Helper()
	b.sequence++
	event, err := events.Decode(fmt.Appendf(nil, `{"specversion":"1.0","id":"%d","source":"s","subject":"c","type":%q,"time":%q,"data":%s}`,
		b.sequence, kind, time.Unix(second, 0).UTC().Format(time.RFC3339), data))
	if err != nil {
		b.Fatal(err)
	}
	all, err := b.ledger.Apply([]ledger.Record{{Sequence: b.sequence, Cluster: "c", Event: event}})
	if err != nil {
		b.Fatal(err)
	}
	for _, p := range all[0].Postings {
		effects += fmt.Sprintf("%d: %+d %s; ", p.Time/1000, p.Sign, p.Size)
	}
	for _, a := range all[0].Raised {
		effects += fmt.Sprintf("%s %s; ", a.Kind, a.Shortfall)
	}
	return effects
}

func (b *books) expect(kind events.Type, second int64, data, want string) {
	b.Helper()
	if got := b.apply(kind, second, data); got != want {
		b.Errorf("%s %s: got %q, want %q", kind, data, got, want)
	}
}

func TestAddingStopsAtTheLargestAmount(t *testing.T) {
	const largest = "9223372036854775807"
	for holder, begin := range map[string]events.Type{"node": events.NodeAdded, "container": events.ContainerAllocated} {
		b := newBooks(t)
		memory := func(amount string) string { return fmt.Sprintf(`{%q:"x","resources":{"memory":%s}}`, holder, amount) }
		b.apply(begin, 1, memory("5"))
		b.expect(events.ResourcesAdded, 2, memory(largest), "2: -1 memory=5; 2: +1 memory="+largest+"; ")
		b.expect(events.ResourcesAdded, 3, memory("1"), "")
		b.expect(events.ResourcesRemoved, 4, memory(largest), "4: -1 memory="+largest+"; 4: +1 ; ")
	}
}

func TestALateEventPostsOnlyItsDifference(t *testing.T) {
	b := newBooks(t)
	cores := func(count int64) string { return fmt.Sprintf(`{"container":"c","resources":{"cpu":%d}}`, count) }
	b.apply(events.ContainerAllocated, 10, cores(1))
	for step := int64(2); step <= 9; step++ {
		b.expect(events.ContainerUpdated, 10*step, cores(step), fmt.Sprintf("%d: -1 cpu=%d; %[1]d: +1 cpu=%[3]d; ", 10*step, step-1, step))
	}
	b.expect(events.ResourcesRemoved, 35, cores(5), "40: +1 cpu=3; 35: -1 cpu=3; 35: +1 ; 40: -1 ; clamped cpu=2; ")
}

// BenchmarkLongLivedContainer takes the same time for each event, however many came before.
func BenchmarkLongLivedContainer(t *testing.B) {
	b := newBooks(t)
	b.apply(events.ContainerAllocated, 0, `{"container":"c","resources":{}}`)
	for t.Loop() {
		b.apply(events.ResourcesAdded, b.sequence, `{"container":"c","resources":{"cpu":1}}`)
	}
}
