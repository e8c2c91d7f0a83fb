package audit

import (
	"cmp"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Search finds things by a part of their names, among all that the ledger has ever seen.
var Search = &define.Report[SearchParams, query.Found]{
	Name: "search", Summary: "Find nodes, applications, containers and users by a part of their names",
	Example: `  allocledger search worker7`,
	Takes:   "text cluster limit", Argument: "the name", Title: "Names", Empty: "No name has this text in it.",
	Answer: func(v *query.View, params SearchParams) (*report.Result[query.Found], error) {
		const usual, largest = 20, 1000
		rows, err := v.Search(params.Text, int(min(cmp.Or(params.Limit, usual), largest)))
		result := report.NewResult(v.Frame(), rows)
		result.Sequence = v.Head.Sequence
		return result, err
	},
	Columns: func(p *render.Page, _ SearchParams, rows []query.Found) []render.Column {
		return render.Fields(p, rows, "kind cluster id name")
	},
}

// SearchParams are those of Search.
type SearchParams struct {
	report.Question
	Text  string `param:"text,PART,heading" help:"a part of the name, in any letter case"`
	Limit int64  `param:"limit,N,positive" help:"the most of each kind, newest first (default 20, at most 1000)"`
}
