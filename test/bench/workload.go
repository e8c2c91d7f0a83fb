package main

import (
	"container/heap"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"
)

// The shape of the cluster. Every node has so many slots, and a slot that comes free is soon filled again.
const (
	nodeCount      = 5000
	labelCount     = 8
	userCount      = 500
	queueCount     = 40
	liveContainers = 100_000

	// Lifetimes are log-normal: half end within 5 hours, and one in a hundred lasts over 11 days.
	medianLifetime = 5 * time.Hour
	lifetimeSpread = 1.72

	lateShare      = 0.01
	meanLateness   = time.Hour
	requestedShare = 0.1
	resizedShare   = 0.01
	preemptedShare = 0.02
	// Per container that starts, a node goes inactive for a while or moves to another label.
	outageShare  = 0.0005
	relabelShare = 0.00005
)

// fact is one event, with what the baselines need of it already taken apart.
type fact struct {
	id, kind  string
	time      int64
	json      []byte
	container *container // nil in a node's event
	size      size       // the container's, after the event
}

type size struct{ cores, mebibytes, gpus int64 }

type app struct {
	name       string
	user       int
	size       size
	containers int // still to start
}

type container struct {
	number int
	name   string
	app    *app
	node   int
	label  int
	size   size
}

// workload simulates a cluster. The same seed and start give the same events.
type workload struct {
	random           *rand.Rand
	users            *rand.Zipf
	start            int64
	agenda           agenda
	launching        [labelCount][8]*app
	nodeLabel        [nodeCount]int
	apps, containers int
	emit             func(fact)
	// stopStarting, unless 0, is when the last container starts, so that a month can end with none running.
	stopStarting int64
}

func newWorkload(seed uint64, start time.Time) *workload {
	random := rand.New(rand.NewPCG(seed, 0))
	return &workload{random: random, users: rand.NewZipf(random, 1.1, 10, userCount-1), start: start.UnixMilli()}
}

// facts yields the events in the order in which they are delivered.
func (w *workload) facts() iter.Seq[fact] {
	return func(yield func(fact) bool) {
		wanted := true
		w.emit = func(f fact) {
			if w.random.Float64() < lateShare {
				w.after(f.time, time.Duration(w.random.ExpFloat64()*float64(meanLateness)), func(int64) { wanted = wanted && yield(f) })
			} else {
				wanted = wanted && yield(f)
			}
		}
		for node := range nodeCount {
			w.nodeLabel[node] = min(node%(2*labelCount), node%(labelCount+1), labelCount-1)
			w.nodeEvent(w.start, "node.added", node, fmt.Sprintf(`"label":"pool-%d","resources":{"cpu":192,"memory":"768Gi","gpu":40}`, w.nodeLabel[node]))
		}
		for slot := range liveContainers {
			w.after(w.start, time.Duration(w.random.Int64N(int64(medianLifetime))), func(at int64) { w.fill(at, slot%nodeCount) })
		}
		for wanted && len(w.agenda) > 0 {
			next, _ := heap.Pop(&w.agenda).(appointment)
			next.do(next.at)
		}
	}
}

func (w *workload) after(from int64, wait time.Duration, do func(at int64)) {
	heap.Push(&w.agenda, appointment{from + max(1, wait.Milliseconds()), do})
}

func (w *workload) nextApp(label int) *app {
	launching := &w.launching[label][w.random.IntN(len(w.launching[label]))]
	if *launching == nil || (*launching).containers == 0 {
		w.apps++
		// A user mostly keeps to a few labels.
		user := (int(w.users.Uint64()) + label/3*167) % userCount
		cores := int64(1) << w.random.IntN(3)
		*launching = &app{
			name: fmt.Sprintf("application_%d_%06d", w.start, w.apps), user: user,
			size:       size{cores: cores, mebibytes: cores * 1024 * int64(1+w.random.IntN(4))},
			containers: min(2000, 1+int(math.Exp(2+1.4*w.random.NormFloat64()))),
		}
		if label >= labelCount-2 {
			(*launching).size.gpus = 1
		}
	}
	(*launching).containers--
	return *launching
}

