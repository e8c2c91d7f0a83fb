package query

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
	"github.com/allocledger/allocledger/projections/internal/rollup"
	"github.com/allocledger/allocledger/resources"
)

// part is the shape of a rollup's row, which every source of sums is given. A row is about one resource, whose amount
// is Other. So that most buckets need only one, the row of gpu also carries the count of holders, cpu and memory,
// whether or not there is a GPU; in the other rows those are 0.
type part struct {
	segment, sign  int64
	borrowed       bool // it counts with the other sign in the next segment
	book           ledger.Book
	resource       string
	held, weighted partAmounts
}

type partAmounts struct{ holders, cpu, memory, other integer }

// integer scans a numeric column. Null is 0.
type integer struct{ big.Int }

func (i *integer) ScanText(text pgtype.Text) error {
	if !text.Valid || text.String == "0" {
		i.SetInt64(0)
	} else if _, ok := i.SetString(text.String, 10); !ok {
		return fmt.Errorf("the books hold %s, which no record can have put there; run `allocledger verify`", text.String)
	}
	return nil
}

func (p *part) addTo(sums *segmentSums, sign int64) {
	add := func(q *Quantity, amounts *partAmounts) {
		q.addAmount(Holders, &amounts.holders.Int, sign)
		q.addAmount(resources.CPU, &amounts.cpu.Int, sign)
		q.addAmount(resources.Memory, &amounts.memory.Int, sign)
		q.addAmount(p.resource, &amounts.other.Int, sign)
	}
	add(&sums.change[p.book], &p.held)
	add(&sums.weighted[p.book], &p.weighted)
}

// selection pairs each column of a statement with what it is scanned into.
type selection struct {
	columns []string
	targets []any
}

func (s *selection) add(column string, target any) {
	s.columns, s.targets = append(s.columns, column), append(s.targets, target)
}

func (s *selection) String() string { return strings.Join(s.columns, ", ") }

// selectKeys selects the values of grouping keys for a row with an account a, and returns the joins that they need.
func (s *statement) selectKeys(selected *selection, keys, values []string, row, endReason string) (joins string) {
	for i, key := range keys {
		switch {
		case isAccountKey(key):
			selected.add(s.accountKey(key), &values[i])
		case key == report.EndReason:
			selected.add(endReason, &values[i])
		default:
			selected.add("coalesce("+key+"s.name, '')", &values[i])
			joins += fmt.Sprintf(" LEFT JOIN %[1]ss ON %[1]ss.id = %[2]s.%[1]s", key, row)
		}
	}
	return joins
}

// sums adds up the matching postings by group and by segment, as planBuckets numbers them. The groups come in order.
func (v *View) sums(keys []string, boundaries []int64) ([]*group, error) {
	s, values := v.statement(), make([]string, len(keys))
	var selected selection
	joins := s.selectKeys(&selected, keys, values, "t", "t."+report.EndReason)
	var row part
	selected.add("t.segment", &row.segment)
	selected.add("t.sign", &row.sign)
	selected.add("t.borrowed", &row.borrowed)
	selected.add("t.book", &row.book)
	selected.add("t.resource", &row.resource)
	groupBy := selected.String()
	row.selectSums(&selected, len(boundaries) > 1)
	parts, matching := s.parts(keys, boundaries)
	accounts := "JOIN accounts a ON a.id = t.account"
	if v.billedOnly { // A bill asks only for an account's class, which goes by its id.
		accounts = "CROSS JOIN LATERAL (SELECT t.account AS id) a"
	}

	groups, segments, budget := map[string]*group{}, 0, v.Budget()
	names := map[string]string{} // so that all groups share one copy of a resource's name
	err := s.each(`SELECT `+selected.String()+` FROM (`+parts+`) t `+accounts+joins+`
		WHERE `+matching.String()+` GROUP BY `+groupBy, selected.targets, func() error {
		if row.book < ledger.Pending || row.book > ledger.Inactive {
			return fmt.Errorf("the books hold a book %d, which no record can have put there; run `allocledger verify`", row.book)
		}
		if names[row.resource] == "" {
			names[row.resource] = row.resource
		}
		row.resource = names[row.resource]
		key := strings.Join(values, "\x00")
		bytes := len(row.resource) + entryBytes
		if groups[key] == nil {
			bytes += 2 * len(key)
			groups[key] = &group{values: slices.Clone(values), segments: map[int]*segmentSums{}}
		}
		g := groups[key]
		before := len(g.segments)
		if row.addTo(g.segment(int(row.segment)), row.sign); row.borrowed {
			row.addTo(g.segment(int(row.segment)+1), -row.sign)
		}
		if segments += len(g.segments) - before; segments > 2*MaxRows {
			return ErrTooManyRows
		}
		return budget.Bytes(bytes)
	})
	return slices.SortedFunc(maps.Values(groups), func(a, b *group) int { return slices.Compare(a.values, b.values) }), err
}

