package query

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/rollup"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/resources"
)

// group is the sums of the postings that share the values of some keys.
type group struct {
	values   []string
	segments map[int]*segmentSums
}

// segmentSums holds the postings' amounts, and their amounts times their times.
type segmentSums struct{ change, weighted books }

// state is what was held just before the first boundary.
func (g *group) state() *books {
	if first := g.segments[0]; first != nil {
		return &first.change
	}
	return new(books)
}

// eachUsage calls visit with the usage between each two boundaries, apart from some in which there was none.
func (g *group) eachUsage(boundaries []int64, visit func(step int, used *books) error) error {
	var balance books
	balance.add(g.state(), 1)
	segments := slices.Sorted(maps.Keys(g.segments))
	for segment := 1; segment < len(boundaries); segment++ {
		if !balance.any(quantity.hasResources) {
			next, _ := slices.BinarySearch(segments, segment)
			if next == len(segments) {
				break
			}
			segment = segments[next]
		}
		var used books
		used.add(&balance, boundaries[segment]-boundaries[segment-1])
		if sums := g.segments[segment]; sums != nil {
			used.add(&sums.change, boundaries[segment])
			used.add(&sums.weighted, -1)
			balance.add(&sums.change, 1)
		}
		if err := visit(segment-1, &used); err != nil {
			return err
		}
	}
	return nil
}

// stateAt returns the groups whose state is what was held at an instant.
func (q *Question) stateAt(at int64, keys ...string) ([]*group, error) {
	return q.sums(keys, []int64{at + 1})
}

// sums adds up the matching postings by group and by segment, as planBuckets numbers them. The groups come in order.
// Segment 0 has its true weighted sums only if the keys and the filter are those of an account.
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
	columns = append(columns, "t.segment", "t.sign", "t.book", "t.resource")
	positions := make([]string, len(columns))
	for i := range positions {
		positions[i] = strconv.Itoa(i + 1)
	}
	rows, err := q.snapshot.Tx.Query(q.ctx, `SELECT `+strings.Join(columns, ", ")+`,
			sum(t.holders), sum(t.cpu), sum(t.memory), sum(t.other), sum(t.holders_ms), sum(t.cpu_ms), sum(t.memory_ms), sum(t.other_ms)
		FROM (`+source+`) t JOIN accounts a ON a.id = t.account `+joins+`
		WHERE `+matching.String()+` GROUP BY `+strings.Join(positions, ", "), s.arguments)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	groups := groupSet{byKey: map[string]*group{}}
	for rows.Next() {
		if err := groups.add(rows.RawValues(), len(keys)); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(groups.byKey), func(a, b *group) int { return slices.Compare(a.values, b.values) }), rows.Err()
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

// inParts gives postings, with their segment, sign and time, the shape of rollups.
func inParts(postings string, ids []string) string {
	kept := strings.Join(append(ids, "segment", "account", "book"), ", ")
	return `SELECT ` + kept + `, 1 AS sign, z.resource, n * z.holders AS holders, n * z.cpu AS cpu, n * z.memory AS memory, n * z.other AS other,
			n_ms * z.holders AS holders_ms, n_ms * z.cpu AS cpu_ms, n_ms * z.memory AS memory_ms, n_ms * z.other AS other_ms
		FROM (
			SELECT ` + kept + `, size, sum(sign)::numeric AS n, sum(sign * time) AS n_ms FROM (` + postings + `) p GROUP BY ` + kept + `, size
		) p JOIN size_parts z USING (size)`
}

