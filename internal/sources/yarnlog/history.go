package yarnlog

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// history is the state of the cluster as far as the lines so far show it. It holds only what is still alive.
type history struct {
	out   *outbox
	ahead *hindsight
	now   moment
	run   run

	live    bool             // a collector is following the log, and has reservations from elsewhere
	running map[string]owner // as the collector last saw them

	calculator string
	queues     *queueTree
	shares     map[string]string
	apps       map[string]*app
	containers map[string]*container

	nodes      map[string]*node
	hostLabels map[string]string
	lastAdded  string
	capacity   resources.Resources // of the active nodes, as sent
}

func newHistory(out *outbox, ahead *hindsight) *history {
	return &history{
		out: out, ahead: ahead, queues: ahead.queues(), shares: map[string]string{},
		apps: map[string]*app{}, containers: map[string]*container{}, nodes: map[string]*node{}, hostLabels: map[string]string{},
	}
}

var handlers = map[kind]func(*history, *fact){
	calculatorChosen: (*history).calculatorChosen,
	schedulerChosen:  (*history).calculatorChosen,
	queueEnded:       (*history).queueShare,
	queueShare:       (*history).queueShare,

	nodeRegistered: (*history).nodeRegistered,
	nodeAdded:      (*history).nodeAdded,
	nodeRemoved:    (*history).nodeRemoved,
	nodeUnhealthy:  func(h *history, f *fact) { h.node(f.node).sick = true },
	nodeTransition: (*history).nodeTransition,
	nodeResized:    (*history).nodeResized,
	nodeLabelled:   (*history).nodeLabelled,
	labelsAdded:    (*history).labelsAdded,
	labelsRemoved:  (*history).labelsRemoved,

	appAccepted: (*history).appOwned,
	appOwned:    (*history).appOwned,
	leafChosen:  (*history).appOwned,
	appMoved:    (*history).appMoved,
	appSummary:  (*history).appEnded,

	containerTransition: (*history).containerTransition,
	containerAssigned:   (*history).containerAssigned,
	auditAllocated:      (*history).containerAssigned,
	containerFreed:      (*history).containerFreed,
	auditReleased:       (*history).containerFreed,
	containerPlaced:     (*history).containerPlaced,
	containerPreempted:  func(h *history, f *fact) { h.container(f).cause = events.ReasonPreempted },
	containerRecovered:  (*history).containerRecovered,
	containerResized:    (*history).containerResized,
	containerAbsorbed:   (*history).containerAbsorbed,
	reservationPlaced:   (*history).reservationPlaced,
	reservationSized:    (*history).reservationSized,
	reservationDropped:  (*history).reservationDropped,
}

// apply takes the next line, and returns the sink's error if it has given one.
func (h *history) apply(line *record, now time.Time, from *writer) error {
	if line.fault != nil {
		return h.out.sink.Invalid(line.at, line.fault)
	}
	if h.now.time.Sub(now) > jitter {
		h.out.miss(gapOrder, line.at)
		h.close()
		fresh := newHistory(h.out, h.ahead)
		fresh.live, fresh.running = h.live, h.running
		*h = *fresh
	}
	h.now = moment{line.at, now}
	h.settle(now)
	h.followRun(line.kind, from)
	h.queues.see(&line.fact)
	if handle := handlers[line.kind]; handle != nil {
		handle(h, &line.fact)
	}
	return h.out.err
}

func (h *history) settle(now time.Time) {
	h.out.settle(now)
	if deadline := h.run.recoverBy; !deadline.IsZero() && now.After(deadline) {
		h.endUnrecovered()
	}
}

// close sends all that is held.
func (h *history) close() {
	h.admitRegistered()
	h.out.drain()
	h.endUnrecovered()
	for _, c := range sortedValues(h.containers) {
		if c.started() && c.size == nil {
			h.out.miss(gapSize, c.start.at)
		}
	}
}

func (h *history) finish() error {
	h.close()
	h.out.noteGaps()
	return h.out.err
}

func (h *history) calculatorChosen(f *fact) {
	switch f.value {
	case "DefaultResourceCalculator", "FifoScheduler":
		h.calculator = events.CalculatorMemory
	case "DominantResourceCalculator", "FairScheduler":
		h.calculator = events.CalculatorDominant
	default:
		return
	}
	h.out.post(h.now, events.ClusterConfigured, events.Data{Calculator: h.calculator})
}
