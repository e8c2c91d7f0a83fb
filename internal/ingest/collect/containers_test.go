package collect_test

import (
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/sources"
)

func TestContainers(t *testing.T) {
	c1 := running("c1", 4, 10)
	worlds(t, map[string]func(*world){
		"an outage on a full node": func(w *world) {
			w.poll(says(20, c1), "0 node.added node:n1 label: cpu:4", "10 container.allocated container:c1 node:n1 app:etl cpu:4")
			w.poll(says(100, running("c3", 4, 60), ended(running("c2", 4, 50), exactly(60))),
				"~20 container.released container:c1 (last seen)",
				"50 container.allocated container:c2 node:n1 app:etl cpu:4",
				"60 container.released container:c2",
				"60 container.allocated container:c3 node:n1 app:etl cpu:4")
			w.WantNoAnomalies()
		},
		"a partial reply ends nothing": func(w *world) {
			w.once(says(20, c1))
			w.poll(sources.Snapshot{Time: at(30)})
			unread := says(40)
			unread.Complete.ExceptApps = map[string]bool{"etl": true}
			w.poll(unread)
			w.poll(sources.Snapshot{Time: at(50), Containers: []sources.Container{{ID: "c1", Ended: exactly(45)}, {ID: "never", Ended: exactly(45)}}},
				"45 container.released container:c1")
		},
		"a stated end replaces a guessed one": func(w *world) {
			w.once(says(20, c1))
			w.once(says(100))
			w.poll(says(105, ended(c1, around(15))))
			w.poll(says(110, ended(c1, around(95))), "~110 event.voided one", "~95 container.released container:c1")
			w.poll(says(115, ended(c1, around(105))))
			w.poll(says(120, ended(c1, exactly(110))), "110 container.released container:c1")
			w.poll(says(130, ended(c1, exactly(115))))
			w.wantCoreSeconds("400")
			w.WantNoAnomalies()
		},
		"a wrong guess is taken back": func(w *world) {
			w.once(says(20, c1))
			w.once(says(30))
			w.poll(says(40, running("c1", 2, 10)), "~40 event.voided one", "~40 container.updated container:c1 cpu:2")
			w.wantCoreSeconds("2040")
			w.WantNoAnomalies()
		},
		"a stated release and another source's guess stand": func(w *world) {
			c2 := running("c2", 0, 10)
			w.once(says(20, c1, c2))
			w.Send(source, c1.Release(exactly(25)))
			w.Send("operator", c2.Release(around(25)))
			w.poll(says(30, c1, c2))
		},
		"an older snapshot contradicts nothing": func(w *world) {
			w.once(says(20, c1))
			w.poll(says(5))
			w.poll(says(6, running("c1", 1, 5)))
		},
		"a scheduler's clock that is ahead": func(w *world) {
			soon := c1
			soon.Started = sources.Exactly(time.Now().Add(time.Hour))
			snapshot := says(0, soon)
			snapshot.Time = time.Now()
			w.once(snapshot)
			w.poll(snapshot)
		},
		"stages and changes": func(w *world) {
			waiting := sources.Container{ID: "c1", Stage: sources.Pending, Label: new("gpu"), Resources: cores(4), Started: exactly(3)}
			w.once(says(1))
			w.poll(says(5, waiting), "3 container.requested container:c1 label:gpu cpu:4")
			w.poll(says(20, c1), "10 container.allocated container:c1 node:n1 app:etl cpu:4")
			w.poll(says(25, waiting))
			moved := running("c1", 1, 10)
			moved.Queue, moved.Tags = "batch", map[string]string{"team": "a"}
			w.poll(says(30, running("c2", 3, 30), moved),
				"~30 container.updated container:c1 queue:batch tags:team:a cpu:1",
				"30 container.allocated container:c2 node:n1 app:etl cpu:3")
			w.poll(says(40, running("c2", 3, 30), ended(moved, exactly(29))), "~30 container.released container:c1")
			w.WantNoAnomalies()
		},
		"a pending container that ran between polls": func(w *world) {
			w.once(says(5, sources.Container{ID: "c1", Stage: sources.Pending, Resources: cores(4), Started: exactly(3)}))
			w.poll(says(20, ended(c1, exactly(11))), "10 container.allocated container:c1 node:n1 app:etl cpu:4", "11 container.released container:c1")
		},
		"lives of no length and of less": func(w *world) {
			w.once(says(1))
			w.poll(says(20, running("c3", 4, 10), ended(c1, exactly(10)), ended(running("c0", 4, 8), exactly(7))),
				"8 container.allocated container:c0 node:n1 app:etl cpu:4", "~8 container.released container:c0",
				"10 container.allocated container:c1 node:n1 app:etl cpu:4", "10 container.released container:c1",
				"10 container.allocated container:c3 node:n1 app:etl cpu:4")
			w.WantNoAnomalies()
		},
		"lost and found": func(w *world) {
			w.once(says(20, c1))
			orphaned := says(30, c1)
			orphaned.Nodes = nil
			w.poll(orphaned, "~20 node.updated node:n1 active:false (last seen)", "~30 node.removed node:n1")
			w.wantOpen("node_lost")
			w.poll(says(40, c1), "~40 node.added node:n1 label: cpu:4", "~40 container.allocated container:c1 node:n1 app:etl cpu:4")
			w.wantOpen()
			orphaned.Time = at(50)
			w.once(orphaned)
			w.poll(sources.Snapshot{Time: at(60), Complete: everything}, "~60 container.released container:c1")
			w.wantOpen()
			w.wantCoreSeconds("120")
		},
		"another scheduler's things are left alone": func(w *world) {
			theirs, job := node("n2", 8), running("job", 1, 5)
			job.Node = "n2"
			w.Send("slurm", theirs.Joining(theirs.Added), job.Entering(job.Started),
				exactly(0).Event(events.QueueConfigured, events.Data{Queue: new("q"), Share: "0.5"}))
			w.once(says(20, c1))
			w.poll(sources.Snapshot{Time: at(30), Complete: everything},
				"~20 container.released container:c1 (last seen)", "~20 node.updated node:n1 active:false (last seen)", "~30 node.removed node:n1")
			if !strings.Contains(w.log.String(), "--source slurm") {
				w.t.Errorf("the log does not name the other source: %s", &w.log)
			}
			w.WantNoAnomalies()
		},
		"going live after an import": func(w *world) {
			logged, c2 := running("c1", 4, 11), running("c2", 0, 12)
			w.Send(source, logged.Entering(logged.Started), c2.Entering(c2.Started))
			w.poll(says(20, c1), "0 node.added node:n1 label: cpu:4", "~12 container.released container:c2 (last seen)")
		},
		"reused ids": func(w *world) {
			worker := func(id, app string, start int) sources.Container {
				c := running(id, 2, 0)
				c.IDIsReused, c.App, c.Started = true, app, around(start)
				return c
			}
			w.once(says(1))
			w.poll(says(20, worker("s1", "a", 10)), "~10 container.allocated container:s1@00:10 node:n1 app:a cpu:2")
			w.poll(says(30, worker("s1", "a", 11)))
			w.poll(says(40, worker("s1", "b", 35)),
				"~30 container.released container:s1@00:10 (last seen)", "~35 container.allocated container:s1@00:35 node:n1 app:b cpu:2")
			w.poll(says(50), "~40 container.released container:s1@00:35 (last seen)")
			w.poll(says(55, worker("s1", "b", 35)), "~40 container.allocated container:s1@00:40 node:n1 app:b cpu:2")
			w.poll(says(900, worker("s2", "b", 58)),
				"~55 container.released container:s1@00:40 (last seen)", "~58 container.allocated container:s2@00:58 node:n1 app:b cpu:2")
			w.wantCoreSeconds("1964")
			w.WantNoAnomalies()
		},
		"demand without ids": func(w *world) {
			asks := func(second, count int) sources.Snapshot {
				snapshot := says(second)
				snapshot.Demands = []sources.Demand{{Key: "k", Count: count, Stage: sources.Pending, Each: cores(1)}}
				return snapshot
			}
			w.once(says(1))
			w.poll(asks(10, 2), "~10 container.requested container:k#1@00:10 cpu:1", "~10 container.requested container:k#2@00:10 cpu:1")
			w.poll(asks(20, 1), "~10 container.released container:k#2@00:10 (last seen)")
			w.poll(asks(30, 2), "~30 container.requested container:k#2@00:30 cpu:1")
			w.once(asks(40, 10_500))
			row := collecttest.Rows[state.Headroom](w.Ledger, state.Headrooms.Spec(), "")[0]
			if pending := collecttest.Rows[state.Label](w.Ledger, state.Labels.Spec(), "")[0].Pending; pending["cpu"] != "10500" || row.PendingContainers != 10_000 {
				w.t.Errorf("a huge demand is %v in %d containers", pending, row.PendingContainers)
			}
		},
	})
}
