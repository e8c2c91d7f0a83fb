package query

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
)

// Doubt is the part of a cluster's allocated usage that something is unsure about, in held units times milliseconds.
type Doubt struct {
	Cluster string
	Used    Quantity
}

// doubts adds up some weighted spans over a window, by cluster.
func (s *statement) doubts(spans string, from, to int64) (doubts []Doubt, err error) {
	var cluster, resource string
	var used integer
	err = s.each(`SELECT a.cluster, z.resource, sum(ms * z.amount) FROM (
			SELECT account, size, sum(weight * (least(until, `+number(to)+`) - greatest(since, `+number(from)+`))) AS ms FROM (`+spans+`) spans
			WHERE book = `+number(ledger.Allocated)+` AND until > `+number(from)+` AND since < `+number(to)+` GROUP BY 1, 2
		) used JOIN accounts a ON a.id = used.account JOIN size_amounts z USING (size) GROUP BY 1, 2 HAVING sum(ms * z.amount) > 0 ORDER BY 1`,
		[]any{&cluster, &resource, &used}, func() error {
			if len(doubts) == 0 || doubts[len(doubts)-1].Cluster != cluster {
				doubts = append(doubts, Doubt{Cluster: cluster})
			}
			doubts[len(doubts)-1].Used.addAmount(resource, &used.Int, 1)
			return nil
		})
	return doubts, err
}

// Unplaced returns the usage that is on no node, or on one that was never added.
func (v *View) Unplaced(from, to int64) ([]Doubt, error) {
	s := v.statement()
	strangers, err := column[int64](s, `SELECT id FROM nodes n WHERE `+s.inCluster("cluster").String()+`
		AND (SELECT true FROM journal j WHERE j.node = n.id AND j.type = 'node.added' AND `+v.stands("j")+` LIMIT 1) IS NULL`)
	if err != nil {
		return nil, err
	}
	spans := `SELECT * FROM (` + s.spans(from, to-1) + `) spans WHERE node = 0`
	if len(strangers) > 0 {
		spans += ` UNION ALL SELECT * FROM (` + s.spansWhere(from, to-1, true, isAmong("p.node", strangers)) + `) spans`
	}
	return s.doubts(spans, from, to)
}

// guessReach is how far from a window a container's guessed start or end still casts doubt on its usage there.
const guessReach = 31 * 24 * time.Hour

// Guessed returns the usage of containers that begin, change or end at an inferred time.
func (v *View) Guessed(from, to int64) ([]Doubt, error) {
	s, reach := v.statement(), guessReach.Milliseconds()
	guesses := `SELECT container, array_agg(time) AS times FROM journal j
		WHERE container IS NOT NULL AND inferred AND time BETWEEN ` + number(from-reach) + ` AND ` + number(to+reach) + `
			AND ` + v.stands("j") + ` GROUP BY container`
	return s.doubts(`SELECT own.* FROM (`+guesses+`) g, LATERAL (
			SELECT *, bool_or(book = `+number(ledger.Allocated)+` AND g.times && ARRAY[since, until]) OVER () AS guessed
			FROM (`+v.lifeWhere(append(s.matchingPosting(), isPostingFor("g.container")).String())+`) spans) own
		WHERE guessed`, from, to)
}

// Lingering is the containers of a queue that have been allocated for unusually long, and have no end.
type Lingering struct {
	Cluster, Queue string
	Containers     int64
	Since          time.Time     // of the oldest
	Usual          time.Duration // the age that they are beyond
}

const week = 7 * 24 * time.Hour

