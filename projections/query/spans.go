package query

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/rollup"
)

// Forever is the end of a span that has none.
const Forever = math.MaxInt64

const spanColumns = "since, entered, container, app, node, account, size, book, own_label"

// fewerBefore reports whether it is less work to read the postings up to the sequence than to take out those after it.
func (v *View) fewerBefore() bool { return v.asOf < v.Head.Sequence/4 }

// spans selects the matching spans that hold at some instant from first to last, with their until and a weight.
// A span stands if its weights add up to 1; one that was taken back is there with weights that cancel.
func (s *statement) spans(first, last int64) string {
	return s.spansWhere(first, last, s.Node != "", "true")
}

// spansWhere is spans with one more condition on p. If that or the filter names nodes, their index can be used.
func (s *statement) spansWhere(first, last int64, ofNodes bool, condition string) string {
	matching := append(s.matchingPosting(), condition, "p.since <= "+number(last)).String()
	recorded := "p.sequence <= " + number(s.asOf)
	selectAs := func(until, weight, table string, where ...string) string {
		return `SELECT ` + spanColumns + `, ` + until + ` AS until, ` + weight + ` AS weight FROM ` + table + ` p WHERE ` +
			append(conditions(where), matching).String()
	}
	ends := "p.span_class <> 0 AND p.time > " + number(first)
	// Every posting of a span carries its start, so the signs of all of them add up to 1 if it is open, and else to 0.
	if s.Container != "" || s.App != "" || s.fewerBefore() {
		return `SELECT ` + spanColumns + `, until, weight FROM postings p, ` + spanEnds + `
			WHERE weight IS NOT NULL AND until > ` + number(first) + ` AND ` + recorded + ` AND ` + matching
	}
	if !ofNodes {
		ends += " AND " + endsWithinReach(first, last)
	} else {
		ends += " AND day_of(p.time) >= day_of(" + number(first) + ")"
	}
	parts := []string{selectAs("p.time", "-p.sign", "postings", recorded, ends), selectAs(number(Forever), "1", "open_spans")}
	if s.asOf < s.Head.Sequence {
		parts = append(parts, selectAs(number(Forever), "-p.sign", "postings", "p.sequence > "+number(s.asOf)))
	}
	return strings.Join(parts, " UNION ALL ")
}

// endsWithinReach narrows the closings by index: from first, and in each class only as far past last as its spans can be long.
func endsWithinReach(first, last int64) string {
	ranges := make([]string, rollup.SpanClasses)
	for class := int16(1); class <= rollup.SpanClasses; class++ {
		ranges[class-1] = fmt.Sprintf("(p.span_class = %d AND minute_of(p.time) BETWEEN minute_of(%s) AND minute_of(%s))",
			class, number(first), number(last+rollup.SpanLimit(class)))
	}
	return "(" + strings.Join(ranges, " OR ") + ")"
}

// standingSpans is spans with each that stands and has a length once, and no others.
func (s *statement) standingSpans(first, last int64) string {
	return `SELECT ` + spanColumns + `, until FROM (` + s.spans(first, last) + `) spans
		WHERE since < until GROUP BY ` + spanColumns + `, until HAVING sum(weight) > 0`
}

// spanEnds gives a posting p as a span with no end and, if it is a closing, again with its end. Else the second's weight is null.
var spanEnds = `LATERAL (VALUES (` + number(Forever) + `, p.sign), (p.time, CASE WHEN p.span_class <> 0 THEN -p.sign END)) ends (until, weight)`

// lifeWhere selects every standing span of some postings p, with a weight of 1. Those of no length are among them.
func (v *View) lifeWhere(condition string) string {
	return `SELECT ` + spanColumns + `, until, 1 AS weight FROM postings p, ` + spanEnds + `
		WHERE ` + condition + ` AND ` + v.recorded("p.sequence") + ` GROUP BY ` + spanColumns + `, until HAVING sum(weight) > 0`
}

