package query

import (
	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// nodeState is a node that is present or has containers.
type nodeState struct {
	labelName
	name string
	held books
}

func (n *nodeState) active() bool  { return n.held[capacityBook].count() > 0 }
func (n *nodeState) present() bool { return n.active() || n.held[inactiveBook].count() > 0 }

// nodesAt ignores the label filter, since a node's containers count on it whatever label they have.
func (q *Question) nodesAt(at int64) (nodes []*nodeState, err error) {
	anyLabel := *q
	anyLabel.filter.label = nil
	groups, err := anyLabel.stateAt(at, "cluster", "node", "label")
	for _, g := range groups {
		part := nodeState{labelName{g.values[0], g.values[2]}, g.values[1], *g.state()}
		if part.name == "" || (!part.present() && part.held[allocatedBook].count()+part.held[reservedBook].count() == 0) {
			continue
		}
		if len(nodes) == 0 || nodes[len(nodes)-1].name != part.name || nodes[len(nodes)-1].cluster != part.cluster {
			nodes = append(nodes, &nodeState{labelName: labelName{cluster: part.cluster}, name: part.name})
		}
		node := nodes[len(nodes)-1]
		if node.held.add(&part.held, 1); part.present() {
			node.label = part.label
		}
	}
	return nodes, err
}

// Nodes answers report.Nodes.
func Nodes(q *Question) (*report.Result[report.Node], error) {
	at := q.at()
	configured, err := q.settingsAt(at)
	if err != nil {
		return nil, err
	}
	nodes, err := q.nodesAt(at)
	if err != nil {
		return nil, err
	}
	if err := q.labelAbsentNodes(nodes, at); err != nil {
		return nil, err
	}
	changed, err := q.nodesChanged(at)
	if err != nil {
		return nil, err
	}
	var rows []report.Node
	for _, node := range nodes {
		if q.filter.label != nil && node.label != *q.filter.label {
			continue
		}
		var size quantity
		size.add(node.held[capacityBook], 1)
		size.add(node.held[inactiveBook], 1)
		total := balanceOf(&node.held)
		row := report.Node{
			Cluster: node.cluster, Node: node.name, Label: node.label, Present: node.present(), Active: node.active(),
			Size: size.amounts(), Containers: node.held[allocatedBook].count(), Books: total.row(node.cluster, configured),
		}
		if since, ok := changed[[2]string{node.cluster, node.name}]; ok {
			row.Since = q.time(since)
		}
		rows = append(rows, row)
	}
	return result(q.frameAt(at), rows), nil
}

// labelAbsentNodes reads their labels from their events, since they have no posting that could tell.
func (q *Question) labelAbsentNodes(nodes []*nodeState, at int64) error {
	var absent []*nodeState
	var names, clusters []string
	for _, node := range nodes {
		if !node.present() {
			absent, names, clusters = append(absent, node), append(names, node.name), append(clusters, node.cluster)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	var place int
	var label string
	s := q.statement()
	return s.each(`SELECT k.place, given.label
		FROM unnest(`+s.argument(names, "text[]")+`, `+s.argument(clusters, "text[]")+`) WITH ORDINALITY k (name, cluster, place)
		JOIN nodes n USING (name, cluster), LATERAL (
			SELECT label FROM journal j, LATERAL (
				SELECT CASE WHEN j.outcome = 'applied' THEN convert_from(j.record, 'UTF8')::json -> 'data' ->> 'label' END AS label) e
			WHERE j.node = n.id AND label IS NOT NULL AND j.time + 0 <= `+number(at)+` AND j.sequence + 0 <= `+number(q.asOf)+`
				AND `+q.voidedBy("j.sequence")+` IS NULL
			ORDER BY j.time DESC, j.sequence DESC LIMIT 1) given`, []any{&place, &label}, func() error {
		absent[place-1].label = events.NormalizeLabel(label)
		return nil
	})
}

// nodesChanged returns, by cluster and name, when each present node last changed.
func (q *Question) nodesChanged(at int64) (map[[2]string]int64, error) {
	changed := map[[2]string]int64{}
	var key [2]string
	var since int64
	s := q.statement()
	return changed, s.each(`SELECT n.cluster, n.name, spans.since FROM (`+s.standingSpans(at, at)+`) spans
		JOIN nodes n ON n.id = spans.node WHERE spans.container = 0`, []any{&key[0], &key[1], &since}, func() error {
		changed[key] = since
		return nil
	})
}
