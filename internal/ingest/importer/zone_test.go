package importer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
)

// dump lists the jobs from first to last, which start 7 minutes apart.
func dump(first, last int) string {
	text := "JobID|Start|End|NodeList|AllocTRES\n"
	for id := first; id <= last; id++ {
		start := time.Date(2026, 3, 1, 0, 7*id, 0, 0, time.UTC)
		text += fmt.Sprintf("%d|%s|%s|n[1-2]|cpu=2\n", id, start.Format(time.DateTime), start.Add(time.Hour).Format(time.DateTime))
	}
	return text
}

// The second dump was made in another zone than its --tz says, so that no setting differs.
func TestJobsUnderAnotherZoneAreRefused(t *testing.T) {
	ledger := collecttest.Start(t).Client
	runs := func(hours ...int) string {
		text := "JobID|Start|Elapsed|AllocTRES\n"
		for _, hour := range hours {
			text += fmt.Sprintf("1|2026-03-01T%02d:00:00|1|cpu=1\n2|2026-03-01T%02[1]d:00:00|1|cpu=1\n", hour)
		}
		return text
	}
	const oneRunning = "JobID|State|Start|End|AllocTRES\n1|RUNNING|2026-03-01T10:00:00|Unknown|cpu=1\n"
	const twoRunning = oneRunning + "2|RUNNING|2026-03-01T10:07:00|Unknown|cpu=1\n"
	for name, c := range map[string]struct {
		before, after string
		offset        time.Duration
		want          string
	}{
		"one file":          {dump(1, 1), dump(1, 1), time.Hour, `job 1 starts at 2026-02-28T23:07:00Z here, and at 2026-03-01T00:07:00Z there`},
		"a later dump":      {dump(1, 200), dump(198, 400), -345 * time.Minute, "job 198 starts at 2026-03-02T04:51:00Z here, and at 2026-03-01T23:06:00Z there"},
		"an earlier dump":   {dump(198, 400), dump(1, 200), 9 * time.Hour, "job 200 starts at 2026-03-01T14:20:00Z here, and at 2026-03-01T23:20:00Z there"},
		"two running jobs":  {twoRunning, twoRunning, time.Hour, "job 2 starts at 2026-03-01T09:07:00Z here, and at 2026-03-01T10:07:00Z there"},
		"a running requeue": {oneRunning, strings.Replace(oneRunning, "T10:00", "T11:30", 1), 0, ""},
		"the same zone":     {dump(1, 200), dump(100, 300), 0, ""},
		"other jobs":        {dump(1, 20), dump(21, 40), time.Hour, ""},
		"one requeue":       {dump(1, 1), strings.Replace(dump(1, 9), "00:07:00|2026-03-01 01:07:00", "01:37:00|2026-03-01 01:50:00", 1), 0, ""},
		"hourly, on one id": {runs(1, 2), runs(3, 4), 0, ""},
		"daily, on one id":  {runs(1), strings.ReplaceAll(runs(1), "03-01", "03-02"), 0, ""},
	} {
		options := testOptions()
		options.Cluster = name
		load(t, ledger, options, c.before)
		options.Dates.Zone = time.FixedZone("UTC", int(c.offset.Seconds()))
		for _, options.DryRun = range []bool{true, false} {
			options.Stdin = strings.NewReader(c.after)
			_, err := Run(t.Context(), ledger, []string{"-"}, options)
			if (err != nil) != (c.want != "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
		}
	}
}
