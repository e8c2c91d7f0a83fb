package demo

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// About says what Sample is.
const About = "This sample is synthetic: one made-up week on a small cluster that three teams share."

const (
	day = 24 * time.Hour
	// end is Sunday afternoon, when some jobs are still running.
	end = 6*day + 15*time.Hour
)

// LastEvent is when the Sample ends.
var LastEvent = start.Add(end)

func size(cores, gibibytes, gpus int64) *resources.Resources {
	return new(resources.Resources{}.
		With(resources.CPU, resources.Units(cores*1000)).
		With(resources.Memory, resources.Units(gibibytes<<30)).
		With(resources.GPU, resources.Units(gpus*1000)))
}

// job runs every day, with one container on each of its nodes.
type job struct {
	name, user, queue, team string
	nodes                   []string
	size                    *resources.Resources
	begins, lasts           time.Duration
}

var (
	workers = []string{"worker-1", "worker-2", "worker-3", "worker-4"}
	jobs    = []job{
		{"etl", "u1", "root.data.etl", "team-a", workers, size(16, 48, 0), time.Hour, 7 * time.Hour},
		{"query", "u2", "root.data.adhoc", "team-a", workers[:3], size(8, 24, 0), 9 * time.Hour, 8 * time.Hour},
		{"join", "u2", "root.data.adhoc", "team-a", []string{"himem-1", "himem-2"}, size(12, 320, 0), 11 * time.Hour, 6 * time.Hour},
		{"index", "u3", "root.search", "team-b", workers, size(10, 40, 0), 6 * time.Hour, 13 * time.Hour},
		{"train", "u4", "root.ml", "team-c", []string{"gpu-1", "gpu-2"}, size(24, 192, 6), 2 * time.Hour, 18 * time.Hour},
		{"tune", "u5", "root.ml", "team-c", []string{"gpu-2"}, size(8, 64, 2), 13 * time.Hour, 5 * time.Hour},
	}
)

// Sample returns the same events on every call.
func Sample(cluster string) []*events.Event {
	s := story{cluster: cluster}
	s.setUp()
	for number, j := range jobs {
		for today := range 7 {
			s.run(j, today, time.Duration((today*37+number*11)%90)*time.Minute)
		}
	}
	s.incidents()
	s.inOrder()
	s.lateNews()
	return s.numbered()
}

// lateNews gives the sample its waits, its peak, and a gap in its coverage on Friday night.
func (s *story) lateNews() {
	wait := func(data events.Data, from time.Duration, label string) {
		data.Node, data.Label = "", &label
		s.add(from, events.ContainerRequested, data)
	}
	etl, train, tune := jobs[0], jobs[4], jobs[5]
	for today := range 7 {
		begins := time.Duration(today)*day + train.begins
		wait(train.container("train-"+start.Add(begins).Format("0102"), "1", ""), begins-time.Duration(5+today*today)*time.Minute, "gpu")
	}
	// The container that was lost with its node is asked for again, and waits for room.
	retry := etl.container("reload", "2", "worker-4")
	wait(retry, 3*day+3*time.Hour+13*time.Minute, "")
	s.add(3*day+3*time.Hour+50*time.Minute, events.ContainerAllocated, retry)
	s.add(3*day+5*time.Hour+50*time.Minute, events.ContainerReleased, events.Data{Container: retry.Container})

	s.add(2*day+14*time.Hour, events.ContainerAllocated, tune.container("evaluate", "1", "gpu-1"))
	s.add(2*day+14*time.Hour+45*time.Minute, events.ContainerReleased, events.Data{Container: "evaluate-1"})

	s.addFact(4*day+20*time.Hour, s.cluster, events.SourceCovered, &events.Coverage{From: start, To: start.Add(4*day + 20*time.Hour)})
	s.addFact(end, s.cluster, events.SourceCovered, &events.Coverage{From: start.Add(5 * day), To: start.Add(end)})
}

func (s *story) setUp() {
	for _, node := range append(workers[:4:4], "worker-5") {
		s.add(0, events.NodeAdded, events.Data{Node: node, Resources: size(32, 128, 0)})
	}
	for _, number := range []string{"1", "2"} {
		s.add(0, events.NodeAdded, events.Data{Node: "gpu-" + number, Label: new("gpu"), Resources: size(48, 384, 8)})
		s.add(0, events.NodeAdded, events.Data{Node: "himem-" + number, Label: new("himem"), Resources: size(32, 512, 0)})
	}
	s.add(0, events.LabelConfigured, events.Data{Label: new("himem"), Exclusive: new(false)})
	for _, q := range []struct{ label, queue, share string }{
		{"", "root.data.etl", "0.4"}, {"", "root.data.adhoc", "0.2"}, {"", "root.search", "0.4"},
		{"gpu", "root.ml", "1"}, {"himem", "root.data.adhoc", "1"},
	} {
		s.add(0, events.QueueConfigured, events.Data{Label: &q.label, Queue: &q.queue, Share: json.Number(q.share)})
	}
}

func (j job) container(app, suffix, node string) events.Data {
	return events.Data{
		Container: app + "-" + suffix, Node: node, Resources: j.size,
		App: &app, User: &j.user, Queue: &j.queue, Tags: map[string]string{"team": j.team},
	}
}

func (s *story) run(j job, today int, overrun time.Duration) {
	begins := time.Duration(today)*day + j.begins
	app := fmt.Sprintf("%s-%s", j.name, start.Add(begins).Format("0102"))
	for i, node := range j.nodes {
		data := j.container(app, fmt.Sprint(i+1), node)
		s.add(begins, events.ContainerAllocated, data)
		if ends := begins + j.lasts - overrun; ends <= end {
			s.add(ends, events.ContainerReleased, events.Data{Container: data.Container})
		}
	}
}

// incidents gives the sample its preemption, its queue of waiting work, and its anomalies.
func (s *story) incidents() {
	etl, query, train := jobs[0], jobs[1], jobs[4]

	s.add(day+10*time.Hour, events.ContainerAllocated, query.container("backfill", "1", "worker-5"))
	s.add(day+12*time.Hour, events.ContainerReleased, events.Data{Container: "backfill-1", Reason: events.ReasonPreempted})

	// A release that gives back more memory than was held: clamped.
	s.add(2*day+10*time.Hour, events.ContainerAllocated, query.container("backfill", "2", "worker-5"))
	s.add(2*day+14*time.Hour, events.ContainerReleased, events.Data{Container: "backfill-2", Resources: size(8, 32, 0)})

	// A node that fails under a container: node_lost.
	s.add(3*day+time.Hour, events.ContainerAllocated, etl.container("reload", "1", "worker-5"))
	s.add(3*day+3*time.Hour+12*time.Minute, events.NodeRemoved, events.Data{Node: "worker-5", Reason: "stopped answering"})

	// A release whose allocation was never reported: unknown_container.
	s.add(4*day+16*time.Hour, events.ContainerReleased, events.Data{Container: "notebook-7"})

	waiting := train.container("sweep", "1", "")
	waiting.Label = new("gpu")
	s.add(end, events.ContainerRequested, waiting)
}
