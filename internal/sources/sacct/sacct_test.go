package sacct

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
	"github.com/allocledger/allocledger/resources"
)

// In the texts, T stands for 2026-03-01T.
func dated(content string) string {
	return strings.ReplaceAll(strings.ReplaceAll(content, "|T", "|2026-03-01T"), ";T", ";2026-03-01T")
}

func inZone(name string) rows.Options {
	zone, _ := time.LoadLocation(name)
	return rows.Options{Dates: dates.Options{Zone: zone}}
}

const (
	short   = "JobID|Start|End|AllocTRES\n"
	named   = "JobID|JobName|Start|End|NCPUS\n"
	timed   = "JobID|Start|End|Elapsed|NCPUS\n"
	oneHour = "01:00:00 allocated 7@010000Z cpu=2\n02:00:00 released 7@010000Z"
)

func withName(name string) string { return strings.Replace(oneHour, "cpu=2", "cpu=2 name="+name, 1) }

var utc, berlin = inZone("UTC"), inZone("Europe/Berlin")

func with(options rows.Options, change func(*rows.Options)) rows.Options {
	change(&options)
	return options
}

func columns(list string) rows.Options {
	return with(utc, func(o *rows.Options) { o.Columns = strings.Split(list, ",") })
}

var fromMidnight = rows.Options{Origin: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}

