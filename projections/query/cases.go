package query

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// ClusterBooks is one cluster of a view, as planning an import or a void reads it.
type ClusterBooks struct {
	*View
	cluster string
	origins map[string][]int64 // by import
	extents map[string]imports.Extent
}

// Books returns one cluster of the view, whatever its filters.
func (v *View) Books(cluster string) (*ClusterBooks, error) {
	b := &ClusterBooks{v, cluster, map[string][]int64{}, map[string]imports.Extent{}}
	var id string
	var extent imports.Extent
	var origins []int64
	s := v.statement()
	return b, s.each(`SELECT `+importRun+`, min(first_sequence), max(last_sequence), array_agg(id) FROM origins o
		WHERE cluster = `+s.text(cluster)+` AND import <> '' GROUP BY 1`, []any{&id, &extent.First, &extent.Last, &origins}, func() error {
		b.origins[id], b.extents[id] = origins, extent
		return nil
	})
}

// Catalog returns the cluster's imports, with their files if that type is among the further ones.
func (b *ClusterBooks) Catalog(further ...events.Type) (imports.Catalog, error) {
	facts, err := b.Facts(b.cluster, 0, append(further,
		events.ImportStarted, events.ImportHeld, events.ImportFinished, events.ImportWithdrawn, events.ImportCleared)...)
	return imports.NewCatalog(facts, b.extents), err
}

// Sent reports whether any record has an import's id.
func (b *ClusterBooks) Sent(id string) bool { return b.origins[id] != nil }

// Load implements imports.Books.
func (b *ClusterBooks) Load(cases []*imports.Case) error {
	byKind := map[imports.Kind][]*imports.Case{}
	for _, c := range cases {
		byKind[c.Kind] = append(byKind[c.Kind], c)
	}
	rows := 0
	for kind, cases := range byKind {
		s := b.statement()
		type row struct {
			place, voids int64
			imports.Record
		}
		found, err := collect(s, `SELECT k.place, j.sequence, coalesce(j.voids, 0), j.outcome = 'applied' FROM `+b.recordsOf(s, kind, cases)+`
			WHERE j.outcome::text IN ('applied', 'duplicate', 'superseded') AND `+b.recorded("j.sequence"),
			func(r *row) []any { return []any{&r.place, &r.Sequence, &r.voids, &r.Applied} })
		if rows += len(found); rows > MaxRows || errors.Is(err, ErrTooManyRows) {
			return report.Refuse(report.ErrTooLarge, "these containers and nodes have more than %d records, which is too many to settle at once", MaxRows)
		} else if err != nil {
			return err
		}
		decoded, err := tables.Events(b.ctx, b.tx, report.Map(found, func(r row) int64 { return r.Sequence }))
		if err != nil {
			return err
		}
		for _, r := range found {
			r.Event = decoded[r.Sequence]
			cases[r.place-1].Add(r.Record, r.voids)
		}
	}
	return nil
}

// recordsOf joins each case k to the journal's rows j about it. A void's row names what its target was about.
func (b *ClusterBooks) recordsOf(s *statement, kind imports.Kind, cases []*imports.Case) string {
	names := s.texts(report.Map(cases, func(c *imports.Case) string { return c.Name }))
	inCluster := ` AND cluster = ` + s.text(b.cluster)
	byName := func(dictionary, about string) string {
		return `unnest(` + names + `) WITH ORDINALITY k (name, place), ` + forEachRow(`SELECT id FROM `+dictionary+` WHERE name = k.name COLLATE "C"`+inCluster) + ` d, ` +
			forEachRow(`SELECT * FROM journal WHERE `+about) + ` j`
	}
	switch kind {
	case imports.Container:
		return byName("containers", isRecordOf("journal", "d.id"))
	case imports.Node:
		return byName("nodes", "node = d.id")
	case imports.Job:
		var prefixes, firsts, limits []string
		for _, c := range cases {
			prefix, from, before := c.Containers()
			prefixes, firsts, limits = append(prefixes, prefix), append(firsts, from), append(limits, before)
		}
		const runs = ` FROM containers WHERE name LIKE '%@%' AND ` // Only these are indexed in order.
		runBefore := `SELECT left(name, length(k.first))` + runs + `name >= k.prefix COLLATE "C" AND name < k.first COLLATE "C"` + inCluster + ` ORDER BY name DESC LIMIT 1`
		return `unnest(` + s.texts(prefixes) + `, ` + s.texts(firsts) + `, ` + s.texts(limits) + `) WITH ORDINALITY k (prefix, first, before, place), ` +
			forEachRow(`SELECT id`+runs+`name >= coalesce((`+runBefore+`), k.first COLLATE "C") AND name < k.before COLLATE "C"`+inCluster) + ` d, ` +
			forEachRow(`SELECT * FROM journal WHERE `+isRecordOf("journal", "d.id")) + ` j`
	default:
		hashes := report.Map(cases, func(c *imports.Case) int64 {
			return int64(recall.Identity{Cluster: b.cluster, Source: c.Source, ID: c.Name}.Hash())
		})
		return `unnest(` + numbers(hashes) + `) WITH ORDINALITY k (hash, place), ` + forEachRow(`SELECT sequence FROM journal WHERE identity = k.hash`) + ` d, ` +
			forEachRow(`SELECT * FROM journal WHERE sequence = d.sequence OR voids = d.sequence`) + ` j`
	}
}