// selectSums leaves out of usage what it does not need: the holders, and the weighted sums before the first boundary.
func (p *part) selectSums(selected *selection, forUsage bool) {
	timed := " FILTER (WHERE t.segment > 0 OR t.borrowed)"
	if !forUsage {
		timed = ""
		selected.add("sum(t.holders)", &p.held.holders)
		selected.add("sum(t.holders_ms)", &p.weighted.holders)
	}
	selected.add("sum(t.cpu)", &p.held.cpu)
	selected.add("sum(t.memory)", &p.held.memory)
	selected.add("sum(t.other)", &p.held.other)
	selected.add("sum(t.cpu_ms)"+timed, &p.weighted.cpu)
	selected.add("sum(t.memory_ms)"+timed, &p.weighted.memory)
	selected.add("sum(t.other_ms)"+timed, &p.weighted.other)
}

func isAccountKey(key string) bool { return !isNamedKey(key) && key != report.EndReason }

// isNamedKey reports whether the key is a column of postings, which with an s names a dictionary.
func isNamedKey(key string) bool { return key == "app" || key == "node" || key == "container" }

// parts selects from the rollups if they have all that is asked about, and else from spans. The conditions are those
// that are left to apply, to the part t and its account a.
func (s *statement) parts(keys []string, boundaries []int64) (string, conditions) {
	ownKeys := slices.DeleteFunc(slices.Clone(keys), isAccountKey)
	if len(ownKeys) > 0 || s.Node+s.Container+s.Name+s.App+s.EndReason != "" || s.changedSince != nil ||
		slices.ContainsFunc(s.Without, func(key string) bool { return !isAccountKey(key) }) {
		return asParts(s.spanEdges(boundaries, slices.Contains(keys, report.EndReason)), ownKeys...), nil
	}
	matching := append(s.matchingAccount(), s.matchingTeam("a.id")...)
	if s.classes != nil && s.classes.few() {
		matching = append(matching, "a.id = ANY ("+numbers(s.classes.accounts)+"::integer[])")
	}
	matching.addIf(s.OnlyContainers(), "t.book < "+number(ledger.Capacity))
	if s.fewerBefore() {
		return asParts(postingsWhere("sequence <= "+number(s.asOf), "sign", boundaries)), matching
	}
	table := s.smallestRollup(keys)
	ranges := planBuckets(table, boundaries)
	rollups, postings := s.rollupRows(table, ranges), rawPostings(ranges)
	if s.asOf == s.Head.Sequence && !slices.ContainsFunc(ranges, func(r bucketRange) bool { return r.level == rollup.Raw }) {
		return rollups, matching // Planning the rest would take longer than a few accounts do.
	}
	if s.asOf < s.Head.Sequence { // The rollups are up to date, so what came later is taken out again.
		postings += " UNION ALL " + postingsWhere("sequence > "+number(s.asOf), "-sign", boundaries)
	}
	return asParts(postings) + " UNION ALL " + rollups, matching
}

// asParts gives postings, with their segment, borrowed, sign and time, the shape of parts.
// It first counts those of one size together, so that each size is multiplied out once.
func asParts(postings string, namedKeys ...string) string {
	kept := strings.Join(append(namedKeys, "segment", "borrowed", "account", "book"), ", ")
	bySize := `SELECT ` + kept + `, size, sum(sign)::numeric AS n, sum(sign * time) AS n_ms FROM (` + postings + `) p GROUP BY ` + kept + `, size`
	return `SELECT ` + kept + `, 1 AS sign, z.resource, n * z.holders AS holders, n * z.cpu AS cpu, n * z.memory AS memory, n * z.other AS other,
			n_ms * z.holders AS holders_ms, n_ms * z.cpu AS cpu_ms, n_ms * z.memory AS memory_ms, n_ms * z.other AS other_ms
		FROM (` + bySize + `) p JOIN size_parts z USING (size)`
}

func inSegment(boundaries []int64) string {
	return `width_bucket(time, ` + numbers(boundaries) + `) AS segment, false AS borrowed`
}

