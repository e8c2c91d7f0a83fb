package kubernetes

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/allocledger/allocledger/resources"
)

// sharedSuffix is what NVIDIA's device plugin may add to the name of a resource that it offers in replicas.
const sharedSuffix = ".shared"

// replicas says, by resource, how many times a node offers each of its devices for time slicing or MPS.
type replicas map[string]int64

// replicasOf reads the labels of NVIDIA's feature discovery, or GKE's. It returns nil for a node that shares nothing.
func replicasOf(node *corev1.Node) (found replicas) {
	all := offered(node)
	for name := range all {
		device, renamed := strings.CutSuffix(string(name), sharedSuffix)
		label := node.Labels[device+".replicas"]
		if device == "nvidia.com/gpu" {
			label = cmp.Or(node.Labels["cloud.google.com/gke-max-shared-clients-per-gpu"], label)
		}
		count, _ := strconv.ParseInt(label, 10, 32)
		// Beside replicas that have a name of their own, the plain name is for whole devices.
		if others := all[name+sharedSuffix]; count < 2 || !strings.HasPrefix(device, "nvidia.com/") || !renamed && !others.IsZero() {
			continue
		}
		if found == nil {
			found = replicas{}
		}
		found[resources.CanonicalName(string(name))] = count
	}
	return found
}

// inDevices counts each replica as its fraction of a device.
func (r replicas) inDevices(size resources.Resources) resources.Resources {
	if r == nil {
		return size
	}
	var none, devices resources.Resources
	for name, count := range r {
		fraction := none.With(name, size.Get(name)).Multiply(big.NewRat(1, count)).Get(name)
		devices = devices.Add(none.With(resources.CanonicalName(strings.TrimSuffix(name, sharedSuffix)), fraction))
		size = size.With(name, resources.Amount{})
	}
	return size.Add(devices)
}

// dumpedReplicas holds the replicas of the nodes in some files. A pod may come before its node, or in another file.
type dumpedReplicas map[fileAndNode]replicas

type fileAndNode struct{ file, node string } // with no file, it is the last that had the node

// apply learns from a node, and corrects a pod. It is right from the second reading on.
func (d dumpedReplicas) apply(file string, o object) {
	switch {
	case o.node != nil:
		d[fileAndNode{file, o.node.Name}], d[fileAndNode{node: o.node.Name}] = o.replicas, o.replicas
	case o.pod != nil:
		shared, beside := d[fileAndNode{file, o.pod.Node}]
		if !beside {
			shared = d[fileAndNode{node: o.pod.Node}]
		}
		o.pod.Resources = shared.inDevices(o.pod.Resources)
	}
}