var cases = []struct {
	name, content string
	options       rows.Options
	want          string
	says          []string
}{
	{"a job is split over its nodes, and waits as a whole",
		"JobID|Cluster|User|Account|Partition|QOS|Submit|Start|End|NodeList|ReqTRES|AllocTRES\n" +
			"7|hpc|u1|a|p|q|T00:30:00|T01:00:00|Unknown|n[09-10],m|cpu=9|cpu=10,mem=1K,node=3,energy=5\n", utc, `
		00:30:00 requested 7@010000Z cpu=9 label=p user=u1 queue=a qos=q in hpc
		01:00:00 allocated 7@010000Z on n09 cpu=3.334,memory=342 label=p user=u1 queue=a qos=q in hpc
		01:00:00 allocated 7@010000Z/2 on n10 cpu=3.333,memory=341 label=p user=u1 queue=a qos=q in hpc
		01:00:00 allocated 7@010000Z/3 on m cpu=3.333,memory=341 label=p user=u1 queue=a qos=q in hpc`, nil},
	{"typed GPUs count once", short + "7|T01:00:00||billing=9,gres/gpu:a100=2,gres/gpu:t4=1,gres/gpu=3,gres/gpumem=80G,mem=2\n", utc,
		"01:00:00 allocated 7@010000Z billing=9,gpu=3,memory=2097152 gpu_type=a100,t4", nil},
	{"GPUs that are only typed", short + "7|T01:00:00||gres/gpu:a100=2,gres/gpu:t4=1,license/x=2\n", utc,
		"01:00:00 allocated 7@010000Z gpu=3,license/x=2 gpu_type=a100,t4", nil},
	{"NCPUS in K", named + "7||T01:00:00||1.50K\n", utc, "01:00:00 allocated 7@010000Z cpu=1536", []string{"only a job's cpus"}},
	{"steps", short + "7|T01:00:00|T02:00:00|cpu=2\n7.batch|T01:00:00|T02:00:00|cpu=2\n7.0|T01:10:00|T02:00:00|cpu=2\n8+1.0|T01:10:00||cpu=1\n",
		utc, oneHour, nil},
	{"a spreadsheet's ids", "JobID|Partition|Start|End|NCPUS\n7.0|p|T01:00:00||2\n7||T01:10:00||2\n", utc,
		"01:00:00 allocated 7@010000Z cpu=2 label=p", nil},
	{"only steps", short + "7.0|T01:00:00|T02:00:00|cpu=2\n", utc, "", []string{"all the rows are steps"}},
	{"a requeue, whose second run is listed first",
		"JobID|State|Start|End|NCPUS\n7_1|COMPLETED|T02:00:00|T02:00:00|2\n7_1|PREEMPTED|T01:00:00|T02:00:00|2\n", utc, `
		01:00:00 allocated 7_1@010000Z cpu=2
		02:00:00 released 7_1@010000Z reason=preempted
		02:00:00 allocated 7_1@020000Z cpu=2
		02:00:00 released 7_1@020000Z reason=completed`, nil},
	{"a resize in the first second", "JobID|State|Start|End|NCPUS\n7|RESIZING|T01:00:00|T01:00:00|4\n7||T01:00:00|T02:00:00|2\n", utc,
		"01:00:00 allocated 7@010000Z/brief cpu=4\n01:00:00 released 7@010000Z/brief reason=resizing\n" + oneHour, nil},
	{"an End that only the window gave", "JobID|State|Start|End|NCPUS\n7|RUNNING|T01:00:00|T02:00:00|2\n", utc,
		oneHour + " reason=running inferred", []string{"sacct -T"}},
	{"jobs that never started", "JobID|State|Partition|Submit|Start|End|NodeList|ReqTRES|AllocTRES\n" +
		"7|CANCELLED by 5|p,r|T01:00:00|None|T02:00:00|None assigned|cpu=2|\n" +
		"8_[1-9%2]|CANCELLED|p|T01:00:00|T03:00:00|T03:00:00|None assigned||cpu=1\n9|PENDING|p|T01:00:00|Unknown|Unknown|None assigned|cpu=2|\n", utc, `
		01:00:00 requested 7@010000Z/wait cpu=2 label=p
		01:00:00 requested 8_[]@010000Z/wait cpu=1 label=p
		02:00:00 released 7@010000Z/wait reason=cancelled
		03:00:00 released 8_[]@010000Z/wait reason=cancelled`, []string{"f:4: left out jobs that have not started"}},
	{"a finished job with no End", "JobID|State|Start|End|Elapsed|NCPUS\n7|FAILED|T01:00:00|Unknown|1-00:00:17|2\n", utc,
		"01:00:00 allocated 7@010000Z cpu=2\n2026-03-02T01:00:17 released 7@010000Z reason=failed inferred", nil},
	{"an End that was emptied", timed + "7|T01:00:00||01:00:00|2\n", utc, oneHour + " inferred", nil},
	{"Unix times need no zone", short + "7|1772326800|1772330400|cpu=2\n", rows.Options{}, oneHour, nil},

	{"bars in a name", named + "7|\"a|b||T01:00:00|T02:00:00|2\n", utc, withName(`"a|b|`), nil},
	{"bars in two free columns", "JobID|JobName|User|Start|End|NCPUS|Constraints\n7|a|b|u1|T01:00:00||2|x|y\n", utc,
		"01:00:00 allocated 7@010000Z cpu=2 user=u1 name=a|b", nil},
	{"bars that could be in either", "JobID|JobName|User|Comment|Start|End|NCPUS\n7|a|b|c|d|T01:00:00||2\n", utc, "", []string{"several ways"}},
	{"a line break in free text", "JobID|Comment|Start|End|NCPUS\n7|a\nb|T01:00:00|T02:00:00|2\n", utc, oneHour, []string{"f:3: read as more"}},
	{"a cut row does not swallow the next", named + "6|a\n7|b|T01:00:00|T02:00:00|2\n", utc, withName("b"), []string{"invalid f:2: the row has 2 cells"}},
	{"a stray line", "JobID|Start|End|NCPUS|JobName\n7|T01:00:00|T02:00:00|2|\noops\n", utc, oneHour, []string{"invalid f:3"}},
	{"a command of several lines", "JobID|Start|End|NCPUS|SubmitLine\n7|T01:00:00|T02:00:00|2|sbatch --wrap\nls | wc\n", utc, oneHour, nil},
	{"-p", "JobID|Start|End|NCPUS|JobName|\n7|T01:00:00|T02:00:00|2|a|b|\n", utc, withName("a|b"), nil},
	{"-p -n", "7|T01:00:00|T02:00:00|2|a|\n", columns("jobid%20,start,end,alloccpus,jobname"), withName("a"), nil},
	{"-P -n with no name", "7|T01:00:00|T02:00:00|2|\n", columns("JobID,Start,End,NCPUS,JobName"), oneHour, nil},
	{"no header", "7|T01:00:00|T02:00:00|2\n", utc, "", []string{"--columns"}},
	{"the wrong columns", "7|T01:00:00|T02:00:00|2\n", columns("JobID,User,Start,End,NCPUS"), "", []string{"4 cells, but there are 5"}},
	{"joined dumps", short + "NCPUS|End|Start|JobID\n2|T02:00:00|T01:00:00|7\n", utc, oneHour, nil},
	{"a header below its data", "7|T01:00:00|T02:00:00|cpu=2\n" + short, utc, "", []string{"looks like data"}},
	{"saved by a spreadsheet", "Jobs;;;\n\njobid; Start ;END;AllocTRES\n7;01.03.2026 01:00;01.03.2026 02:00;\"cpu=2,node=1\"\n", utc, oneHour, nil},
	{"no times", "JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n", utc, "", []string{"no Start", sacctCommand}},
	{"fixed widths with no dashes", "JobID  Start  End  NCPUS\n", utc, "", []string{"without -P", sacctCommand}},
	{"a cut list of nodes", "JobID|Start|End|NCPUS|NNodes|NodeList\n7|T01:00:00||2|3|n[1-2]\n8|T01:00:00||2|3|n[1-2,+\n", utc, "",
		[]string{"names 2", "f:3: NodeList"}},
	{"a job with no size", short + "7|T01:00:00|T02:00:00|\n", utc, "", []string{"with what"}},

	{"no zone", short + "7|T01:00:00||cpu=2\n", rows.Options{}, "", []string{"--tz"}},
	{"Elapsed settles the repeated hour", timed + "7|2025-10-26T01:30:00|2025-10-26T02:30:00|02:00:00|2\n", berlin,
		"2025-10-25T23:30:00 allocated 7@20251025T233000Z cpu=2\n2025-10-26T01:30:00 released 7@20251025T233000Z", nil},
	{"nothing settles it", timed + "7|2025-10-26T02:10:00|2025-10-26T02:30:00|20:00|2\n", berlin, "", []string{"--repeated-hour"}},
	{"the flag settles it", timed + "7|2025-10-26T02:10:00|2025-10-26T02:30:00|20:00|2\n",
		with(berlin, func(o *rows.Options) { o.Dates.RepeatedHour = dates.Second }),
		"2025-10-26T01:10:00 allocated 7@20251026T011000Z cpu=2\n2025-10-26T01:30:00 released 7@20251026T011000Z", nil},
	{"Elapsed shows a wrong zone", timed + "7|2025-10-26T01:30:00|2025-10-26T04:30:00|04:00:00|2\n", utc, "", []string{"is --tz the zone"}},

	{"JSON", `{"meta":{"Slurm":{}},"jobs":[{"job_id":7.0,"state":{"current":"RUNNING"},"array":{"job_id":0,"task_id":null},
		"time":{"start":1772326800,"end":0},"tres":{"allocated":[{"type":"cpu","name":null,"count":2.0}]}},
		{"job_id":8,"time":{"start":"soon"}}]}` + `{"jobs":[],"errors":[{"error":"Connection refused"}]}`, rows.Options{},
		"01:00:00 allocated 7@010000Z cpu=2", []string{"invalid f:3: the job's time/start", "Connection refused"}},
	{"JSON that is cut short", "{\"jobs\":[\n{\"job_id\":7,", utc, "", []string{"f:2: the JSON ends too soon"}},
	{"the JSON of squeue", `{"jobs":[{"job_id":7,"start_time":5}]}`, utc, "", []string{"not of squeue"}},

	{"sinfo", "NODELIST|PARTITION|CPUS|MEMORY|GRES|STATE\ng|gpu|8|1|gpu:a100:2(S:0,1),gpu:1,tmp:no_consume:4G|down\n" +
		"n[1-2]|batch*|4|2.0|(null)|idle\nn1|debug|4|2|(null)|idle\nTotal||16|5||\n", fromMidnight, `
		00:00:00 added g cpu=8,gpu=3,memory=1048576 label=gpu
		00:00:00 added n1 cpu=4,memory=2097152 label=batch
		00:00:00 added n2 cpu=4,memory=2097152 label=batch`, []string{"f:4: a node in several partitions", "f:2: nodes that were down", "totals"}},
	{"sinfo -l has a time", "Sun Mar  1 00:00:00 2026\nNODELIST NODES PARTITION STATE CPUS MEMORY REASON\n" +
		"a 1 p draining 4 1 bad disk\nb 1 p drained 4 1 bad disk\n", utc, `
		00:00:00 added a cpu=4,memory=1048576 label=p
		00:00:00 added b cpu=4,memory=1048576 label=p
		00:00:00 updated b`, nil},
	{"sinfo with no time", "NODELIST PARTITION CPUS\na p 4\n", utc, "", []string{"--origin"}},
	{"sinfo with no sizes", "NODELIST NODES PARTITION STATE\na 1 p idle\n", fromMidnight, "", []string{sinfoCommand}},
	{"sinfo without -N", "NODELIST PARTITION CPUS\nn[1-4] p 4+\n", fromMidnight, "", []string{"different sizes"}},
	{"sinfo with a fraction", "NODELIST CPUS\na 1/2\n", fromMidnight, "", []string{`CPUS: "1/2"`}},
	{"sinfo with a cut GRES", "NODELIST CPUS GRES\na 4 gpu:nvidia_a100_80gb\n", fromMidnight, "", []string{"cut short"}},
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var sink rowstest.Sink
			err := Read(rowstest.File(dated(c.content)), c.options, &sink)
			sink.Expect(t, err, c.want, c.says...)
		})
	}
}