// Lingerers returns those that began before an instant, and are now over a week old and over twice as old as any of their queue that ended.
func (v *View) Lingerers(before int64) (found []Lingering, err error) {
	s, now := v.statement(), v.Now.UnixMilli()
	starts, oldest := map[Key][]int64{}, now
	var queue Key
	var entered []int64
	err = s.each(`SELECT a.cluster, a.queue, array_agg(entered) FROM (
			SELECT account, entered FROM (`+s.spans(now, now)+`) spans
			WHERE until = `+number(Forever)+` AND book = `+number(ledger.Allocated)+` AND entered < `+number(min(before, now-week.Milliseconds()))+`
			GROUP BY container, account, entered HAVING sum(weight) > 0
		) open JOIN accounts a ON a.id = open.account GROUP BY 1, 2`, []any{&queue.Cluster, &queue.Queue, &entered}, func() error {
		starts[queue], oldest = slices.Clone(entered), min(oldest, slices.Min(entered))
		return nil
	})
	if err != nil {
		return nil, err
	}
	longest, err := v.longestLives(starts, (now-oldest)/2)
	for _, queue := range slices.SortedFunc(maps.Keys(starts), Key.Compare) {
		usual := max(2*longest[queue], week.Milliseconds())
		if late := slices.DeleteFunc(starts[queue], func(start int64) bool { return now-start <= usual }); len(late) > 0 {
			found = append(found, Lingering{queue.Cluster, queue.Queue, int64(len(late)), v.Time(slices.Min(late)), time.Duration(usual) * time.Millisecond})
		}
	}
	return found, err
}

// longestLives finds how long the longest container that has ended was allocated in each of some queues, if that was for
// over half a week. It looks at ever shorter lives, and so reads few where the queues have long ones.
func (v *View) longestLives(queues map[Key][]int64, shortest int64) (map[Key]int64, error) {
	longest, floor := map[Key]int64{}, week.Milliseconds()/2 // The index long_endings has the same floor.
	for below := int64(Forever); len(longest) < len(queues) && below > floor; below, shortest = shortest, shortest/2 {
		s := v.statement()
		shortest = max(shortest, floor)
		var queue Key
		var life int64
		err := s.each(`SELECT a.cluster, a.queue, max(life) FROM (
				SELECT container, account, time - entered AS life FROM postings p
				WHERE book = 3 AND span_class <> 0 AND time - entered >= `+number(shortest)+` AND time - entered < `+number(below)+` AND `+v.recorded("sequence")+`
				GROUP BY 1, 2, 3 HAVING sum(sign) < 0
			) ends JOIN accounts a ON a.id = ends.account
			WHERE `+s.inCluster("a.cluster").String()+` AND (SELECT true FROM journal j
				WHERE `+isRecordOf("j", "ends.container")+` AND j.type = 'container.released' AND `+v.stands("j")+` LIMIT 1)
			GROUP BY 1, 2`, []any{&queue.Cluster, &queue.Queue, &life}, func() error {
			if queues[queue] != nil {
				longest[queue] = max(longest[queue], life)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return longest, nil
}

// ImportInput is a standing import's files, and the time that its events cover if it has any.
type ImportInput struct {
	Cluster, Import, ClusterFlag string
	Files                        []events.ImportFile
	From, To                     time.Time
}

// ImportInputs returns those of every cluster that the caller may see, whatever the filters.
func (v *View) ImportInputs() (inputs []ImportInput, err error) {
	s := v.visible()
	clusters, err := column[string](s, `SELECT DISTINCT cluster FROM origins WHERE of_facts AND `+s.inCluster("cluster").String()+` ORDER BY 1`)
	if err != nil {
		return nil, err
	}
	var run [2]string
	var span [2]time.Time
	spans := map[[2]string][2]time.Time{}
	err = s.each(`SELECT cluster, run, min(since), max(until) FROM (
			SELECT cluster, `+importRun+` AS run, first_time AS since, last_time AS until FROM origins o WHERE import <> ''
			UNION ALL SELECT cluster, key, since, until FROM facts WHERE key <> '' AND type = `+s.text(string(events.SourceCovered))+`
		) known GROUP BY 1, 2`, []any{&run[0], &run[1], v.asTime(&span[0]), v.asTime(&span[1])}, func() error {
		spans[run] = span
		return nil
	})
	for i := 0; i < len(clusters) && err == nil; i++ {
		var facts []recall.Entry
		facts, err = v.Facts(clusters[i], 0, events.ImportStarted, events.ImportRead, events.ImportFinished, events.ImportWithdrawn)
		for _, one := range imports.NewCatalog(facts, nil) {
			if span := spans[[2]string{clusters[i], one.ID}]; one.ImportStart != nil && one.Stands() {
				for _, reading := range one.Readings {
					span[0], span[1] = cmp.Or(span[0], reading.From), cmp.Or(span[1], reading.TakenAt)
				}
				inputs = append(inputs, ImportInput{clusters[i], one.ID, one.Settings["cluster"], one.Files, span[0], span[1]})
			}
		}
	}
	return inputs, err
}
