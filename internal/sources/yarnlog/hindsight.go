package yarnlog

import (
	"cmp"
	"maps"
)

// hindsight is what later lines say about earlier ones, gathered by a first reading.
type hindsight struct {
	// owners has only the applications whose first lines are missing or misleading.
	owners map[string]owner
	tree   queueTree
	first  map[string]string // each queue's first known path
	asked  map[string]string // the queue of each running application that this file shows being accepted
}

func newHindsight() *hindsight {
	return &hindsight{
		owners: map[string]owner{}, tree: queueTree{paths: map[string]string{}}, first: map[string]string{}, asked: map[string]string{},
	}
}

func (s *hindsight) see(line *record) {
	f := &line.fact
	s.tree.see(f)
	switch f.kind {
	case appAccepted:
		s.asked[f.app] = ""
		if f.value != "" {
			s.asked[f.app] = queueOf(f)
		}
	case appMoved:
		s.fill(f.app, owner{queue: f.from})
	case appOwned, appSummary:
		asked, accepted := s.asked[f.app]
		if !accepted || asked != "" && f.queue != "" && asked != QueuePath(f.queue) {
			s.fill(f.app, owner{f.user, f.queue})
		}
		if f.kind == appSummary {
			delete(s.asked, f.app)
		}
	case processStarted:
		s.keepFirstPaths()
	default:
	}
}

func (s *hindsight) fill(app string, found owner) {
	known := s.owners[app]
	s.owners[app] = owner{cmp.Or(known.user, found.user), cmp.Or(known.queue, found.queue)}
}

func (s *hindsight) keepFirstPaths() {
	for name, path := range s.tree.paths {
		s.first[name] = cmp.Or(s.first[name], path)
	}
}

func (s *hindsight) endFile() {
	s.keepFirstPaths()
	clear(s.asked)
}

func (s *hindsight) queues() *queueTree { return &queueTree{paths: maps.Clone(s.first)} }
