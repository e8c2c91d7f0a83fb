package kubernetes

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestAReplicaIsAFractionOfItsDevice(t *testing.T) {
	const metadata = `creationTimestamp: "2025-03-01T00:00:00Z"`
	for name, c := range map[string]struct{ labels, offered, asked, capacity, held string }{
		"whole":             {`nvidia.com/gpu.replicas: "1"`, "nvidia.com/gpu: 2", "nvidia.com/gpu: 1", "gpu=2", "gpu=1"},
		"same name":         {`nvidia.com/gpu.replicas: "3"`, "nvidia.com/gpu: 6, nvidia.com/gpu.shared: 0", "nvidia.com/gpu: 1", "gpu=2", "gpu=0.333"},
		"renamed":           {`nvidia.com/gpu.replicas: "4"`, "nvidia.com/gpu: 0, nvidia.com/gpu.shared: 8", "nvidia.com/gpu.shared: 2", "gpu=2", "gpu=0.5"},
		"beside whole ones": {`nvidia.com/gpu.replicas: "4"`, "nvidia.com/gpu: 1, nvidia.com/gpu.shared: 4", "nvidia.com/gpu: 1", "gpu=2", "gpu=1"},
		"GKE":               {`cloud.google.com/gke-max-shared-clients-per-gpu: "2"`, "cpu: 4, nvidia.com/gpu: 2", "cpu: 1, nvidia.com/gpu: 1", "cpu=4,gpu=1", "cpu=1,gpu=0.5"},
		"MIG": {`nvidia.com/mig-1g.5gb.replicas: "2"`, "nvidia.com/mig-1g.5gb: 14", "nvidia.com/mig-1g.5gb: 1",
			"nvidia.com/mig-1g.5gb=7", "nvidia.com/mig-1g.5gb=0.5"},
	} {
		node := fmt.Sprintf("kind: Node\nmetadata: {name: n1, uid: n1, %s, labels: {%s}}\nstatus: {allocatable: {%s}}\n", metadata, c.labels, c.offered)
		pod := fmt.Sprintf("kind: Pod\nmetadata: {uid: u1, %s}\nspec: {nodeName: n1, containers: [{resources: {requests: {%s}}}]}\n", metadata, c.asked)
		want := []string{c.capacity, c.held}
		for _, files := range [][]string{{node + "---\n" + pod}, {pod + "---\n" + node}, {pod, node}} {
			got := make([]string, 2)
			for _, event := range must.Get(readTexts(t.Context(), Dumps{}, "", files...))(t).events {
				got[min(len(event.Data.Container), 1)] = event.Data.Resources.String()
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, from %q: got %q, want %q", name, files, got, want)
			}
		}

		w := &Watcher{state: newState()}
		arrive := func(text string, object any) any {
			must.OK(t, yaml.Unmarshal([]byte(text), object))
			small := must.Get(w.shrink(object))(t)
			handler{w}.OnAdd(small, false)
			return small
		}
		arrive(pod, new(corev1.Pod))
		added := arrive(node, new(corev1.Node))
		snapshot, _ := w.state.snapshot(time.Now())
		if got := []string{snapshot.Nodes[0].Capacity.String(), snapshot.Containers[0].Resources.String()}; !slices.Equal(got, want) {
			t.Errorf("%s, watched: got %q, want %q", name, got, want)
		}
		handler{w}.OnDelete(added)
		for range 3 {
			snapshot, forget := w.state.snapshot(time.Now())
			if forget(); snapshot.Containers[0].Resources.String() != c.held {
				t.Errorf("%s: the pod holds %s once its node has gone", name, snapshot.Containers[0].Resources)
			}
		}
	}
}
