// Package audit holds the reports on what was recorded, what it changed, and what did not fit.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// History lists records, each with its effects.
var History = &define.Report[HistoryParams, report.Record]{
	OfRecords: true, Name: "history", Summary: "List the log's records with the postings and anomalies that they caused",
	Example: `  allocledger history --container container_1772355600000_0042_01_000007
  allocledger history --node worker7 --from -24h
  allocledger history --type node.removed --follow`,
	Takes: report.Filters + report.Window + report.RecordFilters + "outcome limit cursor", Paged: true, Answer: answerHistory,
	Title: "History", Empty: "No record matches." + render.SpanHint, Table: historyTable,
	Columns: func(p *render.Page, _ HistoryParams, rows []report.Record) []render.Column {
		return render.Fields(p, rows, "sequence cluster time type source id outcome data import inferred voids voided_by recorded_at sender offset hash postings anomalies",
			render.Words("postings", rows, func(r report.Record) string { return strings.Join(postings(p, r), " | ") }),
			render.Words("anomalies", rows, func(r report.Record) string { return strings.Join(report.Map(r.Anomalies, render.Announce), " | ") }))
	},
}

// HistoryParams are those of History.
type HistoryParams struct {
	report.Question
	Limit  int64 `param:"limit,N,positive" help:"the most records in a page (default 1000)"`
	Cursor int64 `param:"cursor,CURSOR" help:"go on after an earlier page; a sequence is a cursor too"`
}

func answerHistory(v *query.View, params HistoryParams) (*report.Result[report.Record], error) {
	const usualPage, largestPage = 1000, 10_000
	limit := min(cmp.Or(params.Limit, usualPage), largestPage)
	rows, more, err := v.History(params.Cursor, limit)
	if err != nil {
		return nil, err
	}
	// A page whose effects are too many ends sooner.
	for err = v.AddEffects(rows); errors.Is(err, query.ErrTooManyRows) && len(rows) > 1; err = v.AddEffects(rows) {
		rows, more = rows[:(len(rows)+3)/4], true
	}
	answer := report.NewResult(v.FrameAsAsked(), rows)
	if more {
		answer.Next = strconv.FormatInt(rows[len(rows)-1].Sequence, 10)
	}
	return answer, err
}

func historyTable(p *render.Page, _ HistoryParams, result *report.Result[report.Record]) {
	details := func(name string, texts ...string) {
		for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
			p.Line("    %-9s %s", name, render.Escape(text))
		}
	}
	for i, r := range result.Rows {
		outcome := render.Join(", ", r.Outcome, render.If(r.Inferred, "inferred"),
			render.If(r.Voids != 0, fmt.Sprint("voids #", r.Voids)), render.If(r.VoidedBy != 0, fmt.Sprint("voided by #", r.VoidedBy)))
		p.Line("%s%s", render.If(i > 0, "\n"), render.Escape(render.Join("  ", fmt.Sprint("#", r.Sequence), p.Time(r.Time), r.Cluster, r.Type, outcome)))
		details("data", render.DataList(r.Data))
		details("bytes", string(r.Bytes))
		details("event", render.Join(", ", render.Named("source", r.Source), render.Named("id", r.ID), render.Named("import", r.Import)))
		details("recorded", render.Join(", ", p.Time(r.RecordedAt), fmt.Sprint("offset ", r.Offset), render.Named("sent by", r.Sender)))
		details("posting", postings(p, r)...)
		details("anomaly", report.Map(r.Anomalies, render.Announce)...)
	}
}

// postings states a posting's time only where it is not the event's, as with a late event.
func postings(p *render.Page, r report.Record) []string {
	return report.Map(r.Postings, func(posting report.Posting) string {
		change := render.Join(" ", posting.Book, posting.Resources.DescribeChange(), render.If(!posting.Time.Equal(r.Time), "at "+p.Time(posting.Time)))
		return change + "; " + render.Join(", ", place(posting.Container, posting.Node), "label "+render.LabelName(posting.Label),
			render.Named("app", posting.App), render.Named("user", posting.User), render.Named("queue", posting.Queue), render.Named("tags", posting.Tags.String()))
	})
}

// place names a node, or a container and the node that it is on.
func place(container, node string) string { return render.Join(" on ", container, node) }
