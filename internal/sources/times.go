package sources

import (
	"slices"
	"time"
)

// StartLayout is that of the START in a container's name JOB@START, by which imports know the runs of one job.
const StartLayout = "20060102T150405Z"

// Earliest returns the first of one or more times. The zero time is before all others.
func Earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// Latest returns the last of one or more times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
