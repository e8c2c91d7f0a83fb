package yarnlog

import (
	"strings"

	"github.com/allocledger/allocledger/events"
)

// nodeLabelled takes a node's label as it is after a change. Port 0 means every node of the host, future ones too.
func (h *history) nodeLabelled(f *fact) {
	host, wholeHost := strings.CutSuffix(f.node, ":0")
	if !wholeHost {
		h.relabel(h.node(f.node), f.label)
		return
	}
	h.hostLabels[host] = f.label
	for _, n := range h.nodesWhere(func(n *node) bool { return n.host == host }) {
		h.relabel(n, f.label)
	}
}

func (h *history) relabel(n *node, label string) {
	n.label = &label
	h.out.post(h.now, events.NodeUpdated, events.Data{Node: n.id, Label: &label})
}

// labelsAdded reads a list such as <a:exclusivity=true>,<b:exclusivity=false>. Before 2.8 it has bare names, all exclusive.
func (h *history) labelsAdded(f *fact) {
	for entry := range strings.SplitSeq(f.value, ",") {
		if label, setting, _ := strings.Cut(strings.Trim(entry, "<> "), ":"); label != "" {
			h.out.post(h.now, events.LabelConfigured, events.Data{Label: &label, Exclusive: new(setting != "exclusivity=false")})
		}
	}
}

func (h *history) labelsRemoved(f *fact) {
	for label := range strings.SplitSeq(f.value, ",") {
		for host, has := range h.hostLabels {
			if has == label {
				h.hostLabels[host] = ""
			}
		}
		for _, n := range h.nodesWhere(func(n *node) bool { return n.label != nil && *n.label == label }) {
			h.relabel(n, "")
		}
	}
}

func (h *history) nodesWhere(wanted func(*node) bool) []*node {
	found := map[string]*node{}
	for id, n := range h.nodes {
		if wanted(n) {
			found[id] = n
		}
	}
	return sortedValues(found)
}