// rollupParts reads the rollups, which are up to date, and takes out the postings that came after the sequence.
func (s *statement) rollupParts(keys []string, boundaries []int64) string {
	posted := func(sign, comparison string) string {
		return `SELECT width_bucket(time, ` + numbers(boundaries) + `) AS segment, account, book, size, ` + sign + ` AS sign, time
			FROM postings WHERE sequence ` + comparison + number(s.asOf) + ` AND time < ` + number(boundaries[len(boundaries)-1])
	}
	if s.fewerBefore() {
		return inParts(posted("sign", "<="), nil)
	}
	table := "label_rollups"
	if s.filter.byOwner() || slices.ContainsFunc(keys, func(key string) bool { return key != "cluster" && key != "label" }) {
		table = "account_rollups"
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
	postings := `SELECT k.segment, p.account, p.book, p.size, k.sign * p.sign AS sign, p.time FROM ` + rangeTable(raw) + `, LATERAL (
		SELECT * FROM postings WHERE span_class = ANY (span_classes())
			AND minute_of(time) BETWEEN minute_of(k.start) AND minute_of(k.stop) AND time >= k.start AND time < k.stop OFFSET 0) p`
	if s.asOf < s.snapshot.Sequence {
		postings += " UNION ALL " + posted("-sign", ">")
	}
	return inParts(postings, nil) + ` UNION ALL
		SELECT k.segment, account, book, k.sign, resource, holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms
		FROM ` + rangeTable(rolled) + `, LATERAL (
			SELECT * FROM ` + table + ` WHERE level = k.level AND bucket >= k.start AND bucket < k.stop OFFSET 0) r`
}

func rangeTable(ranges []bucketRange) string {
	var columns [5][]int64
	for _, r := range ranges {
		for i, value := range [...]int64{int64(r.segment), int64(r.level), r.from, r.to, int64(r.sign)} {
			columns[i] = append(columns[i], value)
		}
	}
	return fmt.Sprintf("unnest(%s, %s, %s, %s, %s) k (segment, level, start, stop, sign)",
		numbers(columns[0]), numbers(columns[1]), numbers(columns[2]), numbers(columns[3]), numbers(columns[4]))
}

// spanParts reads the spans that reach into the segments, as the postings that open and close them.
func (s *statement) spanParts(keys []string, boundaries []int64) string {
	ids := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(namedKeys, key) })
	last := boundaries[len(boundaries)-1] - 1
	return inParts(`SELECT spans.*, width_bucket(time, `+numbers(boundaries)+`) AS segment, sign, time
		FROM (`+s.spans(boundaries[0]-1, last)+`) spans, LATERAL (VALUES (since, weight), (until, -weight)) edges (time, sign)
		WHERE time <= `+number(last), ids)
}

type groupSet struct {
	byKey    map[string]*group
	segments int
	amount   big.Int
}

// add takes a row of the query in sums, as text.
func (set *groupSet) add(row [][]byte, keys int) error {
	values := make([]string, len(row))
	for i, value := range row {
		values[i] = string(value)
	}
	key := strings.Join(values[:keys], "\x00")
	g := set.byKey[key]
	if g == nil {
		g = &group{slices.Clone(values[:keys]), map[int]*segmentSums{}}
		set.byKey[key] = g
	}
	var integers [3]int
	for i := range integers {
		integers[i], _ = strconv.Atoi(values[keys+i])
	}
	segment, sign, book := integers[0], int64(integers[1]), ledger.Book(integers[2]) // The column is a smallint.
	sums := g.segments[segment]
	if sums == nil {
		if set.segments++; set.segments > 2*maxRows {
			return errTooManyRows
		}
		sums = new(segmentSums)
		g.segments[segment] = sums
	}
	names, amounts := [...]string{holders, resources.CPU, resources.Memory, values[keys+3]}, values[keys+4:]
	for i, text := range amounts {
		if text == "0" {
			continue
		}
		if _, ok := set.amount.SetString(text, 10); !ok || book < pendingBook || book > inactiveBook {
			return fmt.Errorf("the books hold %s in book %d, which no record can have put there; run `allocledger verify`", text, book)
		}
		[...]*books{&sums.change, &sums.weighted}[i/len(names)][book].addAmount(names[i%len(names)], &set.amount, sign)
	}
	return nil
}
