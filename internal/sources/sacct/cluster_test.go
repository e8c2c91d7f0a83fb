package sacct

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/ingest/collect/collecttest"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	statereport "github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/rows/rowstest"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// record is a job on 4 cores of two nodes. Its times are seconds from the site's origin, and an end of 0 is unknown.
type record struct {
	id, state, name                        string
	submit, start, end, elapsed, suspended int
}

// site is a Slurm that answers as sacct and sinfo do, and a cluster in a real ledger.
type site struct {
	*collecttest.Ledger
	t       *testing.T
	origin  time.Time
	records []record
	nodes   string
}

func (s *site) at(second int) time.Time { return s.origin.Add(time.Duration(second) * time.Second) }

func (s *site) dump(delimiter, ending string, keep func(record) bool) string {
	span := func(seconds int) string {
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	output := strings.ReplaceAll(sacctColumns, ",", delimiter) + ending
	for _, r := range s.records {
		end := "Unknown"
		if r.end > 0 {
			end = fmt.Sprint(s.at(r.end).Unix())
		}
		if keep(r) {
			output += strings.Join([]string{
				r.id, "hpc", "u1", "a", "p", "q", r.state, fmt.Sprint(s.at(r.submit).Unix()), fmt.Sprint(s.at(r.start).Unix()), end,
				span(r.elapsed), span(r.suspended), "n[1-2]", "cpu=3", "cpu=4,node=2", r.name,
			}, delimiter) + ending
		}
	}
	return output
}

func (s *site) exec(_ context.Context, program string, args []string) (stdout, stderr string, err error) {
	if program == "sinfo" {
		return "NODELIST|PARTITION|CPUS|MEMORY|GRES|STATE|CPUS(A/I/O/T)\n" + s.nodes, "", nil
	}
	flags := map[string]string{}
	for i, arg := range args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		flags[args[i]+" "], flags[name] = arg, value
	}
	from, fromErr := time.Parse(time.RFC3339, flags["-S "]+"Z")
	to, toErr := time.Parse(time.RFC3339, flags["-E "]+"Z")
	return s.dump(flags["--delimiter"], flags["--delimiter"]+"\n", func(r record) bool {
		return s.at(r.submit).Before(to) && (r.end == 0 || !s.at(r.end).Before(from)) &&
			(flags["--jobs"] == "" || slices.Contains(strings.Split(flags["--jobs"], ","), r.id))
	}), "", errors.Join(fromErr, toErr)
}

func (s *site) config() collect.Config {
	slurm := &Cluster{Exec: s.exec}
	return collect.Config{Ledger: s.Client, Cluster: s.Cluster, Source: Source, Scheduler: slurm, Archive: slurm}
}

// shows has Slurm list these records, and a new collector poll twice. The second must find nothing to do.
func (s *site) shows(records ...record) {
	s.t.Helper()
	s.records = records
	for again := range 2 {
		if round := must.Get(collect.New(s.config()).Once(s.t.Context()))(s.t); round.Invalid > 0 || (again == 1 && len(round.Sent) > 0) {
			s.t.Fatalf("poll %d of %+v: %+v", again+1, records, round)
		}
	}
}

type keeping struct {
	rowstest.Sink
	events []*events.Event
}

func (k *keeping) Ranked(event *events.Event, _ []byte, _ rows.Rank) error {
	k.events = append(k.events, event)
	return nil
}

func (s *site) read(dump string) *keeping {
	sink := new(keeping)
	must.OK(s.t, Read(rowstest.File(dump), rows.Options{Import: "import-1"}, sink))
	return sink
}

func (s *site) wholeDump() string { return s.dump("|", "\n", func(record) bool { return true }) }

// imports sends a dump's events, and ends what it leaves open where it was last seen.
func (s *site) imports(dump string) {
	sink := s.read(dump)
	open := map[string]bool{}
	for _, event := range sink.events {
		open[event.Data.Container] = event.Type != events.ContainerReleased
	}
	for id, isOpen := range open {
		if isOpen {
			sink.events = append(sink.events, (&sources.Container{ID: id, Reason: events.ReasonLastSeen}).Release(sources.Around(sink.LastSeen)))
		}
	}
	s.Send(Source, sink.events...)
}

// wantSeconds wants the core-seconds allocated and pending up to the 1000th second, and no anomaly.
func (s *site) wantSeconds(allocated, pending string) {
	s.t.Helper()
	used := collecttest.Rows[usage.Usage](s.Ledger, usage.Totals.Spec(), "from=2020-01-01&to="+s.at(1000).UTC().Format(time.RFC3339))[0]
	if got := []string{string(used.Allocated["cpu"]), string(used.Pending["cpu"])}; !slices.Equal(got, []string{allocated, pending}) {
		s.t.Errorf("core-seconds allocated and pending: %q, want %s and %s", got, allocated, pending)
	}
	if open := collecttest.Rows[report.Anomaly](s.Ledger, audit.Anomalies.Spec(), ""); len(open) > 0 {
		s.t.Errorf("open anomalies: %+v", open)
	}
}

