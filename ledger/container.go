package ledger

import (
	"encoding/json"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
)

type container struct {
	name    recall.Name
	entries timeline
	open    recall.OpenAnomalies
	nodes   []*node // every node that its events have named while it was in memory
	live    bool    // it holds something at the end of time
	used    bool    // since the ledger last forgot
	// resume spares a long-lived container from being derived from its start for each new event.
	resume *resumePoint
}

// resumePoint is a walk that has just taken the container's last event.
type resumePoint struct {
	state containerState
	held  []span // the span that was open, if any
}

// resumeFrom is the length of history from which keeping a resumePoint pays for its memory.
const resumeFrom = 4

func (c *container) node(name string) *node {
	for _, n := range c.nodes {
		if n.name.Name == name {
			return n
		}
	}
	return nil
}

func (c *container) link(n *node) {
	if !slices.Contains(c.nodes, n) {
		c.nodes = append(c.nodes, n)
		n.containers[c] = struct{}{}
	}
}

func (s *step) amendContainer(change edit) error {
	data := &change.Event.Data
	c, err := loadOne(s.containers, recall.Name{Cluster: s.Cluster, Name: data.Container}, s.loadContainers)
	if err != nil {
		return err
	}
	s.useContainer(c)
	if data.Node != "" {
		n, err := loadOne(s.nodes, recall.Name{Cluster: s.Cluster, Name: data.Node}, s.loadNodes)
		if err != nil {
			return err
		}
		c.link(n)
	}
	if c.resume != nil && !c.resume.allows(change) {
		c.resume = nil
	}
	c.derive(&s.before, c.resume)
	c.entries.apply(change)
	s.settleContainer(c, &s.before)
	return nil
}

// settleContainer derives the container again, from the same point as before, and posts the difference.
func (s *step) settleContainer(c *container, before *derivation) {
	beganAfter := beginning.time
	if c.resume != nil {
		beganAfter = c.resume.state.at.time
	}
	c.resume = c.derive(&s.after, c.resume)
	c.live = s.after.open() != nil
	s.settle(&c.open, before, &s.after, beganAfter)
}

// allows reports whether a change leaves all before the point as it is.
func (r *resumePoint) allows(change edit) bool {
	e := change.Event
	return !change.remove && change.Time() > r.state.at.time &&
		ownerFieldsOf(&e.Data)&^r.state.ownerGiven == 0 &&
		(e.Type != events.ContainerReleased || e.Data.Reason != events.ReasonPreempted)
}

// ownerFields is a set of the fields of Owner.
type ownerFields uint8

const (
	appField ownerFields = 1 << iota
	userField
	queueField
	tagsField
)

func ownerFieldsOf(data *events.Data) (given ownerFields) {
	for i, isGiven := range [...]bool{data.App != nil, data.User != nil, data.Queue != nil, data.Tags != nil} {
		if isGiven {
			given |= 1 << i
		}
	}
	return given
}

// take copies some of the fields that the data gives.
func (o *Owner) take(data *events.Data, fields ownerFields) {
	if fields&appField != 0 {
		o.App = *data.App
	}
	if fields&userField != 0 {
		o.User = *data.User
	}
	if fields&queueField != 0 {
		o.Queue = *data.Queue
	}
	if fields&tagsField != 0 {
		o.Tags = ""
		if len(data.Tags) > 0 {
			text, _ := json.Marshal(data.Tags) // Strings always marshal.
			o.Tags = string(text)
		}
	}
}
