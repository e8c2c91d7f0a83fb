package yarnlog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// settleTime is how long, on the log's clock, an event waits for the other lines about the same thing.
const settleTime = 5 * time.Second

// moment is a line's place and time.
type moment struct {
	at   sources.Position
	time time.Time
}

// outbox runs held work in the order of the lines that caused it, and sends the events.
type outbox struct {
	sink            sources.Sink
	cluster, source string
	held            []heldWork
	err             error // the sink's first, after which nothing is sent
	gaps            map[gap]*tally
	watch           watching
}

type heldWork struct {
	since time.Time
	run   func()
}

func newOutbox(options sources.Options, sink sources.Sink) *outbox {
	return &outbox{
		sink: sink, cluster: cmp.Or(options.Cluster, sources.DefaultCluster), source: cmp.Or(options.Source, Source), gaps: map[gap]*tally{},
	}
}

// hold runs work once the lines around a moment have been read.
func (o *outbox) hold(when moment, run func()) { o.held = append(o.held, heldWork{when.time, run}) }

// post sends, in its turn, an event that is already complete.
func (o *outbox) post(when moment, eventType events.Type, data events.Data) {
	o.hold(when, func() { o.send(when, eventType, data) })
}

// settle runs the work that has waited long enough.
func (o *outbox) settle(now time.Time) {
	for len(o.held) > 0 && now.Sub(o.held[0].since) > settleTime {
		run := o.held[0].run
		o.held[0], o.held = heldWork{}, o.held[1:]
		run()
	}
}

// drain runs all the work, as if the log's clock had gone on for ever.
func (o *outbox) drain() { o.settle(time.Unix(1<<40, 0)) }

func (o *outbox) send(when moment, eventType events.Type, data events.Data) {
	o.deliver(when.at, &events.Event{Type: eventType, Time: when.time, Data: data})
}

func (o *outbox) sendInferred(when moment, eventType events.Type, data events.Data) {
	o.deliver(when.at, &events.Event{Type: eventType, Time: when.time, Data: data, Inferred: true})
}

func (o *outbox) deliver(at sources.Position, event *events.Event) {
	if o.err != nil {
		return
	}
	event.Cluster, event.Source = o.cluster, o.source
	if err := sources.Identify(event); err != nil {
		o.err = o.sink.Invalid(at, err)
		return
	}
	o.err = o.sink.Event(at, event)
}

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