// Span is a stretch of time over which a container stays the same.
type Span struct {
	Cluster, Container, Name, Node, Label string
	report.Owner
	OwnLabel              bool
	Book                  ledger.Book
	Size                  Quantity
	Entered, Since, Until int64 // Entered is when the container entered its stage.
	// Bytes is about how much memory its names and amounts take.
	Bytes   int
	account int64
}

// SpanFilter selects the spans in some books that hold at some instant from First to Last.
type SpanFilter struct {
	First, Last         int64
	FirstBook, LastBook ledger.Book
	EnteredBefore       int64
}

// Spans visits the matching spans of containers, by container and then in order of time.
func (v *View) Spans(only SpanFilter, visit func(Span) error) error {
	var span Span
	var stored size
	if only.First == only.Last {
		v = v.withTeamsAt(number(only.First))
	}
	s, where := v.statement(), conditions{"book <= " + number(only.LastBook)}
	where.addIf(only.FirstBook > ledger.Pending, "book >= "+number(only.FirstBook))
	where.addIf(only.EnteredBefore != Forever, "entered < "+number(only.EnteredBefore))
	return s.each(`SELECT a.cluster, c.name, coalesce(`+v.nameOf("c.id")+`, ''), coalesce(n.name, ''), a.label, coalesce(apps.name, ''),
			a.user_name, a.queue, a.tags, own_label, book, entered, since, until, a.id, `+sizeColumns+`
		FROM (`+s.standingSpans(only.First, only.Last)+`) spans
		JOIN containers c ON c.id = spans.container JOIN accounts a ON a.id = spans.account JOIN sizes z ON z.id = spans.size
		LEFT JOIN nodes n ON n.id = spans.node LEFT JOIN apps ON apps.id = spans.app
		WHERE `+where.String()+` ORDER BY a.cluster, c.name, since, book`,
		[]any{
			&span.Cluster, &span.Container, &span.Name, &span.Node, &span.Label, &span.App, &span.User, &span.Queue, &span.Tags, &span.OwnLabel,
			&span.Book, &span.Entered, &span.Since, &span.Until, &span.account, &stored.cpu, &stored.memory, &stored.others,
		}, func() (err error) {
			if span.Size, err = stored.quantity(); err == nil {
				span.Bytes = s.rowBytes + entryBytes*(len(span.Tags)+len(span.Size))/2
				err = visit(span)
			}
			span.Tags = nil
			return err
		})
}

// Lifetime sums up the matching spans of one cluster. Its user and queue are the latest that any has.
type Lifetime struct {
	Cluster, User, Queue   string
	Labels                 []string
	Start, End, Containers int64
}

// Lifetimes returns each cluster's, of the spans that had begun by an instant.
func (v *View) Lifetimes(at int64) ([]Lifetime, error) {
	s := v.statement()
	latest := func(column string) string {
		return "(array_agg(" + column + " ORDER BY " + column + " = '', since DESC, container DESC))[1]"
	}
	return collect(s, `SELECT a.cluster, `+latest("a.user_name")+`, `+latest("a.queue")+`, array_agg(DISTINCT a.label),
			min(since), max(until), count(DISTINCT container)
		FROM (`+s.standingSpans(-1, at)+`) spans JOIN accounts a ON a.id = spans.account GROUP BY a.cluster ORDER BY a.cluster`,
		func(l *Lifetime) []any {
			return []any{&l.Cluster, &l.User, &l.Queue, &l.Labels, &l.Start, &l.End, &l.Containers}
		})
}

// NodesChanged returns when each node that is present at an instant last changed.
func (v *View) NodesChanged(at int64) (map[Key]time.Time, error) {
	s, changed := v.statement(), map[Key]time.Time{}
	var node Key
	var since time.Time
	return changed, s.each(`SELECT n.cluster, n.name, spans.since FROM (`+s.standingSpans(at, at)+`) spans
		JOIN nodes n ON n.id = spans.node WHERE spans.container = 0`, []any{&node.Cluster, &node.Node, v.asTime(&since)}, func() error {
		changed[node] = since
		return nil
	})
}
