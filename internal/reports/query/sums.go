package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/books/rollup"
)

// stateAt returns the groups whose state is what was held at an instant.
func (q *Question) stateAt(at int64, keys ...string) ([]*group, error) {
	return q.sums(keys, []int64{at + 1})
}

// sums adds up the matching postings by group and by segment, as planBuckets numbers them. The groups come in order.
// With one boundary, segment 0 has its true weighted sums if the keys and the filter are those of an account.
// With more, it has not, and no segment counts holders: usage needs neither.
func (q *Question) sums(keys []string, boundaries []int64) ([]*group, error) {
	s := q.statement()
	columns, joins := s.groupColumns(keys)
	var source string
	var matching conditions
	if q.filter.byAccountAlone() && joins == "" {
		source, matching = s.rollupParts(keys, boundaries), s.matchingAccount()
		matching.addIf(q.filter.onlyContainers(), func() string { return "t.book < " + number(capacityBook) })
	} else {
		source = s.spanParts(keys, boundaries)
	}
	columns = append(columns, "t.segment", "t.sign", "t.borrowed", "t.book", "t.resource")
	positions := make([]string, len(columns))
	for i := range positions {
		positions[i] = strconv.Itoa(i + 1)
	}
	amounts := `sum(t.holders), sum(t.cpu), sum(t.memory), sum(t.other), sum(t.holders_ms), sum(t.cpu_ms), sum(t.memory_ms), sum(t.other_ms)`
	if len(boundaries) > 1 {
		const timed = ` FILTER (WHERE t.segment + t.borrowed > 0)`
		amounts = `0, sum(t.cpu), sum(t.memory), sum(t.other), 0, sum(t.cpu_ms)` + timed + `, sum(t.memory_ms)` + timed + `, sum(t.other_ms)` + timed
	}
	rows, err := q.snapshot.Tx.Query(q.ctx, `SELECT `+strings.Join(columns, ", ")+`, `+amounts+`
		FROM (`+source+`) t JOIN accounts a ON a.id = t.account `+joins+`
		WHERE `+matching.String()+` GROUP BY `+strings.Join(positions, ", "), s.arguments)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	groups := groupSet{keys: len(keys), byKey: map[string]*group{}}
	for rows.Next() {
		if err := groups.add(rows.RawValues()); err != nil {
			return nil, err
		}
	}
	return groups.sorted(), rows.Err()
}

// namedKeys are the keys that no account has. Each is a column of postings and the name of a dictionary, less its s.
var namedKeys = []string{"app", "node", "container"}

func (s *statement) groupColumns(keys []string) (columns []string, joins string) {
	for _, key := range keys {
		if !slices.Contains(namedKeys, key) {
			columns = append(columns, s.accountKey(key))
			continue
		}
		columns = append(columns, fmt.Sprintf("coalesce(%ss.name, '')", key))
		joins += fmt.Sprintf(" LEFT JOIN %[1]ss ON %[1]ss.id = t.%[1]s", key)
	}
	return columns, joins
}

// inParts gives postings, with their segment, borrowed, sign and time, the shape of rollups.
func inParts(postings string, ids []string) string {
	kept := strings.Join(append(ids, "segment", "borrowed", "account", "book"), ", ")
	return `SELECT ` + kept + `, 1 AS sign, z.resource, n * z.holders AS holders, n * z.cpu AS cpu, n * z.memory AS memory, n * z.other AS other,
			n_ms * z.holders AS holders_ms, n_ms * z.cpu AS cpu_ms, n_ms * z.memory AS memory_ms, n_ms * z.other AS other_ms
		FROM (
			SELECT ` + kept + `, size, sum(sign)::numeric AS n, sum(sign * time) AS n_ms FROM (` + postings + `) p GROUP BY ` + kept + `, size
		) p JOIN size_parts z USING (size)`
}

// rollupParts reads the rollups, which are up to date, and takes out the postings that came after the sequence.
func (s *statement) rollupParts(keys []string, boundaries []int64) string {
	posted := func(sign, comparison string) string {
		return `SELECT width_bucket(time, ` + numbers(boundaries) + `) AS segment, 0 AS borrowed, account, book, size, ` + sign + ` AS sign, time
			FROM postings WHERE sequence ` + comparison + number(s.asOf) + ` AND time < ` + number(boundaries[len(boundaries)-1])
	}
	if s.fewerBefore() {
		return inParts(posted("sign", "<="), nil)
	}
	var rolled, raw []bucketRange
	for _, r := range planBuckets(boundaries) {
		if r.level == rollup.Raw {
			raw = append(raw, r)
		} else {
			rolled = append(rolled, r)
		}
	}
	// OFFSET 0 makes each range an index scan of its own, whatever the statistics say.
	postings := `SELECT k.segment, k.borrowed, p.account, p.book, p.size, k.sign * p.sign AS sign, p.time FROM ` + rangeTable(raw) + `, LATERAL (
		SELECT * FROM postings WHERE span_class = ANY (span_classes())
			AND minute_of(time) BETWEEN minute_of(k.start) AND minute_of(k.stop) AND time >= k.start AND time < k.stop OFFSET 0) p`
	if s.asOf < s.snapshot.Sequence {
		postings += " UNION ALL " + posted("-sign", ">")
	}
	return inParts(postings, nil) + ` UNION ALL
		SELECT k.segment, k.borrowed, account, book, k.sign, resource, holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms
		FROM ` + rangeTable(rolled) + `, LATERAL (
			SELECT * FROM ` + s.filter.smallestRollup(keys) + ` WHERE level = k.level AND bucket >= k.start AND bucket < k.stop OFFSET 0) r`
}

// smallestRollup returns the table with the fewest rows that has all that the filter and the keys ask about.
func (f *filter) smallestRollup(keys []string) string {
	onlyAmong := func(keys []string, has ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(has, key) })
	}
	switch {
	case !f.byOwner() && onlyAmong(keys, "cluster", "label"):
		return "label_rollups"
	case f.label == nil && len(f.tags) == 0 && onlyAmong(slices.Concat(keys, f.without), "cluster", "queue", "user"):
		return "user_rollups"
	}
	return "account_rollups"
}

func rangeTable(ranges []bucketRange) string {
	var columns [6][]int64
	for _, r := range ranges {
		var borrowed int64
		if r.borrowed {
			borrowed = 1
		}
		for i, value := range [...]int64{int64(r.segment), int64(r.level), r.from, r.to, int64(r.sign), borrowed} {
			columns[i] = append(columns[i], value)
		}
	}
	return fmt.Sprintf("unnest(%s, %s, %s, %s, %s, %s) k (segment, level, start, stop, sign, borrowed)",
		numbers(columns[0]), numbers(columns[1]), numbers(columns[2]), numbers(columns[3]), numbers(columns[4]), numbers(columns[5]))
}

// spanParts reads the spans that reach into the segments, as the postings that open and close them.
func (s *statement) spanParts(keys []string, boundaries []int64) string {
	ids := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(namedKeys, key) })
	last := boundaries[len(boundaries)-1] - 1
	return inParts(`SELECT spans.*, width_bucket(time, `+numbers(boundaries)+`) AS segment, 0 AS borrowed, sign, time
		FROM (`+s.spans(boundaries[0]-1, last)+`) spans, LATERAL (VALUES (since, weight), (until, -weight)) edges (time, sign)
		WHERE time <= `+number(last), ids)
}