func TestExpandHosts(t *testing.T) {
	for list, want := range map[string]string{
		"a":                 "a",
		"a[08-10,7],b":      "a08 a09 a10 a7 b",
		"r[1-2]n[01-02]-ib": "r1n01-ib r1n02-ib r2n01-ib r2n02-ib",
		"a[9-10]":           "a9 a10",

		"": "", "a,": "", "a[1-": "", "a]1]": "", "a[2-1]": "", "a[]": "", "a[1-999][1-999]": "", "a[0-4294967295]": "",
	} {
		hosts, err := expandHosts(list)
		if got := strings.Join(hosts, " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v, want %q", list, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(dated(c.content), strings.Join(c.options.Columns, ","))
	}
	f.Fuzz(func(t *testing.T, content, names string) {
		options := berlin
		if options.Origin = fromMidnight.Origin; names != "" {
			options.Columns = strings.Split(names, ",")
		}
		var sink rowstest.Sink
		Detect([]byte(content), options.Columns)
		_ = Read(rowstest.File(content), options, &sink)
		sink.CheckSound(t)
	})
}

func FuzzSharesAddUp(f *testing.F) {
	f.Add("billing=7,cpu=10,gres/gpu:a=1,mem=1.50G", "n[01-06],m")
	f.Fuzz(func(t *testing.T, tres, nodes string) {
		total, tresErr := parseTRES(tres)
		hosts, hostsErr := expandHosts(nodes)
		if tresErr != nil || hostsErr != nil {
			return
		}
		var sum resources.Resources
		for i := range hosts {
			sum = sum.Add(share(total.Resources, i, len(hosts)))
		}
		if !sum.Equal(total.Resources) {
			t.Errorf("%s over %d nodes adds up to %s", total, len(hosts), sum)
		}
	})
}
