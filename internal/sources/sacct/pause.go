package sacct

import (
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
)

// daylightZones has one zone for each set of days on which a sizeable part of the world changes its clocks, or did.
var daylightZones = []string{
	"Europe/Berlin", "America/New_York", "Australia/Sydney", "Pacific/Auckland", "America/Santiago", "America/Mexico_City",
	"America/Sao_Paulo", "America/Asuncion", "Asia/Jerusalem", "Asia/Tehran", "Africa/Cairo", "Africa/Casablanca",
}

// pause places the time for which the job was suspended, since sacct gives only its sum. It follows the job's first second,
// so that it stays where it is as the job goes on. That of a job which is suspended at present lasts until now.
func (j *job) pause(end sources.Moment, remark func(string)) (sources.Pause, error) {
	length := max(j.suspended, 0)
	switch {
	case end.Known():
		var err error
		if length, err = j.timeSuspended(end.Time.Sub(j.start), remark); err != nil {
			return sources.Pause{}, err
		}
	case j.state == "SUSPENDED" && j.elapsed != unknown:
		return sources.Pause{From: j.start.Add(j.elapsed)}, nil
	}
	if length == 0 {
		return sources.Pause{}, nil
	}
	from := j.start.Add(time.Second)
	if j.elapsed == 0 || end.Time.Equal(j.start.Add(length)) {
		from = j.start
	}
	return sources.Pause{From: from, To: from.Add(length)}, nil
}

// timeSuspended compares the time from start to end with Slurm's own count, which shows a wrong zone wherever the clocks changed.
func (j *job) timeSuspended(length time.Duration, remark func(string)) (time.Duration, error) {
	stated := max(j.suspended, 0)
	switch excess := length - j.elapsed - stated; {
	case length < 0:
		return 0, fmt.Errorf("the job's End is %s before its Start; if the clocks went back then, is --tz right?", -length)
	case j.elapsed == unknown, excess == 0:
	case excess == -time.Hour, excess == time.Hour && (j.suspended != unknown || j.clocksMayHaveChanged()):
		return 0, fmt.Errorf("from Start to End is %s, but Elapsed is %s; is --tz the zone that sacct ran in? "+
			"If so, and the job was suspended, add the column Suspended", length, j.elapsed)
	case excess.Abs() >= time.Minute && j.spansAreRewritten:
		// A spreadsheet may drop the times' seconds, but anything more means that one of the columns is not what sacct wrote.
		return 0, fmt.Errorf("from Start to End is %s, but Elapsed and Suspended read as %s; sacct writes them like 1-02:03:04",
			length, j.elapsed+stated)
	case excess > 0 && !j.spansAreRewritten && j.suspended == unknown:
		return excess, nil
	default:
		remark("Elapsed does not fit Start and End, which are what counts; is --tz right?")
	}
	return min(stated, length), nil
}

// clocksMayHaveChanged reports whether they did so while the job ran, in the zone that it was read in or in a likely one.
func (j *job) clocksMayHaveChanged() bool {
	if j.zone == nil {
		return false
	}
	changed := func(zone *time.Location) bool {
		const doubt = 26 * time.Hour // the most by which two zones differ
		_, next := j.start.Add(-doubt).In(zone).ZoneBounds()
		return !next.IsZero() && next.Before(j.end.Add(doubt))
	}
	return changed(j.zone) || slices.ContainsFunc(daylightZones, func(name string) bool {
		zone, err := time.LoadLocation(name)
		return err != nil || changed(zone)
	})
}
