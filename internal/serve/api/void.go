package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

const (
	voidPage    = 5000
	voidsListed = 20
)

// voiding is one void or its preview, worked out from one snapshot.
type voiding struct {
	audit.VoidParams
	books  *query.ClusterBooks
	usage  *imports.Usage
	answer report.Voided
	newest []int64 // the sequences of the events that the answer lists
	// record does nothing in a preview.
	record            func(...*events.Event) error
	touch             imports.Touch
	ofAllClusters     bool // the caller is an admin of all
	bearsOnStatements bool
}

func (a *API) void(c *call, params audit.VoidParams) error {
	if err := params.Check(); err != nil {
		return err
	}
	if params.Yes {
		lock, err := a.lockImports(c, params.Clusters, func() {})
		if err != nil {
			return err
		}
		defer lock.Release(c.Context())
	}
	if err := a.waitForEnd(c.Context()); err != nil {
		return err
	}
	if err := a.beginBulk(c); err != nil {
		return err
	}
	var recorded []int64
	w := &voiding{VoidParams: params, touch: imports.Touch{}, ofAllClusters: c.caller.operates(), usage: imports.NewUsage(params.Now.Location(), params.Now)}
	w.record = func(all ...*events.Event) error {
		offsets, err := a.recordOwn(c, all, params.Yes)
		recorded = append(recorded, offsets...)
		return err
	}
	params.Visible = c.caller.Clusters
	// A large void may take long, so it has no time limit.
	voided, err := projections.Ask(c.Context(), a.Store, params.Question, w.run)
	if err == nil {
		err = a.confirm(c, recorded)
	}
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, voided)
}

func (w *voiding) run(v *query.View) (_ *report.Voided, err error) {
	w.answer = report.Voided{Sequence: v.Frame().Sequence, Zone: v.Frame().Zone, Done: w.Yes, Types: map[string]int64{}}
	if err := v.CheckNames(true); err != nil {
		return nil, err
	}
	if w.books, err = v.Books(w.Clusters[0]); err != nil {
		return nil, err
	}
	if w.IsOfWholeImport() {
		err = w.withdraw()
	} else {
		err = w.voidMatching()
	}
	if err != nil {
		return nil, err
	}
	closed, err := v.Closed()
	if w.answer.ClosedMonths = w.touch.Among(closed); err != nil {
		return nil, err
	}
	rows, err := v.WholeClusters().Records(w.newest)
	w.answer.Rows, w.answer.Usage = report.OrEmpty(rows), w.usage.Months()
	if err == nil {
		err = v.AddEffects(rows)
	}
	return &w.answer, err
}

func (w *voiding) count(sequence int64, kind string) {
	w.answer.Events++
	w.answer.Types[kind]++
	if w.newest = append(w.newest, sequence); len(w.newest) > voidsListed {
		slices.Sort(w.newest)
		w.newest = slices.Delete(w.newest, 0, 1)
	}
}

// withdraw makes the books those of the other imports alone. Once the withdrawal is recorded, any later import or void
// in the cluster finishes the work if this one is interrupted.
func (w *voiding) withdraw() error {
	catalog, err := w.books.Catalog()
	if err != nil {
		return err
	}
	if catalog.Find(w.Import).ImportStart == nil && !w.books.Sent(w.Import) {
		return audit.ErrNoVoidTarget
	}
	if hasTerms, err := w.books.ImportHasTerms(); err != nil || (hasTerms && !w.ofAllClusters) {
		return cmp.Or(err, errVoidOfTerm)
	}
	cluster, about := w.Clusters[0], events.OfImport{Import: w.Import}
	if w.answer.Withdrawn = catalog.Find(w.Import).Shows(); w.answer.Withdrawn {
		withdrawal := imports.NewFact(cluster, events.ImportWithdrawn, &events.ImportWithdrawal{OfImport: about}, time.Now())
		withdrawal.Data.Reason, catalog = w.Reason, catalog.Without(w.Import)
		if err := w.record(withdrawal); err != nil {
			return err
		}
	}
	going := catalog.LeftOver()
	err = imports.NewPlanner(catalog, nil, w.Reason).Sweep(w.books, catalog.Reach(nil, going), w.usage, func(batch *imports.Batch) error {
		for _, r := range batch.Voided {
			if w.count(r.Sequence, string(r.Event.Type)); r.Event.Type.Definition().Admin && !w.ofAllClusters {
				return errVoidOfTerm
			}
		}
		w.touch.Include(batch.Touch())
		w.answer.Restored += int64(batch.Restored())
		return w.record(batch.Events()...)
	})
	if err != nil {
		return err
	}
	return w.record(report.Map(going, func(i *imports.Import) *events.Event {
		clearance := &events.ImportClearance{OfImport: events.OfImport{Import: i.ID}, Through: w.answer.Sequence}
		return imports.NewFact(cluster, events.ImportCleared, clearance, time.Now())
	})...)
}

// voidMatching goes newest first, so that no event is left for a moment without those before it, which would raise anomalies.
func (w *voiding) voidMatching() error {
	var selection imports.Selection
	err := w.eachMatch(func(page []report.Record) error {
		for _, r := range page {
			selection.Pick(r.Sequence)
			event, err := r.Event()
			switch {
			case err != nil:
				return err
			case event.Type.Definition().Admin && !w.ofAllClusters:
				return errVoidOfTerm
			case event.Type == events.StatementLines || event.Type == events.StatementClosed || event.Type == events.BillingConfigured:
				w.bearsOnStatements = true
			}
			w.touch.Add(event, -1)
			w.count(r.Sequence, r.Type)
		}
		return nil
	})
	if err != nil {
		return err
	} else if w.answer.Events == 0 {
		return audit.CheckVoidTarget(w.books.View)
	}
	if closed, err := w.books.Closed(); err != nil || (closed != nil && w.bearsOnStatements) {
		return cmp.Or(err, report.Refuse(report.ErrConflict, "while a statement stands, neither it nor the currency and zone can be voided; "+
			"`allocledger statement withdraw` takes back the latest"))
	}
	err = w.eachMatch(func(page []report.Record) error {
		return selection.Weigh(w.books, report.Map(page, imports.PlaceOf), w.usage)
	})
	if err != nil {
		return err
	}
	if w.answer.Unended = selection.Unended; selection.UnendedCount > 0 && w.ID == "" && w.Sequence == 0 {
		return report.Invalid(fmt.Sprintf("this would take the end of container %q (%d in all) and leave its start, so that it would be billed for ever; "+
			"void by --import, --app or --container, or one event by --source and --id", selection.Unended, selection.UnendedCount))
	}
	return w.eachMatch(func(page []report.Record) error {
		return w.record(report.Map(page, func(r report.Record) *events.Event {
			return imports.NewVoid("void-", r.Sequence, &events.Event{Cluster: r.Cluster, Source: r.Source, ID: r.ID, Time: r.Time}, w.Reason)
		})...)
	})
}

func (w *voiding) eachMatch(visit func([]report.Record) error) error {
	for before := int64(math.MaxInt64); ; {
		page, more, err := w.books.Voidable(before, voidPage)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil || !more {
			return err
		}
		before = page[len(page)-1].Sequence
	}
}