// wantTheImportsEvents wants the containers' standing events to be exactly those of the manual's dump.
func (s *site) wantTheImportsEvents() {
	s.t.Helper()
	var want, got []string
	for _, event := range s.read(s.wholeDump()).events {
		want = append(want, event.ID)
	}
	for _, record := range s.History() {
		if record.VoidedBy == 0 && strings.HasPrefix(record.Type, "container.") {
			got = append(got, strings.TrimRight(record.ID, "+")) // A guess that is made again is marked.
		}
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("the ledger has %d events of containers, and the dump %d:\n%s", len(got), len(want), cmp.Diff(want, got))
	}
}

func TestCollect(t *testing.T) {
	running := record{id: "7", state: "RUNNING", submit: 0, start: 10, elapsed: 50}
	finished := record{id: "7", state: "COMPLETED", submit: 0, start: 10, end: 110, elapsed: 100}
	moved := record{id: "7", state: "COMPLETED", submit: 0, start: 70, end: 170, elapsed: 100}
	suspended := record{id: "7", state: "SUSPENDED", start: 10, elapsed: 20, suspended: 5}
	resumed := record{id: "7", state: "RUNNING", start: 10, elapsed: 30, suspended: 40}
	twiceSuspended := record{id: "7", state: "COMPLETED", start: 10, end: 210, elapsed: 100, suspended: 100}
	ledger := collecttest.Start(t)
	for name, story := range map[string]func(*site){
		"an array, a requeue and a resize": func(s *site) {
			s.shows(running, record{id: "8_1", state: "RUNNING", start: 20}, record{id: "9", state: "RUNNING", start: 20})
			s.shows(finished,
				record{id: "8_1", state: "REQUEUED", start: 20, end: 30, elapsed: 10},
				record{id: "8_1", state: "COMPLETED", submit: 30, start: 40, end: 50, elapsed: 10},
				record{id: "9", state: "RESIZING", start: 20, end: 60, elapsed: 40},
				record{id: "9", state: "COMPLETED", submit: 60, start: 20, end: 100, elapsed: 80})
			s.wantSeconds("800", "180")
			s.wantTheImportsEvents()
		},
		"suspended twice": func(s *site) {
			s.shows(running)
			s.shows(suspended)
			s.wantSeconds("80", "30")
			s.shows(resumed)
			s.wantSeconds("3800", "30")
			s.shows(record{id: "7", state: "SUSPENDED", start: 10, elapsed: 60, suspended: 45})
			s.wantSeconds("240", "30")
			s.shows(twiceSuspended)
			s.wantSeconds("400", "30")
			s.wantTheImportsEvents()
		},
		"a pause that was taken back and holds after all": func(s *site) {
			s.shows(resumed)
			s.shows(record{id: "7", state: "SUSPENDED", start: 10, elapsed: 60, suspended: 40})
			s.shows(resumed)
			s.wantSeconds("3800", "30")
		},
		"cancelled days after it was suspended": func(s *site) {
			s.origin = s.origin.AddDate(0, 0, -9)
			s.shows(suspended)
			s.shows(record{id: "7", state: "CANCELLED by 0", start: 10, end: 30, elapsed: 20})
			s.wantSeconds("80", "30")
			s.wantTheImportsEvents()
		},
		"a start that moves": func(s *site) {
			s.shows(running)
			s.shows(moved)
			s.wantSeconds("400", "210")
		},
		"a start that moved after an import": func(s *site) {
			s.records = []record{running}
			s.imports(s.wholeDump())
			s.shows(moved)
			s.wantSeconds("400", "210")
		},
		"an import's guess is taken back": func(s *site) {
			s.records = []record{suspended}
			s.imports(s.wholeDump())
			s.shows(resumed)
			s.wantSeconds("3800", "30")
			s.shows(twiceSuspended)
			s.wantTheImportsEvents()
		},
		"it goes on from an import of long ago": func(s *site) {
			s.origin, s.records = s.origin.AddDate(0, 0, -9), []record{running}
			s.imports(s.wholeDump())
			s.shows(finished, record{id: "8", state: "FAILED", submit: 200, start: 200, end: 210, elapsed: 10})
			s.wantSeconds("440", "30")
		},
		"an import with other columns": func(s *site) {
			s.imports(fmt.Sprintf("JobID|Start|End|NCPUS\n7|%d|%d|4\n", s.at(10).Unix(), s.at(110).Unix()))
			s.shows(finished)
			s.wantSeconds("400", "30")
		},
		"an import that sacct -T cut": func(s *site) {
			s.imports(fmt.Sprintf("JobID|Start|End|NCPUS\n7|%d|%d|4\n", s.at(60).Unix(), s.at(110).Unix()))
			s.shows(finished)
			s.wantSeconds("400", "30")
		},
		"a job that Slurm has forgotten": func(s *site) {
			s.shows(running)
			before := time.Now()
			s.shows()
			last := s.History()[len(s.History())-1]
			if !strings.Contains(string(last.Data), events.ReasonLastSeen) || last.Time.After(before) {
				s.t.Errorf("the last record is %+v", last)
			}
		},
		"a name cannot pose as a row": func(s *site) {
			forger := finished
			s.records = []record{moved}
			forger.name = "\xff\n" + strings.Replace(strings.SplitAfter(s.wholeDump(), "\n")[1], "7|", "8|", 1)
			s.shows(forger)
			s.wantSeconds("400", "30")
		},
		"a record that cannot be read blocks no other": func(s *site) {
			s.records = []record{finished, {id: "8", state: "FAILED", start: 50, end: 20}}
			if round := must.Get(collect.New(s.config()).Once(s.t.Context()))(s.t); round.Invalid != 1 {
				s.t.Errorf("%+v", round)
			}
			s.wantSeconds("400", "30")
		},
		"a dry run of many days prints each event once": func(s *site) {
			var printed bytes.Buffer
			s.origin, s.records = s.origin.AddDate(0, 0, -9), []record{running}
			config := s.config()
			config.DryRun, config.RunsSince = &printed, s.origin
			must.Get(collect.New(config).Once(s.t.Context()))(s.t)
			if got := strings.Count(printed.String(), "container."); got != 3 || strings.Contains(printed.String(), "covered") {
				s.t.Errorf("it printed\n%s", &printed)
			}
		},
		"nodes go down and come back": func(s *site) {
			for _, step := range [][2]string{
				{"n1|p*|8|1|gpu:2|idle|0/8/0/8\nn1|q|8|1|gpu:2|idle|0/8/0/8\nn2|p*|8|1|(null)|draining|4/0/4/8\n", "n1 p true, n2 p true"},
				{"n1|p*|8|1|gpu:2|down*|0/0/8/8\nn2|p*|8|1|(null)|drained|0/0/8/8\n", "n1 p false, n2 p false"},
				{"", "n1 p false, n2 p false"},
				{"n1|p*|8|1|gpu:2|mixed|4/4/0/8\nn2|q|8|1|(null)|idle|0/8/0/8\n", "n1 p true, n2 q true"},
				{"n1|p*|8|1|gpu:2|mixed|4/4/0/8\n", "n1 p true, n2 q false"},
			} {
				s.nodes = step[0]
				s.shows(running)
				var got []string
				for _, node := range collecttest.Rows[statereport.Node](s.Ledger, statereport.Nodes.Spec(), "") {
					got = append(got, fmt.Sprint(node.Node, " ", node.Label, " ", node.Active))
				}
				if strings.Join(got, ", ") != step[1] {
					s.t.Errorf("after\n%sthe nodes are %q, want %s", step[0], got, step[1])
				}
			}
			s.wantSeconds("3960", "30")
		},
		"jobs that the user may not see leave a gap": func(s *site) {
			s.nodes = "n1|p|8|1|(null)|mixed|7/1/0/8\n"
			s.records = []record{running}
			gaps := must.Get(collect.New(s.config()).Once(s.t.Context()))(s.t).Gaps
			if len(gaps) != 1 || gaps[0].Resource != "cpu" || gaps[0].Amount.RatString() != "3" {
				s.t.Errorf("gaps: %+v", gaps)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			story(&site{Ledger: ledger.For(t), t: t, origin: time.Now().Add(-time.Hour).Truncate(time.Second)})
		})
	}
}

func TestFailuresOfSacctAreNoEmptyList(t *testing.T) {
	for want, answer := range map[string]func(header string) (string, string, error){
		"exit status 1: refused": func(string) (string, string, error) { return "", "refused\n", errors.New("exit status 1") },
		"listed nothing":         func(header string) (string, string, error) { return header, "sacct: error: slurmdbd is away\n", nil },
		"cut short":              func(header string) (string, string, error) { return header + "7", "", nil },
		"not what was asked for": func(string) (string, string, error) { return "", "", nil },
	} {
		slurm := Cluster{Exec: func(ctx context.Context, program string, args []string) (string, string, error) {
			header, _, _ := new(site).exec(ctx, program, args)
			return answer(header)
		}}
		if _, err := slurm.Runs(t.Context(), time.Now(), time.Now(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := new(Cluster).Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), "sinfo is not on the PATH") {
		t.Errorf("with no Slurm: %v", err)
	}
}
