package collect_test

import (
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

func TestNodesAndSettings(t *testing.T) {
	lists := func(second int, nodes ...sources.Node) sources.Snapshot {
		return sources.Snapshot{Time: at(second), Nodes: nodes, Complete: everything}
	}
	undated := func(name string) sources.Node { return sources.Node{Name: name, Capacity: cores(4)} }
	worlds(t, map[string]func(*world){
		"changes": func(w *world) {
			n1 := undated("n1")
			n1.Inactive = true
			w.poll(lists(10, n1), "~10 node.added node:n1 label: cpu:4", "~10 node.updated node:n1 active:false")
			w.poll(lists(20, sources.Node{Name: "n1", Label: "gpu", Capacity: cores(8)}), "~20 node.updated node:n1 label:gpu cpu:8 active:true")
			w.poll(lists(15, n1))
			w.poll(lists(30), "~20 node.updated node:n1 active:false (last seen)", "~30 node.removed node:n1")
			w.poll(lists(25, n1))
			w.poll(lists(50, sources.Node{Name: "n1", Capacity: cores(1), Added: exactly(40)}), "40 node.added node:n1 label: cpu:1")
			w.WantNoAnomalies()
		},
		"a node shrinks as its containers end": func(w *world) {
			w.once(says(20, running("c1", 4, 10)))
			w.poll(lists(30, node("n1", 1)), "~20 container.released container:c1 (last seen)", "~30 node.updated node:n1 cpu:1")
			w.WantNoAnomalies()
		},
		"containers go with their node": func(w *world) {
			w.once(says(20, running("c1", 4, 10)))
			w.poll(lists(90, sources.Node{Name: "n1", Removed: exactly(30)}, sources.Node{Name: "unknown", Removed: exactly(30)}),
				"~20 container.released container:c1 (last seen)", "30 node.removed node:n1")
			w.WantNoAnomalies()
		},
		"nodes since": func(w *world) {
			joined, rejoined, early := undated("joined"), undated("rejoined"), running("c1", 1, 20)
			early.Node = "rejoined"
			w.Send(source, early.Entering(early.Started), early.Release(exactly(25)), joined.Joining(exactly(30)), rejoined.Joining(exactly(30)))
			w.once(lists(40, undated("guessed"), joined, rejoined))
			w.config.NodesSince = at(5)
			nodes := []sources.Node{undated("guessed"), joined, rejoined, undated("new")}
			w.poll(lists(50, nodes...),
				"~5 node.added node:guessed label: cpu:4", "~5 node.added node:rejoined label: cpu:4", "~5 node.added node:new label: cpu:4")
			w.poll(lists(60, append(nodes, undated("later"))...), "~60 node.added node:later label: cpu:4")
		},
		"settings": func(w *world) {
			snapshot := says(10)
			w.once(snapshot)
			snapshot.Calculator, snapshot.Labels = events.CalculatorMemory, []sources.Label{{Name: "gpu"}}
			snapshot.Shares = []sources.Share{
				{Queue: "root.a", Fraction: "0.70"}, {Queue: "root.b", Label: "gpu", Fraction: "0.3333333333333333333333"}, {Queue: "root.c", Fraction: "0"},
			}
			w.poll(snapshot, "~10 cluster.configured calculator:memory", "~10 label.configured label:gpu exclusive:false",
				"~10 queue.configured label: queue:root.a share:0.70", "~10 queue.configured label:gpu queue:root.b share:0.3333333333333333333333")
			snapshot.Time, snapshot.Shares, snapshot.Complete.Shares = at(20), snapshot.Shares[1:], false
			w.poll(snapshot)
			snapshot.Complete.Shares, snapshot.Calculator = true, events.CalculatorDominant
			w.poll(snapshot, "~20 cluster.configured calculator:dominant", "~20 queue.configured label: queue:root.a share:0")
		},
	})
}
