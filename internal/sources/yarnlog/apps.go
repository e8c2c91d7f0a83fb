package yarnlog

import (
	"cmp"
	"time"

	"github.com/allocledger/allocledger/events"
)

// owner holds names as the log gives them: the queue may lack its parents.
type owner struct{ user, queue string }

// learn takes what a line says, unless it is only a shorter name for the same queue.
func (o *owner) learn(f *fact) {
	o.user = cmp.Or(f.user, o.user)
	if queue := queueOf(f); queue != "" && (isPath(queue) || !hasLeaf(o.queue, queue)) {
		o.queue = queue
	}
}

func queueOf(f *fact) string {
	if f.kind == appAccepted && f.value != "" {
		return QueuePath(f.queue) // The Fair Scheduler leaves out nothing but the root.
	}
	return f.queue
}

type app struct {
	id string
	owner
	seen       time.Time
	ended      bool
	containers map[string]*container
	reserved   *container // its latest reservation
	resizes    []resize
}

func (h *history) app(id string) *app {
	a := h.apps[id]
	if a == nil {
		a = &app{id: id, owner: h.ahead.owners[id], containers: map[string]*container{}}
		h.apps[id] = a
	}
	a.seen = h.now.time
	return a
}

func (h *history) appOwned(f *fact) {
	a := h.app(f.app)
	a.learn(f)
	// The Fair Scheduler logs the queue that was asked for, which its placement rules may have overruled.
	if placed := h.ahead.owners[f.app].queue; f.kind == appAccepted && f.value != "" && placed != "" && len(a.containers) == 0 {
		a.queue = placed
	}
}

func (h *history) appMoved(f *fact) {
	a := h.app(f.app)
	a.queue = f.to
	path, _ := h.queues.path(f.to)
	for _, c := range sortedValues(a.containers) {
		if !c.ended() && (c.started() && c.size != nil || c.reserved() && !h.live) {
			h.out.post(h.now, events.ContainerUpdated, events.Data{Container: c.id, Queue: &path})
		}
	}
}

// appEnded ends whatever the application still holds, in case the lines that did so are lost.
func (h *history) appEnded(f *fact) {
	a, when := h.app(f.app), h.now
	a.ended = true
	h.out.hold(when, func() {
		for _, c := range sortedValues(a.containers) {
			if c.orphaned.time.IsZero() {
				h.abandon(c, when, "its application ended")
			}
		}
		h.forgetIfDone(a)
	})
}

// forgetIfDone also drops an application that has no containers and whose owner its next line would tell again.
func (h *history) forgetIfDone(a *app) {
	if len(a.containers) == 0 && (a.ended || a.owner == owner{}) && h.apps[a.id] == a {
		delete(h.apps, a.id)
	}
}
