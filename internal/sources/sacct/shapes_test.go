package sacct

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
)

type readCase struct {
	content string
	want    string
	says    []string
}

// expect also wants the content to be recognised.
func expect(t *testing.T, options rows.Options, cases map[string]readCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var sink rowstest.Sink
			err := Read(rowstest.File(dated(c.content)), options, &sink)
			sink.Expect(t, err, c.want, c.says...)
			if !Detect([]byte(dated(c.content)), nil) {
				t.Error("it is not recognised")
			}
		})
	}
}

func TestAllocGRES(t *testing.T) {
	const header, running = "JobID|Start|End|NCPUS|AllocTRES|AllocGRES\n7|T01:00:00||2|", "01:00:00 allocated 7@010000Z "
	expect(t, utc, map[string]readCase{
		"alone":              {header + "|gpu:2,mic:1\n", running + "cpu=2,gpu=2,gres/mic=1", []string{"memory is not known"}},
		"typed":              {header + "|gpu:v100:2,gpu:t4:1\n", running + "cpu=2,gpu=3 gpu_type=t4,v100", nil},
		"by number":          {header + "|7696487:4\n", running + "cpu=2,gpu=4", nil},
		"none":               {header + "|gpu:0\n", running + "cpu=2", nil},
		"in AllocTRES too":   {header + "cpu=2,gres/gpu=2|gpu:2\n", running + "cpu=2,gpu=2", nil},
		"not tracked as one": {header + "cpu=2,mem=1K|gpu:2\n", running + "cpu=2,gpu=2,memory=1024", nil},
		"damaged":            {header + "|gpu:v1\n", "", []string{"invalid f:2: AllocGRES"}},
	})
}

func TestAnyDelimiter(t *testing.T) {
	cases := map[string]readCase{}
	for _, delimiter := range []string{"^|^", "||", "@", "<sep>", " ; ", "\x1f", ";;", "§"} {
		for flag, end := range map[string]string{"-P": "\n", "-p": delimiter + "\n"} {
			header := strings.Join([]string{"JobID", "MaxRSS", "JobName", "Start", "End", "NCPUS"}, delimiter)
			row := strings.Join([]string{"7", "", "a|b, c", "2026-03-01T01:00:00", "2026-03-01T02:00:00", "2"}, delimiter)
			cases[flag+delimiter] = readCase{header + end + row + end, withName("a|b, c"), nil}
		}
	}
	cases["in a name"] = readCase{"JobID@JobName@Start@End@NCPUS\n7@a@b@1772326800@1772330400@2\n", withName("a@b"), nil}
	expect(t, utc, cases)
}

func TestFixedWidths(t *testing.T) {
	row := func(id, name, user, elapsed, state, end string) string {
		return fmt.Sprintf("%-12s %10s %9s %10s %10s %19s %19s %5s \n", id, name, user, elapsed, state, "2026-03-01T01:00:00", end, "2")
	}
	const end = "2026-03-01T02:00:00"
	header := "JobID           JobName      User    Elapsed      State               Start                 End NCPUS \n" +
		"------------ ---------- --------- ---------- ---------- ------------------- ------------------- ----- \n"
	expect(t, utc, map[string]readCase{
		"blanks, and what is cut short but does not matter": {
			header + row("7", "a JobID b+", "", "01:00:00", "CANCELLED+", end) + row("7.interacti+", "x", "someone_+", "01:00:00", "OUT_OF_ME+", end),
			withName("a JobID b+") + " reason=cancelled", nil,
		},
		"a long time pushes the row": {header + row("7", "", "", "10-01:00:00", "OUT_OF_ME+", "2026-03-11T02:00:00"),
			"01:00:00 allocated 7@010000Z cpu=2\n2026-03-11T02:00:00 released 7@010000Z reason=out_of_memory", nil},
		"joined dumps":    {header + "JobID      Start        End NCPUS\n----- ---------- ---------- -----\n7     1772326800 1772330400     2\n", oneHour, nil},
		"a cut user":      {header + row("7", "", "someone_+", "01:00:00", "FAILED", end), "", []string{`User: "someone_+" is cut short`, sacctCommand}},
		"a cut id":        {header + row("12345678_10+", "", "", "01:00:00", "FAILED", end), "", []string{"JobID: ", "cut short"}},
		"blanks squeezed": {header + strings.Join(strings.Fields(row("7", "a", "u", "01:00:00", "FAILED", end)), " "), "", []string{"invalid f:3"}},
	})
}

func TestJSONOfNodesNamesTheCommand(t *testing.T) {
	says := []string{sinfoCommand}
	expect(t, fromMidnight, map[string]readCase{
		"22.05":    {`{"meta":{"Slurm":{"release":"22.05.8"}},"errors":[],"nodes":[{"name":"a","cpus":4}]}`, "", says},
		"23.02 on": {`{"sinfo":[{"nodes":{"nodes":["a"]},"cpus":{"total":4}}]}`, "", says},
		"scontrol": {`{"nodes":[{"name":"a","cpus":4,"real_memory":8}]}`, "", says},
	})
}

