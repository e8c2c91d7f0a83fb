package yarnlog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/sources"
)

// gap is something that the logs leave unknown, with what to do about it.
type gap string

const (
	gapSize gap = "containers left out because no line gives their size; " +
		"import the audit log along with the main log (rm.audit.logger=INFO,RMAUDIT turns it on)"
	gapStart         gap = "containers that began before these logs; import the earlier logs too"
	gapOwner         gap = "containers whose user or queue these logs do not give; import them along with the other logs of that time"
	gapQueue         gap = "containers whose queue is named without its parents, and was taken to be a child of root"
	gapOpportunistic gap = "opportunistic containers left out; the log gives no size for them and they take no capacity"
	gapResize        gap = "containers counted at their first size because these logs do not show how they were resized; the audit log does"
	gapEnd           gap = "containers whose end was inferred, from a restart that they did not survive or from their application's end"
	gapNode          gap = "nodes in use that registered before these logs, so that their capacity is unknown; " +
		"import the earlier logs too, or run collect yarn with --nodes-since"
	gapNodeResize gap = "node resizes left out because they name a host that has no known node, or several"
	gapTotal      gap = "lines whose cluster total is not the sum of the known nodes"
	gapRestart    gap = "restarts that cannot end what only earlier logs name; import these logs along with the earlier ones, in one command"
	gapOrder      gap = "places where time steps far back, so that what follows was read as a log of its own; check --tz if the clocks changed"
)

type tally struct {
	count int
	first sources.Position
	noted bool
}

func (o *outbox) miss(what gap, at sources.Position) {
	if o.gaps[what] == nil {
		o.gaps[what] = &tally{first: at}
	}
	o.gaps[what].count++
}

// noteGaps tells of each kind of gap once.
func (o *outbox) noteGaps() {
	for _, what := range slices.Sorted(maps.Keys(o.gaps)) {
		if found := o.gaps[what]; !found.noted {
			found.noted = true
			o.sink.Note(fmt.Sprintf("%s (%d, the first at %s)", what, found.count, found.first))
		}
	}
}