// fill runs one container in a slot, and then the next.
func (w *workload) fill(at int64, node int) {
	if w.stopStarting != 0 && at > w.stopStarting {
		return
	}
	owner := w.nextApp(w.nodeLabel[node])
	w.containers++
	c := &container{w.containers, fmt.Sprintf("container%s_01_%06d", owner.name[len("application"):], owner.containers), owner, node, w.nodeLabel[node], owner.size}
	described := fmt.Sprintf(`,"app":%q,"user":"u%d","queue":"root.q%d",%s`, owner.name, owner.user, owner.user%queueCount, c.size.json())
	if w.random.Float64() < requestedShare {
		w.containerEvent(at, "container.requested", c, fmt.Sprintf(`,"label":"pool-%d"%s`, c.label, described))
	}
	lifetime := time.Duration(float64(medianLifetime) * math.Exp(min(lifetimeSpread*w.random.NormFloat64(), 8)))
	if w.stopStarting != 0 {
		lifetime = min(lifetime, time.Duration(w.stopStarting-at)*time.Millisecond+time.Hour)
	}
	w.after(at, time.Duration(w.random.Int64N(int64(20*time.Second))), func(at int64) {
		w.containerEvent(at, "container.allocated", c, fmt.Sprintf(`,"node":%q%s`, nodeName(node), described))
		if w.random.Float64() < resizedShare {
			w.after(at, lifetime/2, func(at int64) {
				c.size.mebibytes *= 2
				w.containerEvent(at, "container.updated", c, ","+c.size.json())
			})
		}
		w.after(at, lifetime+2*time.Millisecond, func(at int64) {
			reason := "completed"
			if w.random.Float64() < preemptedShare {
				reason = "preempted"
			}
			w.containerEvent(at, "container.released", c, `,"reason":"`+reason+`"`)
			w.disturb(at, node)
			w.fill(at, node)
		})
	})
}

func (w *workload) disturb(at int64, node int) {
	switch chance := w.random.Float64(); {
	case chance < relabelShare:
		w.nodeLabel[node] = w.random.IntN(labelCount)
		w.nodeEvent(at, "node.updated", node, fmt.Sprintf(`"label":"pool-%d"`, w.nodeLabel[node]))
	case chance < relabelShare+outageShare:
		w.nodeEvent(at, "node.updated", node, `"active":false`)
		w.after(at, 10*time.Minute, func(at int64) { w.nodeEvent(at, "node.updated", node, `"active":true`) })
	}
}

func (s size) json() string {
	if s.gpus > 0 {
		return fmt.Sprintf(`"resources":{"cpu":%d,"memory":"%dMi","gpu":%d}`, s.cores, s.mebibytes, s.gpus)
	}
	return fmt.Sprintf(`"resources":{"cpu":%d,"memory":"%dMi"}`, s.cores, s.mebibytes)
}

func nodeName(node int) string { return fmt.Sprintf("worker-%04d.example:8041", node) }

func (w *workload) nodeEvent(at int64, kind string, node int, fields string) {
	w.emit(w.fact(at, kind, fmt.Sprintf(`{"node":%q,%s}`, nodeName(node), fields)))
}

func (w *workload) containerEvent(at int64, kind string, c *container, fields string) {
	f := w.fact(at, kind, `{"container":"`+c.name+`"`+fields+`}`)
	f.container, f.size = c, c.size
	w.emit(f)
}

func (w *workload) fact(at int64, kind, data string) fact {
	high, low := w.random.Uint64(), w.random.Uint64()
	id := fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", high>>32, high>>16&0xffff, high&0xfff, 0x8000|low>>50, low&(1<<48-1))
	return fact{id: id, kind: kind, time: at, json: fmt.Appendf(nil,
		`{"specversion":"1.0","id":%q,"source":"yarn","subject":"prod","type":%q,"time":%q,"data":%s}`,
		id, kind, time.UnixMilli(at).UTC().Format("2006-01-02T15:04:05.000Z"), data)}
}

type appointment struct {
	at int64
	do func(at int64)
}

// agenda is a heap, earliest first.
type agenda []appointment

func (a *agenda) Len() int           { return len(*a) }
func (a *agenda) Less(i, j int) bool { return (*a)[i].at < (*a)[j].at }
func (a *agenda) Swap(i, j int)      { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }

func (a *agenda) Push(item any) {
	next, _ := item.(appointment)
	*a = append(*a, next)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
