package imports

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
)

const settlingVoid = "settle-"

func isSettlingVoid(e *events.Event) bool {
	return e.Source == Source && strings.HasPrefix(e.ID, settlingVoid)
}

// void returns the event that voids a record for the planner's command.
func (p *Planner) void(r *Record) *events.Event {
	void := NewVoid(settlingVoid, r.Sequence, r.Event, p.reason)
	if p.draft != nil {
		void.Import = p.draft.ID
	}
	return void
}

// NewVoid returns the event that voids another. Its id is random, so that nobody can take it beforehand.
func NewVoid(prefix string, sequence int64, target *events.Event, reason string) *events.Event {
	return &events.Event{
		ID: randomID(fmt.Sprint(prefix, sequence)), Source: Source, Cluster: target.Cluster,
		Type: events.EventVoided, Time: target.Time, Data: events.Data{Source: target.Source, ID: target.ID, Reason: reason},
	}
}

func randomID(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:12]) }

// leads reports whether a void goes before the events that are added with it. The others follow them, so that
// no container is for a moment without its start, which would raise anomalies.
func (c *Change) leads(void *Record) bool {
	return isEnd(void.Event) || slices.ContainsFunc(c.After, func(e *events.Event) bool { return identityOf(e) == identityOf(void.Event) })
}
