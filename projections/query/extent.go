package query

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// DefaultWindow fills in the bounds that the question lacks. The window begins at the clusters' first standing event,
// and ends now. With neither bound given and no container open, it ends at their last.
func (v *View) DefaultWindow() (from, to int64, err error) {
	first := pgtype.Int8{Int64: v.Now.UnixMilli()}
	if v.From.IsZero() {
		if first, err = v.standingEdge(false, "true"); !first.Valid {
			first.Int64 = v.Now.UnixMilli()
		}
	}
	if from, to = v.Bounds(first.Int64); err != nil || v.HasWindow() || !first.Valid {
		return from, to, err
	}
	last, err := v.standingEdge(true, "true")
	if err != nil || last.Int64 >= to {
		return from, to, err
	}
	holdings, err := v.WholeClusters().State(last.Int64, "cluster")
	for _, h := range holdings {
		if h.Books[ledger.Pending].Count()+h.Books[ledger.Reserved].Count()+h.Books[ledger.Allocated].Count() > 0 {
			return from, to, err
		}
	}
	return from, last.Int64, err
}

// standingEdge finds the time of the clusters' first or last standing event j that meets a condition. The origins bound
// it, and it nearly always lies at their bound, so the search widens from there.
func (v *View) standingEdge(last bool, condition string) (edge pgtype.Int8, err error) {
	s := v.statement()
	origins := ` FROM origins WHERE NOT of_facts AND first_sequence <= ` + number(v.asOf) + ` AND ` + s.inCluster("cluster").String()
	var low, high, firstSequence, lastSequence int64
	err = s.one(`SELECT coalesce(min(first_time), 0), coalesce(max(last_time), -1), coalesce(min(first_sequence), 0), coalesce(max(last_sequence), 0)`+origins,
		&low, &high, &firstSequence, &lastSequence)
	for width := time.Second.Milliseconds(); err == nil && !edge.Valid && low <= high; width *= 64 {
		order, from, to := "", low, min(low+width, high)
		if last {
			order, from, to = " DESC", max(high-width, low), high
			high = from - 1
		} else {
			low = to + 1
		}
		candidates := `SELECT time, sequence, outcome, container FROM journal WHERE ` + isBetween("journal", from, to) + `
			AND sequence BETWEEN ` + number(firstSequence) + ` AND ` + number(min(lastSequence, v.asOf)) + `
			AND voids IS NULL AND origin IN (SELECT id` + origins + `) ORDER BY time` + order
		err = s.one(`SELECT (SELECT time FROM `+planner.Fenced(candidates)+` j WHERE `+condition+` AND `+v.stands("j")+` LIMIT 1)`, &edge)
	}
	return edge, err
}

// Sight is a cluster whose containers were last heard of when an input was taken, and were ended there.
type Sight struct {
	Cluster string
	TakenAt time.Time
	// View shows what the input held. It is nil, and TakenAt is zero, for any other cluster.
	View *View
}

// LastSights returns the question's clusters in order, or nothing if none of them has such an input.
func (v *View) LastSights() (sights []Sight, err error) {
	s := v.statement()
	sights, err = collect(s, `SELECT DISTINCT cluster FROM origins WHERE NOT of_facts AND `+s.inCluster("cluster").String()+` ORDER BY 1`,
		func(sight *Sight) []any { return []any{&sight.Cluster} })
	found := false
	for i := 0; i < len(sights) && err == nil; i++ {
		err = v.Within(sights[i].Cluster).findSight(&sights[i])
		found = found || sights[i].View != nil
	}
	if !found {
		return nil, err
	}
	return sights, err
}

// Within returns the view of one cluster.
func (v View) Within(cluster string) *View {
	v.Clusters = []string{cluster}
	return &v
}

func (v *View) findSight(sight *Sight) error {
	s := v.statement()
	var imported bool
	err := s.one(`SELECT EXISTS (SELECT FROM facts WHERE type = `+s.text(string(events.ImportStarted))+` AND `+s.inCluster("cluster").String()+`)`, &imported)
	if err != nil || !imported {
		return err
	}
	last, err := v.standingEdge(true, "j.container IS NOT NULL")
	if err != nil || !last.Valid || last.Int64 > v.Now.UnixMilli() {
		return err
	}
	var guesses, firstGuess, laterRecords int64
	err = s.one(`
		WITH guessed AS (
			SELECT count(*) AS guesses, coalesce(min(sequence), 0) AS first FROM journal j
			WHERE `+isAtAny("j", last.Int64)+` AND type = 'container.released' AND `+v.stands("j")+`
				AND origin IN (SELECT id FROM origins WHERE import <> '' AND `+s.inCluster("cluster").String()+`)
				AND j.reason IN (SELECT id FROM reasons WHERE reason = `+s.text(events.ReasonLastSeen)+`))
		SELECT guesses, first, (SELECT count(*) FROM (
			SELECT FROM journal WHERE sequence BETWEEN first AND `+number(v.asOf)+`
				AND origin IN (SELECT id FROM origins WHERE NOT of_facts AND last_sequence >= first AND `+s.inCluster("cluster").String()+`)
			LIMIT guesses + 1) later)
		FROM guessed`, &guesses, &firstGuess, &laterRecords)
	if err != nil || guesses == 0 {
		return err
	}
	// Just before those ends were recorded, the books were exactly the input's. If more has been recorded since, the
	// millisecond before them is the nearest that there is.
	sight.TakenAt, sight.View = v.Time(last.Int64), v
	if v.At = sight.TakenAt; laterRecords == guesses {
		v.asOf = firstGuess - 1
	} else {
		v.At = v.At.Add(-time.Millisecond)
	}
	return nil
}
