package yarnlog

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/events"
)

const rootQueue = "root"

func isPath(queue string) bool { return queue == rootQueue || strings.HasPrefix(queue, rootQueue+".") }

func hasLeaf(path, leaf string) bool { return strings.HasSuffix(path, "."+leaf) }

// QueuePath returns the full path of a queue that is named by its path, with or without the root.
func QueuePath(queue string) string {
	if queue == "" || isPath(queue) {
		return queue
	}
	return rootQueue + "." + queue
}

// Share returns a fraction that YARN computed in float32, without the noise of its last digits.
func Share(fraction float64) json.Number {
	return json.Number(strconv.FormatFloat(math.Round(min(max(fraction, 0), 1)*1e6)/1e6, 'f', -1, 64))
}

// queueTree learns the paths of queues, which before Hadoop 3.3 the Capacity Scheduler names by their last part.
type queueTree struct {
	paths   map[string]string
	parents []string // open while the configuration is being read, outermost first

	// An allocation, and an application's arrival, are logged by each queue in turn from the leaf up to the root.
	chosen     []string
	arrival    []string
	arrivingIn string
}

func (t *queueTree) see(f *fact) {
	switch f.kind {
	case parentQueueBegun:
		if f.queue == rootQueue {
			t.parents = nil
		}
		t.parents = append(t.parents, f.queue)
		t.learn(f.queue)
	case queueEnded:
		if n := len(t.parents) - 1; n >= 0 && (t.parents[n] == f.queue || hasLeaf(t.parents[n], f.queue)) {
			t.parents = t.parents[:n]
		} else if n >= 0 && !isPath(f.queue) {
			t.learn(t.parents[n] + "." + f.queue)
		}
	case queueSorted, queueBegun, appOwned:
		t.learn(f.queue)
	case leafChosen:
		t.chosen = append(t.chosen[:0], f.queue)
	case parentOfChosen:
		if len(t.chosen) > 0 {
			t.chosen = t.climb(append(t.chosen, f.queue))
		}
	case parentOfApp:
		if f.app != t.arrivingIn || slices.Contains(t.arrival, f.queue) {
			t.arrival, t.arrivingIn = nil, f.app
		}
		t.arrival = append(t.arrival, f.queue)
	case appAccepted:
		if f.app == t.arrivingIn {
			t.climb(append([]string{f.queue}, t.arrival...))
		}
	default:
	}
}

// climb learns a path from a leaf and its ancestors once they reach a full path. Until then it returns them.
func (t *queueTree) climb(chain []string) []string {
	top := slices.IndexFunc(chain, isPath)
	if top < 0 && len(chain) < 32 {
		return chain
	}
	// Threads that allocate at once can mix their lines, so a chain never overrides what is known.
	if top >= 0 && t.paths[chain[0]] == "" {
		names := slices.Clone(chain[:top+1])
		slices.Reverse(names)
		t.learn(strings.Join(names, "."))
	}
	return nil
}

func (t *queueTree) learn(path string) {
	if isPath(path) {
		t.paths[path[strings.LastIndexByte(path, '.')+1:]] = path
	}
}

// path returns a queue's full path, and whether that is more than a guess.
func (t *queueTree) path(queue string) (string, bool) {
	if path := t.paths[queue]; path != "" {
		return path, true
	}
	return QueuePath(queue), queue == "" || queue == "default" || isPath(queue)
}

func (h *history) queueShare(f *fact) {
	path, known := h.queues.path(f.queue)
	fraction, err := strconv.ParseFloat(f.value, 64)
	share := Share(fraction)
	// A share that comes from weights or amounts is logged as zero until it has been worked out.
	if err != nil || !known || path == rootQueue || h.shares[path] == string(share) || fraction == 0 && f.kind != queueEnded {
		return
	}
	h.shares[path] = string(share)
	h.out.post(h.now, events.QueueConfigured, events.Data{Queue: &path, Share: share, Label: new("")})
}
