package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
)

// planning sets the input against the ledger, and gathers what must be sent. It writes nothing.
type planning struct {
	*job
	outbox *outbox

	events, fresh, known int64
	revived              bool
	sharesContainers     bool // with what the ledger has, so they were read in the same zone
	needsAdmin           string
}

// question is one request, and the events in it.
type question struct {
	*target
	told   []item
	places []imports.Place
	bytes  int
	weight int
	answer chan *imports.Plan
}

// gatherPlaces adds what the going of some imports, or the coming of this one, bears on beyond the input's own subjects.
func (j *job) gatherPlaces(ctx context.Context, into *intake, going func(*target) []string) error {
	for _, t := range j.targets {
		request := t.request
		request.Going = going(t)
		for more := !t.isNew; more; more = request.Cursor != 0 {
			page, err := j.ledger.ImportPlaces(ctx, &request)
			if err != nil {
				return err
			}
			for _, place := range page.Places {
				if err := into.addPlace(t.cluster, place); err != nil {
					return err
				}
			}
			request.Cursor = page.Next
		}
	}
	return nil
}

// questionsAtOnce lets the server decode one request while Postgres answers another.
const questionsAtOnce = 2

func (j *job) plan(ctx context.Context, from *intake) (*planning, error) {
	p := &planning{job: j, outbox: newOutbox()}
	j.progress.begin("checking", from.bySubject.count, false)
	group, ctx := errgroup.WithContext(ctx)
	asked := make(chan *question, questionsAtOnce-1)
	group.Go(func() error {
		defer close(asked)
		return p.divide(from, func(q *question) error {
			select {
			case asked <- q:
				group.Go(func() error { return p.ask(ctx, q) })
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() error {
		for q := range asked {
			select {
			case plan := <-q.answer:
				if err := p.take(q, plan); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return p, group.Wait()
}

// divide makes requests of whole subjects. Only a job that recurs too often for one is divided, between its runs.
func (p *planning) divide(from *intake, ask func(*question) error) error {
	var q *question
	flush := func() error {
		full := q
		if q = nil; full == nil {
			return nil
		}
		return ask(full)
	}
	open := func(cluster string, limit int) (err error) {
		if q != nil && (q.cluster != cluster || q.weight >= limit*batchEvents || q.bytes >= limit*batchBytes) {
			err = flush()
		}
		if q == nil {
			q = &question{target: p.target(cluster), answer: make(chan *imports.Plan, 1)}
		}
		return err
	}
	err := from.eachSubject(func(s *subject) error {
		p.slurmJobs.see(s.told)
		if err := open(s.cluster, 1); err != nil {
			return err
		}
		for _, run := range s.runs() {
			const oneJobsShare = 4
			if err := open(s.cluster, oneJobsShare); err != nil {
				return err
			}
			q.told, q.places = append(q.told, run.told...), append(q.places, run.places...)
			if q.weight += len(run.told) + len(run.places); s.isNode {
				q.weight += imports.NodeWeight
			}
			for _, told := range run.told {
				q.bytes += len(told.record)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// runs divides a large subject, and leaves one place for each run.
func (s *subject) runs() []*subject {
	if len(s.told) <= batchEvents && len(s.places) <= 1 {
		return []*subject{s}
	}
	var runs []*subject
	byName := map[string]*subject{}
	runOf := func(container string) *subject {
		name := imports.RunOf(container)
		if byName[name] == nil {
			byName[name] = new(subject)
			runs = append(runs, byName[name])
		}
		return byName[name]
	}
	for _, told := range s.told {
		run := runOf(told.event.Data.Container)
		run.told = append(run.told, told)
	}
	for _, place := range s.places {
		if run := runOf(place.Container); len(run.told)+len(run.places) == 0 {
			run.places = append(run.places, place)
		}
	}
	return runs
}

func (p *planning) ask(ctx context.Context, q *question) error {
	if q.isNew && !p.showsUsage() {
		q.answer <- &imports.Plan{Fates: string(slices.Repeat([]byte{byte(imports.New)}, len(q.told)))}
		return nil
	}
	request := q.request
	request.Places, request.Events = q.places, make([]json.RawMessage, len(q.told))
	for i, told := range q.told {
		request.Events[i] = told.record
	}
	request.Zone, request.Usage = p.ReportZone.String(), p.showsUsage()
	plan, err := p.ledger.PlanImport(ctx, &request)
	switch {
	case err != nil:
		return err
	case plan.Clash != nil && plan.Clash.With != "":
		return fmt.Errorf("%w; if import %s is the one that is wrong, give --replace %[2]s (nothing was imported)", plan.Clash, plan.Clash.With)
	case plan.Clash != nil:
		return fmt.Errorf("%w (nothing was imported)", plan.Clash)
	case len(plan.Fates) != len(q.told):
		return errors.New("the ledger did not answer for every event")
	}
	q.answer <- plan
	return nil
}

func (p *planning) take(q *question, plan *imports.Plan) error {
	p.progress.add(int64(len(q.told) + len(q.places)))
	for _, sequence := range plan.Holds {
		q.holds.Add(sequence)
	}
	for i, told := range q.told {
		if told.part != nil && told.part.file == nil {
			continue // It is from an events file, and was there only to be weighed.
		}
		if err := p.follow(told, imports.Fate(plan.Fates[i])); err != nil {
			return err
		}
	}
	for _, record := range plan.Adds {
		event, err := events.Decode(record)
		if err != nil {
			return err
		}
		if err := p.outbox.addItem(madeItem(event, record)); err != nil {
			return err
		}
	}
	p.needsAdmin = cmp.Or(p.needsAdmin, plan.NeedsAdmin)
	p.summary.Corrected, p.summary.Overruled = p.summary.Corrected+plan.Corrected, p.summary.Overruled+plan.Overruled
	p.touch.Include(plan.Touch)
	p.usage.AddMonths(plan.Usage)
	p.corrections.AddMonths(plan.CorrectedUsage)
	return cmp.Or(p.outbox.addVoids(leading, plan.Leading), p.outbox.addVoids(trailing, plan.Trailing))
}

func (p *planning) follow(told item, fate imports.Fate) (err error) {
	p.events++
	switch fate {
	case imports.Known:
		p.known++
		p.sharesContainers = p.sharesContainers || told.event.Type == events.ContainerAllocated
		return nil
	case imports.Restored:
		p.fresh++
		return nil
	case imports.Superseded:
		p.summary.Superseded++
		kept := *told.event
		kept.Import += events.SupersededMark
		told.record, err = events.Encode(&kept)
	default:
		p.fresh++
		p.touch.Add(told.event, 1)
		p.revived = p.revived || fate == imports.Revived
	}
	return cmp.Or(err, p.outbox.addItem(told))
}