func TestJSONWithTheEligibleTimeAsStart(t *testing.T) {
	job := func(times string) string {
		return `"jobs":[{"job_id":7,"nodes":"","tres":{"allocated":[{"type":"cpu","count":2}]},"time":{"eligible":1772323200,"start":1772323200,` + times + `}}]`
	}
	meta := func(release, plugin string) string {
		return fmt.Sprintf(`"meta":{"plugin":{"type":"openapi/dbv0.0.%s"},"Slurm":{"release":%q}}`, plugin, release)
	}
	ended, running := job(`"end":1772330400,"elapsed":3600,"suspended":0`), job(`"end":0,"elapsed":60,"suspended":0`)
	refusal, midnight := []string{"error f:1: from Slurm 21.08 to 22.05.7", sacctCommand}, "00:00:00 allocated 7@000000Z cpu=2"
	expect(t, rows.Options{}, map[string]readCase{
		"ended":                         {"{" + meta("21.08.5", "37") + "," + ended + "}", oneHour, nil},
		"ended, with keys sorted":       {"{" + ended + "," + meta("22.05.7", "38") + "}", oneHour, nil},
		"running":                       {"{" + meta("22.05.7", "38") + "," + running + "}", midnight, refusal},
		"running, with keys sorted":     {"{" + running + "," + meta("23.02.1", "37") + "}", midnight, refusal},
		"running, from a later release": {"{" + meta("22.05.10", "38") + "," + running + "}{" + meta("21.08.5", "37") + "}", midnight, nil},
	})
}

func TestSuspension(t *testing.T) {
	const (
		header = "JobID|State|Start|End|Elapsed|Suspended|NCPUS\n"
		start  = "01:00:00 allocated 7@010000Z cpu=2\n"
		paused = start + "01:00:01 updated 7@010000Z reason=suspended inferred\n01:20:01 updated 7@010000Z cpu=2 reason=resumed inferred\n"
		end    = "02:00:00 released 7@010000Z"
	)
	expect(t, utc, map[string]readCase{
		"finished":            {header + "7||T01:00:00|T02:00:00|00:40:00|00:20:00|2\n", paused + end, []string{"inferred"}},
		"running again":       {header + "7|RUNNING|T01:00:00|Unknown|00:10:00|00:20:00|2\n", paused, nil},
		"with no such column": {timed + "7|T01:00:00|T02:00:00|00:40:00|2\n", paused + end, nil},
		"with no Elapsed":     {"JobID|Start|End|Suspended|NCPUS\n7|T01:00:00|T02:00:00|00:20:00|2\n", paused + end, nil},
		"at present":          {header + "7|SUSPENDED|T01:00:00|Unknown|00:10:00|00:20:00|2\n", start + "01:10:00 updated 7@010000Z reason=suspended inferred", nil},
		"all along":           {header + "7||T01:00:00|T02:00:00|00:00:00|01:00:00|2\n", start + "01:00:00 updated 7@010000Z reason=suspended inferred\n" + end, nil},
		"for an hour, while no clocks changed": {timed + "7|T01:00:00|T02:00:01|00:00:01|2\n",
			start + "01:00:01 updated 7@010000Z reason=suspended inferred\n02:00:01 released 7@010000Z", nil},
		"or an hour that Europe skipped":    {timed + "7|2026-03-29T01:00:00|2026-03-29T04:00:00|02:00:00|2\n", "", []string{"is --tz the zone"}},
		"or an hour that America skipped":   {timed + "7|2026-03-08T01:00:00|2026-03-08T04:00:00|02:00:00|2\n", "", []string{"is --tz the zone"}},
		"or Elapsed as hours and minutes":   {timed + "7|T01:00:00|T02:00:00|01:00|2\n", "", []string{"sacct writes them like"}},
		"or Elapsed as part of a day":       {timed + "7|T01:00:00|T02:30:00|0.0625|2\n", "", []string{"sacct writes them like"}},
		"or Suspended as hours and minutes": {header + "7||T01:00:00|T02:00:00|00:40:00|00:20|2\n", "", []string{"sacct writes them like"}},
	})
}

func TestARunningJobSaysHowFarItWasSeen(t *testing.T) {
	var sink rowstest.Sink
	err := Read(rowstest.File(dated("JobID|State|Start|End|Elapsed|Suspended|NCPUS\n7|RUNNING|T01:00:00|Unknown|00:10:00|00:20:00|2\n")), utc, &sink)
	if want := time.Date(2026, 3, 1, 1, 30, 0, 0, time.UTC); err != nil || !sink.LastSeen.Equal(want) {
		t.Errorf("seen until %s, want %s: %v", sink.LastSeen, want, err)
	}
}

func TestTheRecordAfterAResizeMayKeepTheFirstStart(t *testing.T) {
	const first = "01:00:00 allocated 7@010000Z cpu=4\n01:10:00 released 7@010000Z reason=resizing\n"
	expect(t, utc, map[string]readCase{
		"with Submit": {"JobID|State|Submit|Start|End|Elapsed|NCPUS\n7|RESIZING|T01:00:00|T01:00:00|T01:10:00|00:10:00|4\n7||T01:10:00|T01:00:00|T02:00:00|01:00:00|2\n",
			"01:00:00 requested 7@010000Z cpu=4\n" + first + "01:10:00 requested 7@011000Z cpu=2\n01:10:00 allocated 7@011000Z cpu=2\n02:00:00 released 7@011000Z", []string{"follows a resize"}},
		"without":                       {"JobID|State|Start|End|NCPUS\n7|RESIZING|T01:00:00|T01:10:00|4\n7||T01:00:00|T02:00:00|2\n", first, []string{"f:3: the job was resized", sacctCommand}},
		"a later Eligible is no resize": {"JobID|Eligible|Start|End|NCPUS\n7|T01:10:00|T01:00:00|T02:00:00|2\n", oneHour, nil},
	})
}
