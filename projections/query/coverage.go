package query

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// longestUnnoticed is the longest stretch without coverage that is no finding.
const longestUnnoticed = 15 * time.Minute

// standingCoverage matches the fact f if it is coverage that counts: an import's does so only while the import stands.
func (s *statement) standingCoverage() string {
	ofImport := func(kind events.Type) string {
		return `(SELECT true FROM facts i WHERE i.key = f.key AND i.key <> '' AND i.type = ` + s.text(string(kind)) + `
			AND i.cluster = f.cluster AND ` + s.factStands("i") + ` LIMIT 1)`
	}
	return `f.type = ` + s.text(string(events.SourceCovered)) + ` AND f.until <> 0 AND ` + s.factStands("f") + `
		AND (f.key = '' OR (` + ofImport(events.ImportFinished) + ` AND ` + ofImport(events.ImportWithdrawn) + ` IS NULL))`
}

// ClusterCoverage says how far a cluster is covered. Until is zero if it has no coverage.
type ClusterCoverage struct {
	Cluster string
	Until   time.Time
}

// Coverage returns that of each of the question's clusters, in order.
func (v *View) Coverage() ([]ClusterCoverage, error) {
	s := v.statement()
	return collect(s, `SELECT cluster, (SELECT until FROM facts f WHERE f.cluster = o.cluster AND `+s.standingCoverage()+` ORDER BY until DESC LIMIT 1)
		FROM origins o WHERE NOT of_facts AND first_time IS NOT NULL AND `+s.inCluster("cluster").String()+` GROUP BY cluster ORDER BY cluster`,
		func(c *ClusterCoverage) []any { return []any{&c.Cluster, v.asTime(&c.Until)} })
}

// Uncovered returns the stretches of a window, up to now, that no source covers although their cluster had begun.
// Unless all clusters are asked for, it passes over those that have no coverage at any time.
func (v *View) Uncovered(from, to int64, all bool) (gaps []report.Gap, err error) {
	if v.VisibleTeams != nil {
		return nil, nil // They are findings, which are not a team's to see.
	}
	clusters, err := v.Coverage()
	for _, c := range clusters {
		if err == nil && (all || !c.Until.IsZero()) {
			gaps, err = v.Within(c.Cluster).appendGaps(gaps, from, min(to, v.Now.UnixMilli()))
		}
	}
	return gaps, err
}

func (v *View) appendGaps(gaps []report.Gap, from, to int64) ([]report.Gap, error) {
	first, err := v.standingEdge(false, "true")
	if from = max(from, first.Int64); err != nil || !first.Valid || from >= to {
		return gaps, err
	}
	s := v.statement()
	own, err := collect(s, `SELECT lower(gap), upper(gap) FROM unnest((
			SELECT int8multirange(int8range(`+number(from)+`, `+number(to)+`)) - coalesce(range_agg(int8range(since, until + (since = until)::int)), '{}')
			FROM facts f WHERE f.cluster = `+s.text(v.Clusters[0])+` AND until >= `+number(from)+` AND since < `+number(to)+` AND `+s.standingCoverage()+`
		)) gap WHERE upper(gap) - lower(gap) > `+number(longestUnnoticed.Milliseconds())+` ORDER BY 1`, func(g *report.Gap) []any {
		return []any{v.asTime(&g.From), v.asTime(&g.To)}
	})
	for _, gap := range own {
		gap.Cluster = v.Clusters[0]
		gaps = append(gaps, gap)
	}
	return gaps, err
}
