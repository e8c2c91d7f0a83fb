package kubernetes

import (
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// known holds the nodes and unfinished pods of the ledger and of earlier dumps, each dated by its last change.
// A dump shows only today's sizes and labels, which must not be dated back over what is known of the past.
type known struct {
	nodes map[string]sources.Node
	pods  map[string]sources.Container
}

func knownFrom(held *sources.Snapshot) known {
	k := known{map[string]sources.Node{}, map[string]sources.Container{}}
	for _, node := range held.Nodes {
		k.nodes[node.Name] = node
	}
	for _, pod := range held.Containers {
		k.pods[pod.ID] = pod
	}
	return k
}

// end returns a pod's end, but not one before its last known change.
func (k known) end(pod *sources.Container) sources.Moment {
	return pod.Ended.NotBefore(k.pods[pod.ID].Started.Time)
}

// comparison sets one dump against what was known before it.
type comparison struct {
	known
	unseen   known
	remember bool // what is new, for a dump that follows
}

func (k known) begin(remember bool) comparison {
	return comparison{k, known{maps.Clone(k.nodes), maps.Clone(k.pods)}, remember}
}

func (c comparison) node(node *sources.Node, taken time.Time) []*events.Event {
	delete(c.unseen.nodes, node.Name)
	old, isKnown := c.nodes[node.Name]
	same := old.Label == node.Label && old.Capacity.Equal(node.Capacity)
	switch {
	case !isKnown || (same && old.Added.Time.Equal(node.Added.Time)):
		if c.remember {
			c.nodes[node.Name] = *node
		}
		return []*events.Event{node.Joining(node.Added)}
	case same || old.Added.Time.After(taken):
		return nil
	}
	node.Added = sources.Around(taken)
	c.nodes[node.Name] = *node
	return []*events.Event{node.Added.Event(events.NodeUpdated, events.Data{Node: node.Name, Resources: &node.Capacity, Label: &node.Label})}
}

func (c comparison) pod(pod *sources.Container, taken time.Time) []*events.Event {
	delete(c.unseen.pods, pod.ID)
	old, isKnown := c.pods[pod.ID]
	life := pod.Life(taken)
	var release []*events.Event
	if pod.Ended.Known() {
		delete(c.pods, pod.ID)
		// The first reading sent every other release.
		if life = life[:len(life)-1]; !pod.Ended.Time.After(pod.Started.Time) {
			release = append(release, pod.Release(pod.Ended.NotBefore(old.Started.Time)))
		}
	}
	same := old.Resources.Equal(pod.Resources) && (pod.Tags == nil || maps.Equal(old.Tags, pod.Tags))
	switch {
	case !isKnown || (same && old.Started.Time.Equal(pod.Started.Time) && old.Stage == pod.Stage):
	case old.Stage < pod.Stage:
		life = life[len(life)-1:]
	case same || old.Stage > pod.Stage || pod.Ended.Known() || old.Started.Time.After(taken):
		return release
	default:
		pod.Started = sources.Around(taken)
		life = []*events.Event{pod.Started.Event(events.ContainerUpdated, events.Data{
			Container: pod.ID, Name: pod.Name, Resources: &pod.Resources, Tags: pod.Tags,
		})}
	}
	if c.remember && !pod.Ended.Known() {
		c.pods[pod.ID] = *pod
	}
	return append(life, release...)
}

// absent ends what the dump should list and does not. Only a dump with nodes is taken to be unfiltered,
// and one whose pods are all in one namespace speaks for that namespace alone.
func (c comparison) absent(d *dump) (ends []*events.Event) {
	if !d.hasNodes {
		return nil
	}
	at := sources.Around(d.taken)
	for _, id := range slices.Sorted(maps.Keys(c.unseen.pods)) {
		if pod := c.unseen.pods[id]; pod.Started.Time.Before(d.taken) && (len(d.namespaces) > 1 || d.namespaces[pod.Queue]) {
			pod.Reason = ""
			ends = append(ends, pod.Release(at))
			delete(c.pods, id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.unseen.nodes)) {
		if c.unseen.nodes[name].Added.Time.Before(d.taken) && len(d.namespaces) > 1 {
			ends = append(ends, at.Event(events.NodeRemoved, events.Data{Node: name}))
			delete(c.nodes, name)
		}
	}
	return ends
}
