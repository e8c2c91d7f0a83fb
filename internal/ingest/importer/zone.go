package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/sacct"
)

const (
	zoneStep = 15 * time.Minute
	// maxShift stays short of the 23 to 25 hours after which a daily job runs again under the same id.
	maxShift = 22 * time.Hour
)

// jobSample keeps a few Slurm jobs that ran only once: the first and the last, where dumps overlap, and some from between.
type jobSample struct{ first, last, between []sampled }

// sampled has an end only if the dump states one.
type sampled struct{ start, end *events.Event }

func (s *jobSample) see(told []item) {
	var job sampled
	for _, one := range told {
		switch e := one.event; {
		case one.part == nil || one.part.Format != sacctFormat.name || strings.Contains(e.Data.Container, "/"):
		case e.Type == events.ContainerAllocated && job.start != nil:
			return
		case e.Type == events.ContainerAllocated:
			job.start = e
		case e.Type == events.ContainerReleased && !e.Inferred:
			job.end = e
		}
	}
	if job.start == nil {
		return
	}
	s.first = keepLeast(s.first, job, func(a, b sampled) int { return a.start.Time.Compare(b.start.Time) })
	s.last = keepLeast(s.last, job, func(a, b sampled) int { return b.start.Time.Compare(a.start.Time) })
	// Ids are digests, so the least of them are spread evenly.
	s.between = keepLeast(s.between, job, func(a, b sampled) int { return strings.Compare(a.start.ID, b.start.ID) })
}

func keepLeast(kept []sampled, job sampled, compare func(a, b sampled) int) []sampled {
	const limit = 5
	at, _ := slices.BinarySearchFunc(kept, job, compare)
	if at == limit {
		return kept
	}
	return slices.Insert(kept[:min(len(kept), limit-1)], at, job)
}

// checkZone refuses Slurm jobs that the ledger has at other times, by a difference between zones. That finds a dump
// made in another zone than its --tz says, which no setting shows. One start could be a requeue, so two events must agree.
func (j *job) checkZone(ctx context.Context) error {
	agreeing, tried := map[time.Duration]int{}, map[*events.Event]bool{}
	for _, job := range slices.Concat(j.slurmJobs.first, j.slurmJobs.last, j.slurmJobs.between) {
		if tried[job.start] || j.target(job.start.Cluster).isNew {
			continue
		}
		tried[job.start] = true
		shifts, records, err := j.standingShifts(ctx, job.start)
		if err != nil {
			return err
		}
		// A job that stands at several times is one that recurs.
		if len(shifts) != 1 || shifts[0] == 0 {
			continue
		}
		holders, err := j.holdersOf(ctx, records)
		if err != nil {
			return err
		} else if len(holders) == 0 {
			continue
		}
		agreeing[shifts[0]]++
		if job.end != nil {
			ends, _, err := j.standingShifts(ctx, job.end)
			if err != nil {
				return err
			}
			if slices.Contains(ends, shifts[0]) {
				agreeing[shifts[0]]++
			}
		}
		if agreeing[shifts[0]] >= 2 {
			return errOtherZone(job.start, shifts[0], holders[len(holders)-1])
		}
	}
	return nil
}

func errOtherZone(start *events.Event, shift time.Duration, holder string) error {
	where, remedy := "the ledger", ""
	if holder != "" {
		where, remedy = "import "+holder, ", or --replace "+holder+" if that was wrong"
	}
	return fmt.Errorf("%s has these jobs in another zone, and they would count twice: job %s starts at %s here, and at %s there; "+
		"give the --tz that sacct ran in%s (nothing was imported)",
		where, *start.Data.App, start.Time.Format(time.RFC3339), start.Time.Add(shift).Format(time.RFC3339), remedy)
}

// standingShifts returns each difference between zones by which the ledger has an event moved, and otherwise the same.
func (j *job) standingShifts(ctx context.Context, event *events.Event) (standing []time.Duration, found [][]byte, err error) {
	var shifts []time.Duration
	var records [][]byte
	for shift := -maxShift; shift <= maxShift; shift += zoneStep {
		shifted := sacct.Shifted(event, shift)
		if record, err := sources.Encode(shifted); err == nil && shifted.CheckRecordedAt(j.now) == nil {
			shifts, records = append(shifts, shift), append(records, record)
		}
	}
	standings, err := j.ledger.Check(ctx, records)
	for i := range standings {
		if standings[i].Stands {
			standing, found = append(standing, shifts[i]), append(found, records[i])
		}
	}
	return standing, found, err
}
