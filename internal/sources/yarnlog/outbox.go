package yarnlog

import (
	"cmp"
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
