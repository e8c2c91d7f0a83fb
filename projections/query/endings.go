package query

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// releaseOf selects the release that ends a container: its first, and an inferred one only if none is stated.
func (v *View) releaseOf(container, columns string) string {
	return `SELECT ` + columns + ` FROM journal release WHERE ` + isRecordOf("release", container) + ` AND release.type = 'container.released'
		AND ` + v.stands("release") + ` ORDER BY release.inferred IS TRUE, release.time, release.sequence LIMIT 1`
}

// losses selects each container, with the time, that was on a node when that was removed, from some instant on.
// It goes by the books, since whether an anomaly was raised depends on the order in which the events came.
func (s *statement) losses(first int64) string {
	return `SELECT ended.container, removal.time FROM journal removal, LATERAL (
			SELECT p.container FROM postings p
			WHERE p.node = removal.node AND p.node <> 0 AND p.span_class <> 0 AND day_of(p.time) = day_of(removal.time)
				AND p.time = removal.time AND p.book <= ` + number(ledger.Allocated) + ` AND ` + s.recorded("p.sequence") + `
			GROUP BY 1 HAVING sum(sign) < 0) ended
		WHERE removal.node = ANY (ARRAY(SELECT id FROM nodes WHERE ` + s.inCluster("cluster").String() + `)) AND removal.type = 'node.removed'
			AND removal.time >= ` + number(first) + ` AND ` + s.stands("removal") + `
			AND coalesce((` + s.releaseOf("ended.container", "(release.time, release.sequence) > (removal.time, removal.sequence)") + `), true)`
}

// endReason is why a container ended, in small letters: for the loss of its node, or as its release says. Else it is empty.
func (s *statement) endReason(container string) string {
	forGood := `SELECT container FROM (` + s.losses(0) + `) lost WHERE NOT EXISTS (
		SELECT FROM (` + s.lifeWhere(isPostingFor("lost.container")) + `) again WHERE again.until > lost.time)`
	return `CASE WHEN ` + container + ` IN (` + forGood + `) THEN ` + s.text(events.ReasonNodeLost) + `
		ELSE coalesce((SELECT lower(reason) FROM reasons WHERE id = (` + s.releaseOf(container, "release.reason") + `)), '') END`
}

// casualtyReasons are those of the containers that their cluster ended.
var casualtyReasons = []string{events.ReasonNodeLost, events.ReasonNodeFail, events.ReasonEvicted, events.ReasonPreempted}

// Casualties counts the containers of one group that ended for one reason.
type Casualties struct {
	Cluster, Group, Reason string
	Containers             int64
	First                  time.Time
}

// Casualties returns, by a key of accounts, the allocated containers that their cluster ended in a window.
func (v *View) Casualties(key string, from, to int64) ([]Casualties, error) {
	s := v.statement()
	last := `SELECT DISTINCT ON (container) container, account, until FROM (` + s.standingSpans(from-1, to) + `) spans
		WHERE book = ` + number(ledger.Allocated) + ` ORDER BY container, since DESC`
	return collect(s, `SELECT a.cluster, `+s.teamsAt("until - 1").accountKey(key)+`, reason, count(*), min(until)
		FROM `+planner.Fenced(`SELECT last.*, `+s.endReason("last.container")+` AS reason FROM (`+last+`) last WHERE until < `+number(to))+` ended
		JOIN accounts a ON a.id = ended.account WHERE reason = ANY (`+s.texts(casualtyReasons)+`) GROUP BY 1, 2, 3 ORDER BY 1, 4 DESC, 2, 3`,
		func(c *Casualties) []any {
			return []any{&c.Cluster, &c.Group, &c.Reason, &c.Containers, v.asTime(&c.First)}
		})
}
