package query

import "github.com/allocledger/allocledger/ledger"

// NodeSpan is a stretch of time over which a node is present and stays the same.
type NodeSpan struct {
	Cluster, Node, Label string
	Active               bool
	Size                 Quantity
	Since, Until         int64
}

// NodeSpans visits all that the question's clusters have ever had, host by host and then in order of time. A node
// filter selects every port of its host, and a label filter nothing, since a node may return under another.
func (v *View) NodeSpans(visit func(host string, span NodeSpan) error) error {
	s := v.statement()
	hostOf := func(name string) string { return `regexp_replace(` + name + `, '^([^:]+|\[.*\]):\d+$', '\1')` }
	where := s.inCluster("n.cluster")
	where.addIf(v.Node != "", hostOf("n.name")+" = "+hostOf(s.text(v.Node)))
	ownPostings := `p.sequence = ANY (ARRAY(SELECT sequence FROM journal WHERE node = n.id)) AND p.container = 0`
	var host string
	var span NodeSpan
	var stored size
	return s.each(`SELECT `+hostOf("n.name")+` COLLATE "C", n.cluster, n.name, a.label, book = `+number(ledger.Capacity)+`, since, until, `+sizeColumns+`
		FROM nodes n, LATERAL (`+v.lifeWhere(ownPostings)+`) spans JOIN accounts a ON a.id = spans.account JOIN sizes z ON z.id = spans.size
		WHERE since < until AND `+where.String()+` ORDER BY 2, 1, since, n.name`,
		[]any{&host, &span.Cluster, &span.Node, &span.Label, &span.Active, &span.Since, &span.Until, &stored.cpu, &stored.memory, &stored.others},
		func() (err error) {
			if span.Size, err = stored.quantity(); err != nil {
				return err
			}
			return visit(host, span)
		})
}

// NodeReasons returns the reasons that nodes' standing events in a window give, by node and time.
func (v *View) NodeReasons(from, to int64) (map[Key]map[int64]string, error) {
	s, reasons := v.statement(), map[Key]map[int64]string{}
	var node Key
	var at int64
	var reason string
	return reasons, s.each(`SELECT n.cluster, n.name, j.time, given.reason FROM nodes n JOIN journal j ON j.node = n.id,
			`+forEachRow(`SELECT CASE WHEN `+v.stands("j")+` THEN `+eventAt("j.sequence")+` -> 'data' ->> 'reason' END AS reason`)+` given
		WHERE `+s.inCluster("n.cluster").String()+` AND j.time >= `+number(from)+` AND j.time < `+number(to)+` AND given.reason <> '' ORDER BY j.sequence`,
		[]any{&node.Cluster, &node.Node, &at, &reason}, func() error {
			if reasons[node] == nil {
				reasons[node] = map[int64]string{}
			}
			reasons[node][at] = reason
			return nil
		})
}
