package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/sources/rows"
)

// carryOut finds out all that must be recorded, and all that is in the way, and then records it.
func (j *job) carryOut(ctx context.Context) error {
	// What an interrupted import sent must be in the reports to count as known.
	j.progress.await("waiting for the reports")
	status, err := j.ledger.Status(ctx, true)
	if err != nil {
		return err
	}
	j.summary.Sequence = status.Sequence
	if err := j.aim(); err != nil {
		return err
	}
	if err := j.survey(ctx); err != nil {
		return err
	}
	if err := j.checkClusterNames(status); err != nil {
		return err
	}
	if err := j.checkSettings(ctx); err != nil {
		return err
	}
	planned, err := j.planInput(ctx)
	if planned != nil {
		defer planned.outbox.close()
	}
	if err != nil {
		return err
	}
	verbatim := new(known)
	if mayBeKnown(status, j.intake) && (len(j.Replace) == 0 || j.DryRun) {
		if verbatim, err = j.findKnown(ctx); err != nil {
			return err
		}
	}
	if earlier := j.repeated(); earlier != "" && !planned.revived && !verbatim.revived {
		j.summary.repeat(earlier, planned.events+j.verbatim.count)
		return nil
	}
	j.summary.count(planned, j.verbatim.count, verbatim.indexes.Count)
	j.summary.CorrectedUsage = j.corrections.Months()
	if j.summary.Overruled > 0 {
		j.note(fmt.Sprintf("newer inputs tell %d of these containers otherwise, and the books stay with them; "+
			"if this input is the newer one, say when it was taken with --taken-at", j.summary.Overruled))
	}
	if !j.DryRun {
		if err := j.record(ctx, planned, verbatim); err != nil {
			return j.stopped(err)
		}
	}
	if err := j.voidElsewhere(ctx); err != nil {
		return err
	}
	if j.summary.ClosedMonths, err = j.touchedMonths(status.Closed, verbatim); err != nil {
		return err
	}
	if j.showsUsage() {
		j.summary.Usage = j.usage.Months()
	}
	if j.DryRun {
		return nil
	}
	j.progress.await("waiting for the reports")
	j.summary.Import = j.importID
	return j.summary.fetch(ctx, j.ledger)
}

func (j *job) showsUsage() bool { return j.DryRun || (len(j.Replace) > 0 && j.verbatim.count == 0) }

func (j *job) planInput(ctx context.Context) (*planning, error) {
	// What an interrupted import left is cleared after the events files are known, since they may hold it.
	err := j.gatherPlaces(ctx, j.intake, func(t *target) []string {
		if j.verbatim.count > 0 && !j.DryRun {
			return t.replaced
		}
		return slices.Concat(t.replaced, t.interrupted)
	})
	if err == nil && j.DryRun {
		err = j.weighVerbatim()
	}
	if err != nil {
		return nil, err
	}
	planned, err := j.plan(ctx, j.intake)
	if err == nil && !planned.sharesContainers {
		err = j.checkZone(ctx)
	}
	if err != nil || planned.needsAdmin == "" {
		return planned, err
	}
	obstacle := fmt.Errorf("the import would have to void %s, which needs the role admin; nothing was imported", planned.needsAdmin)
	if j.DryRun {
		j.note(obstacle.Error())
		return planned, nil
	}
	return planned, obstacle
}

// weighVerbatim has the events files' change in usage worked out with the rest.
func (j *job) weighVerbatim() error {
	if len(j.voided) > 0 {
		j.note("the change in usage leaves out the files of events, since they have voids")
		return nil
	}
	j.beginPart("", events.ImportReading{})
	return j.verbatim.each(func(e entry) error {
		event, _ := events.Decode(e.payload) // Only valid records are spooled.
		if event.Data.Container == "" {
			return nil
		}
		return j.addToSubject(event, e.payload, rows.RankOther)
	})
}

// repeated returns the import that this one is the same as in every cluster, or "".
func (j *job) repeated() (earlier string) {
	for _, t := range j.targets {
		if earlier = t.repeats(); earlier == "" || len(j.replacedElsewhere) > 0 {
			return ""
		}
	}
	return earlier
}

func (j *job) record(ctx context.Context, planned *planning, verbatim *known) error {
	if err := j.sendFacts(ctx, j.openingFacts()); err != nil {
		return err
	}
	if err := j.send(ctx, &planned.outbox.spool, new(imports.Bits)); err != nil {
		return err
	}
	if j.verbatim.count == 0 {
		return j.sendFacts(ctx, slices.Concat(j.closingFacts(), j.clearances(j.summary.Sequence)))
	}
	// A replaced import had to go first, or its events would conflict with these.
	if len(j.Replace) > 0 {
		_, err := j.ledger.Status(ctx, true)
		if err == nil {
			verbatim, err = j.findKnown(ctx)
		}
		if err != nil {
			return err
		}
		j.summary.count(planned, j.verbatim.count, verbatim.indexes.Count)
	}
	if err := j.send(ctx, &j.verbatim, &verbatim.indexes); err != nil {
		return err
	}
	if err := j.sendFacts(ctx, j.closingFacts()); err != nil {
		return err
	}
	return j.clearAfterwards(ctx, len(j.voided) > 0 && verbatim.indexes.Count > 0)
}

// clearAfterwards settles what the imports that no longer stand have left. With own, it also settles this one's subjects:
// a void that the log had already is not sent again, though what it had cancelled may have come back since.
func (j *job) clearAfterwards(ctx context.Context, own bool) error {
	if !own && len(j.clearances(0)) == 0 {
		return nil
	}
	status, err := j.ledger.Status(ctx, true)
	if err != nil {
		return err
	}
	rest := newIntake(j.importID, &j.Options)
	defer rest.close()
	err = j.gatherPlaces(ctx, rest, func(t *target) []string {
		going := slices.Concat(t.replaced, t.interrupted)
		if own {
			going = append(going, j.importID)
		}
		return going
	})
	if err != nil {
		return err
	}
	planned, err := j.plan(ctx, rest)
	defer planned.outbox.close()
	if err == nil && planned.needsAdmin != "" {
		j.note("what an interrupted import left stays until an admin imports or voids in its cluster, since that means voiding " + planned.needsAdmin)
		return nil
	}
	if err != nil {
		return err
	}
	if err := j.send(ctx, &planned.outbox.spool, new(imports.Bits)); err != nil {
		return err
	}
	return j.sendFacts(ctx, j.clearances(status.Sequence))
}
