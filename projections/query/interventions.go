package query

import (
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Intervention counts the voids, or the settings of one type, that one sender recorded in one cluster.
type Intervention struct {
	Cluster, Sender, Type string
	Records               int64
	FirstSequence         int64
	RecordedAt            time.Time // of the first
}

// Interventions returns those that were recorded in a window, or that bear on it.
func (v *View) Interventions(from, to int64) ([]Intervention, error) {
	before, err := v.lastRecordedBy(from - 1)
	if err != nil {
		return nil, err
	}
	last, err := v.lastRecordedBy(to - 1)
	if err != nil {
		return nil, err
	}
	s := v.statement()
	recorded, dated := `j.sequence BETWEEN `+number(before+1)+` AND `+number(last), `time >= `+number(from)+` AND time < `+number(to)
	return collect(s, `SELECT o.cluster, o.sender, j.type::text, count(*), min(j.sequence), min(j.recorded_at) FROM (
			SELECT j.sequence FROM journal j WHERE j.voids IS NOT NULL AND (`+recorded+` OR (SELECT `+dated+` FROM journal WHERE sequence = j.voids))
			UNION ALL
			SELECT j.sequence FROM settings j WHERE kind <> 'mention' AND (`+recorded+` OR (`+dated+`))
			UNION ALL
			SELECT j.sequence FROM facts j WHERE type = ANY (`+s.texts(report.Strings(events.TermTypes()))+`) AND `+recorded+`
		) changes JOIN journal j USING (sequence) JOIN origins o ON o.id = j.origin
		WHERE `+v.recorded("j.sequence")+` AND `+s.inCluster("o.cluster").String()+` GROUP BY 1, 2, 3 ORDER BY 5`, func(i *Intervention) []any {
		return []any{&i.Cluster, &i.Sender, &i.Type, &i.Records, &i.FirstSequence, v.asTime(&i.RecordedAt)}
	})
}