const (
	placesWindow = 20_000
	lastPage     = -1
)

// Places implements imports.Books. It goes down the log a window at a time, and the cursor is the top of the next.
func (b *ClusterBooks) Places(reach imports.Reach, cursor int64) (places []imports.Place, next int64, err error) {
	s := b.statement()
	if cursor == lastPage {
		places, err = b.lastPlaces(s, reach)
		return places, 0, err
	}
	top := b.topOf(reach, cmp.Or(cursor, b.asOf))
	if next = top - placesWindow; next <= 0 || b.topOf(reach, next) == 0 {
		next = lastPage
	}
	var place imports.Place
	var record []byte
	err = s.each(`SELECT j.sequence, j.time, coalesce((SELECT name FROM containers WHERE id = j.container), ''),
			CASE WHEN j.container IS NULL THEN `+recordAt("j.sequence")+` END
		FROM `+b.within(s, reach, top-placesWindow+1, top)+` AND j.node IS NULL AND j.type <> 'rules.adopted' ORDER BY 1 DESC`,
		[]any{&place.Sequence, b.asTime(&place.Time), &place.Container, &record}, func() error {
			found := place
			if event, err := events.Decode(record); err == nil && event.Type == events.EventVoided {
				found.Source, found.ID = event.Data.Source, event.Data.ID
			} else if err == nil {
				found.Source, found.ID = event.Source, event.ID
			}
			places = append(places, found)
			return nil
		})
	return places, next, err
}

// topOf returns the last sequence within a reach, up to a limit, or 0.
func (b *ClusterBooks) topOf(reach imports.Reach, limit int64) (top int64) {
	for _, i := range reach.Imports {
		for _, run := range append(slices.Clip(i.Holds), imports.Run(b.extents[i.ID])) {
			if run.First <= limit {
				top = max(top, min(run.Last, limit))
			}
		}
	}
	return top
}

// within is the journal's rows j between two sequences that a reach's imports sent or hold, and then a WHERE.
func (b *ClusterBooks) within(s *statement, reach imports.Reach, first, last int64) string {
	var firsts, lasts, origins []int64
	var held []bool
	for _, i := range reach.Imports {
		origins = append(origins, b.origins[i.ID]...)
		for at, run := range append(slices.Clip(i.Holds), imports.Run(b.extents[i.ID])) {
			if run.First <= last && run.Last >= first {
				firsts, lasts, held = append(firsts, max(run.First, first)), append(lasts, min(run.Last, last)), append(held, at < len(i.Holds))
			}
		}
	}
	return `unnest(` + numbers(firsts) + `, ` + numbers(lasts) + `, ` + s.argument(held, "boolean[]") + `) r (first, last, held), ` +
		forEachRow(`SELECT * FROM journal WHERE sequence BETWEEN r.first AND r.last`) + ` j
		WHERE (j.origin = ANY (` + numbers(origins) + `) OR (r.held AND j.origin IN (SELECT id FROM origins WHERE cluster = ` + s.text(b.cluster) + `)))`
}

// lastPlaces returns the containers whose standing end is at one of the reach's sightings, and then the nodes.
func (b *ClusterBooks) lastPlaces(s *statement, reach imports.Reach) (places []imports.Place, err error) {
	if len(reach.Sightings) > 0 {
		places, err = collect(s, `SELECT j.sequence, j.time, c.name FROM journal j, `+forEachRow(`SELECT * FROM containers WHERE id = j.container`)+` c
			WHERE `+isAtAny("j", report.Map(reach.Sightings, time.Time.UnixMilli)...)+` AND j.type = 'container.released'
				AND c.cluster = `+s.text(b.cluster)+` AND `+b.stands("j"),
			func(p *imports.Place) []any { return []any{&p.Sequence, b.asTime(&p.Time), &p.Container} })
	}
	if err != nil || (!reach.Nodes && len(reach.Imports) == 0) {
		return places, err
	}
	where := conditions{"cluster = " + s.text(b.cluster)}
	where.addIf(!reach.Nodes, `id IN (SELECT j.node FROM `+b.within(s, reach, 1, math.MaxInt64)+`)`)
	nodes, err := collect(s, `SELECT name FROM nodes WHERE `+where.String(), func(p *imports.Place) []any { return []any{&p.Node} })
	return append(places, nodes...), err
}