func postingsWhere(condition, sign string, boundaries []int64) string {
	return `SELECT ` + inSegment(boundaries) + `, account, book, size, ` + sign + ` AS sign, time
		FROM postings WHERE ` + condition + ` AND time < ` + number(boundaries[len(boundaries)-1])
}

// spanEdges selects the spans that reach into the segments, as the postings that open and close them.
func (s *statement) spanEdges(boundaries []int64, withEndReason bool) string {
	last := boundaries[len(boundaries)-1] - 1
	spans := s.spans(boundaries[0]-1, last)
	if withEndReason {
		spans = planner.Fenced(`SELECT *, ` + s.endReason("spans.container") + ` AS ` + report.EndReason + ` FROM (` + spans + `) spans`)
	}
	return `SELECT spans.*, ` + inSegment(boundaries) + `, sign, time
		FROM (` + spans + `) spans, LATERAL (VALUES (since, weight), (until, -weight)) edges (time, sign)
		WHERE time <= ` + number(last)
}

func rawPostings(ranges []bucketRange) string {
	inRange := `SELECT * FROM postings WHERE span_class = ANY (span_classes())
		AND minute_of(time) BETWEEN minute_of(k.start) AND minute_of(k.stop) AND time >= k.start AND time < k.stop`
	return `SELECT k.segment, k.borrowed, p.account, p.book, p.size, k.sign * p.sign AS sign, p.time
		FROM ` + rangeTable(ranges, true) + `, ` + forEachRow(inRange) + ` p`
}

func (s *statement) rollupRows(rollups rollup.Table, ranges []bucketRange) string {
	table := rollups.Name
	inRange := `SELECT * FROM ` + table + ` WHERE level = k.level AND bucket >= k.start AND bucket < k.stop`
	if s.classes != nil && !s.classes.sparse() {
		inRange += " AND " + s.classOf("account") + " > 0"
	} else if s.classes != nil { // The index can then pass over the rest of each bucket.
		first := `greatest(k.start, (SELECT min(bucket) FROM ` + table + ` WHERE level = k.level))` // Years are counted from 1970.
		inRange = `SELECT * FROM ` + table + ` WHERE level = k.level AND account = ANY (` + numbers(s.classes.accounts) + `::integer[])
			AND bucket = ANY (ARRAY(SELECT milliseconds(start) FROM generate_series(timezone('UTC', instant(` + first + `)), timezone('UTC', instant(k.stop - 1)),
				('{` + fmt.Sprint(rollups.Hours) + ` hours, 1 day, 1 month, 1 year}'::interval[])[k.level]) wall, timezone('UTC', wall) start))`
	}
	if s.billedOnly {
		inRange += " AND book BETWEEN " + number(ledger.Allocated) + " AND " + number(ledger.Capacity)
	}
	return `SELECT k.segment, k.borrowed, account, book, k.sign, resource, holders, cpu, memory, other, holders_ms, cpu_ms, memory_ms, other_ms
		FROM ` + rangeTable(ranges, false) + `, ` + forEachRow(inRange) + ` r`
}

// rangeTable is the table k of the ranges of raw postings, or else of the others.
func rangeTable(ranges []bucketRange, raw bool) string {
	var segments, levels, starts, stops, signs []int64
	var borrowed []string
	for _, r := range ranges {
		if raw == (r.level == rollup.Raw) {
			segments, levels, signs = append(segments, int64(r.segment)), append(levels, int64(r.level)), append(signs, int64(r.sign))
			starts, stops, borrowed = append(starts, r.from), append(stops, r.to), append(borrowed, strconv.FormatBool(r.borrowed))
		}
	}
	return fmt.Sprintf("unnest(%s, %s, %s, %s, %s, '{%s}'::boolean[]) k (segment, level, start, stop, sign, borrowed)",
		numbers(segments), numbers(levels), numbers(starts), numbers(stops), numbers(signs), strings.Join(borrowed, ","))
}

// smallestRollup returns the table with the fewest rows that has all that the filter and the keys ask about.
func (v *View) smallestRollup(keys []string) rollup.Table {
	onlyAmong := func(keys []string, has ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(has, key) })
	}
	switch {
	case !v.ByOwner() && onlyAmong(keys, "cluster", "label"):
		return rollup.ByLabel
	case v.Label == nil && !v.ByTeam() && len(v.Tags) == 0 && onlyAmong(slices.Concat(keys, v.Without), "cluster", "queue", "user"):
		return rollup.ByUser
	}
	return rollup.ByAccount
}
