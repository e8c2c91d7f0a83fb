// Package define holds the shape of a report's definition.
package define

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// Report is all that is known of one report. Its command, flags, route, OpenAPI operation and CSV follow from it.
type Report[P report.Params, Row any] struct {
	Name, Summary, Example string
	// Takes names the parameters of P that it takes, besides report.Clocks.
	Takes string
	// Argument says what the first of them names, if that is required and is the command's argument.
	Argument string
	// Paged is for a report whose answer may have a next page. The command joins the pages, and the route has no CSV.
	Paged bool
	// ShowsLastSight is for a report on an instant. If none is given, it shows a cluster that is known only from files as
	// the last of them saw it, since what they leave open has ended by now.
	ShowsLastSight bool
	// AwaitsLog is for a report that must know whether it has all of the log.
	AwaitsLog bool
	// InBillingZone is for a report that takes no other zone, once billing is configured.
	InBillingZone bool
	// ForTeams is for a report that shows nothing but what Question.HasTeam allows, and so is open to a team's token.
	ForTeams bool
	// OfRecords is for a report to which the subject of a term is a cluster, and TakesNewNames for one whose filters may name anything.
	OfRecords, TakesNewNames bool
	// Variant, if set, may return another definition with the same parameters, whose rows answer some arguments.
	Variant func(report.Args) Entry
	// Formats holds the ways to write it beside a table, JSON and CSV.
	Formats map[render.Format]func(io.Writer, *render.Page, *report.Result[Row]) error
	Answer  func(*query.View, P) (*report.Result[Row], error)

	// Title heads the table, and Empty stands in for one that has no rows.
	Title, Empty string
	// Columns gives those of the CSV, and of the table unless Table lays that out.
	Columns func(*render.Page, P, []Row) []render.Column
	Table   func(*render.Page, P, *report.Result[Row])
}

// Result is a *report.Result of any rows.
type Result interface{ Err() error }

// Entry is a Report of any types. The parameters and results that it takes must be those that it gave.
type Entry interface {
	Spec() report.Spec
	For(report.Args) Entry
	Decode(report.Args) (report.Params, error)
	Ask(*query.View, report.Params) (result any, err error)
	NewResult() Result
	Write(w io.Writer, format render.Format, args report.Args, result any) error
}

// Spec describes its command and route.
func (r *Report[P, Row]) Spec() report.Spec {
	params := report.ParamsOf[P](r.Takes + report.Clocks)
	if r.Argument != "" {
		params[0].Help = r.Argument + " (required)"
	}
	return report.Spec{
		Name: r.Name, Summary: r.Summary, Example: r.Example, Argument: r.Argument, Paged: r.Paged, Params: params,
		AwaitsLog: r.AwaitsLog, InBillingZone: r.InBillingZone, ForTeams: r.ForTeams,
		Formats: report.Strings(slices.Sorted(maps.Keys(r.Formats))),
	}
}

// For returns the definition that answers some arguments.
func (r *Report[P, Row]) For(args report.Args) Entry {
	if r.Variant == nil {
		return r
	}
	return cmp.Or[Entry](r.Variant(args), r)
}

// Decode reads its parameters.
func (r *Report[P, Row]) Decode(args report.Args) (report.Params, error) {
	if first, _, _ := strings.Cut(r.Takes, " "); r.Argument != "" && args[first] == nil {
		return nil, report.Wrong(first, "is required")
	}
	return report.Decode[P](args)
}

// Ask checks the filters' names, and calls Answer.
func (r *Report[P, Row]) Ask(v *query.View, params report.Params) (any, error) {
	if !r.TakesNewNames {
		if err := v.CheckNames(r.OfRecords); err != nil {
			return nil, err
		}
	}
	if r.ShowsLastSight && v.At.IsZero() && !v.HasWindow() {
		if sights, err := v.LastSights(); err != nil {
			return nil, err
		} else if sights != nil {
			return r.asLastSeen(v, params.(P), sights)
		}
	}
	return r.Answer(v, params.(P))
}

// asLastSeen answers cluster by cluster, each at an instant of its own.
func (r *Report[P, Row]) asLastSeen(v *query.View, params P, sights []query.Sight) (*report.Result[Row], error) {
	all := report.NewResult[Row](v.FrameAt(), nil)
	all.LastSeen = map[string]time.Time{}
	for _, sight := range sights {
		part, err := r.Answer(cmp.Or(sight.View, v.Within(sight.Cluster)), params)
		if err != nil {
			return nil, err
		}
		if all.Rows, all.Clusters = append(all.Rows, part.Rows...), append(all.Clusters, part.Clusters...); len(all.Rows) > query.MaxRows {
			return nil, query.ErrTooManyRows
		}
		if sight.View != nil && (v.VisibleTeams == nil || len(part.Rows) > 0) {
			all.LastSeen[sight.Cluster] = sight.TakenAt
		}
	}
	if len(sights) == 1 {
		all.At = sights[0].TakenAt
	}
	return all, nil
}

// NewResult returns an empty *report.Result of its rows.
func (*Report[P, Row]) NewResult() Result { return new(report.Result[Row]) }

// Write writes a whole answer in any of its formats but JSON.
func (r *Report[P, Row]) Write(w io.Writer, format render.Format, args report.Args, result any) error {
	if write, whole := r.Formats[format], result.(*report.Result[Row]); write != nil {
		return write(w, render.NewPage(whole.Frame, whole.Money), whole)
	}
	return r.Pages(w, format, args)(result.(*report.Result[Row]), true)
}

// Pages is like Write, for an answer that comes a page at a time.
func (r *Report[P, Row]) Pages(w io.Writer, format render.Format, args report.Args) render.Pages[Row] {
	params, _ := report.Decode[P](args) // The server has judged them, and may know newer values.
	begun, hasRows := false, false
	return func(result *report.Result[Row], last bool) error {
		p, first := render.NewPage(result.Frame, result.Money), !begun
		if begun = true; format == render.CSV {
			return p.WriteCSV(w, r.Columns(p, params, result.Rows), first)
		}
		if len(args["cluster"]) == 1 {
			p.Cluster = args["cluster"][0]
		} else if !r.Paged {
			p.Cluster = render.OnlyCluster(result.Rows)
		}
		if first {
			p.Heading(r.Title, report.ParamsOf[P](""), args)
		}
		switch {
		case len(result.Rows) == 0 && last && !hasRows:
			p.Nothing(r.Empty)
		case len(result.Rows) == 0:
		case r.Table == nil:
			p.Table(r.Columns(p, params, result.Rows), nil)
		case hasRows:
			p.Line("")
			fallthrough
		default:
			r.Table(p, params, result)
		}
		hasRows = hasRows || len(result.Rows) > 0
		return p.Flush(w)
	}
}
