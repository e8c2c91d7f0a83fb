package importer

import (
	"context"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/sacct"
)

const (
	zoneStep = 15 * time.Minute
	// maxShift stays short of the 23 to 25 hours after which a daily job runs again under the same id.
	maxShift = 22 * time.Hour
)

// sampler is a sink that also shows each event to a sample.
type sampler struct {
	rows.Sink
	sample *sacct.Sample
}

func (s sampler) Ranked(event *events.Event, record []byte, rank rows.Rank) error {
	s.sample.See(event)
	return s.Sink.Ranked(event, record, rank)
}

// checkZone warns if the ledger has the input's Slurm jobs as read in another zone, and so as other containers.
// It cannot refuse, since a job may also have been requeued. Two jobs must agree, unless there is only one.
func (j *job) checkZone(ctx context.Context) error {
	starts, jobsByShift := j.slurmJobs.Starts(), map[time.Duration]int{}
	for _, start := range starts {
		shifts, err := j.standingShifts(ctx, start)
		if err != nil {
			return err
		}
		// A job that stands at several times is one that recurs.
		if len(shifts) != 1 || shifts[0] == 0 {
			continue
		}
		if jobsByShift[shifts[0]]++; jobsByShift[shifts[0]] == min(2, len(starts)) {
			j.note(fmt.Sprintf("the ledger seems to have these jobs under another --tz, and then they count twice: "+
				"job %s starts at %s here, and at %s in cluster %q; find the wrong import with `allocledger imports`, and void it",
				*start.Data.App, start.Time.Format(time.RFC3339), start.Time.Add(shifts[0]).Format(time.RFC3339), start.Cluster))
			return nil
		}
	}
	return nil
}

// standingShifts returns each difference between zones by which the ledger has a job's start moved, and otherwise the same.
func (j *job) standingShifts(ctx context.Context, start *events.Event) ([]time.Duration, error) {
	var shifts, standing []time.Duration
	var records [][]byte
	for shift := -maxShift; shift <= maxShift; shift += zoneStep {
		shifted := sacct.Shifted(start, shift)
		if record, err := sources.Encode(shifted); err == nil && shifted.CheckRecordedAt(j.now) == nil {
			shifts, records = append(shifts, shift), append(records, record)
		}
	}
	standings, err := j.ledger.Check(ctx, records)
	if err != nil {
		return nil, err
	}
	for i, shift := range shifts {
		if standings[i].Stands {
			standing = append(standing, shift)
		}
	}
	return standing, nil
}
