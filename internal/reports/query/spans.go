package query

import (
	"fmt"
	"math"
	"strings"

	"github.com/allocledger/allocledger/internal/books/rollup"
)

// forever is the end of a span that has none.
const forever = math.MaxInt64

const spanColumns = "since, entered, container, app, node, account, size, book, own_label"

// fewerBefore reports whether it is less work to read the postings up to the sequence than to take out those after it.
func (q *Question) fewerBefore() bool { return q.asOf < q.snapshot.Sequence/4 }

// spans selects the matching spans that hold at some instant from first to last, with their until and a weight.
// A span stands if its weights add up to 1; one that was taken back is there with weights that cancel.
func (s *statement) spans(first, last int64) string {
	matching := append(s.matchingPosting(), "p.since <= "+number(last)).String()
	recorded := "p.sequence <= " + number(s.asOf)
	selectAs := func(until, weight, table string, where ...string) string {
		return `SELECT ` + spanColumns + `, ` + until + ` AS until, ` + weight + ` AS weight FROM ` + table + ` p WHERE ` +
			append(conditions(where), matching).String()
	}
	ends := "p.span_class <> 0 AND p.time > " + number(first)
	// Every posting of a span carries its start, so the signs of all of them add up to 1 if it is open, and else to 0.
	if s.filter.container != "" || s.filter.app != "" || s.fewerBefore() {
		return selectAs("p.time", "-p.sign", "postings", recorded, ends) + " UNION ALL " + selectAs(number(forever), "p.sign", "postings", recorded)
	}
	if s.filter.node == "" {
		ends += " AND " + endsWithinReach(first, last)
	} else {
		ends += " AND day_of(p.time) >= day_of(" + number(first) + ")"
	}
	parts := []string{selectAs("p.time", "-p.sign", "postings", recorded, ends), selectAs(number(forever), "1", "open_spans")}
	if s.asOf < s.snapshot.Sequence {
		parts = append(parts, selectAs(number(forever), "-p.sign", "postings", "p.sequence > "+number(s.asOf)))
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
