package yarnlog

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// script is a file of testdata/scripts: a description, then sections headed "-- log --", "-- events --" and "-- notes --".
type script struct {
	logs, notes []string
	events      string
}

func scripts(t testing.TB) map[string]script {
	t.Helper()
	paths, _ := filepath.Glob("testdata/scripts/*.txt")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	all := map[string]script{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var s script
		for _, section := range strings.Split(string(text), "\n-- ")[1:] {
			switch name, body, _ := strings.Cut(section, " --\n"); name {
			case "log":
				s.logs = append(s.logs, logOf(body))
			case "events":
				s.events = strings.TrimSpace(body) + "\n"
			case "notes":
				s.notes = strings.Split(strings.TrimSpace(body), "\n")
			}
		}
		all[strings.TrimSuffix(filepath.Base(path), ".txt")] = s
	}
	return all
}

func TestScripts(t *testing.T) {
	for name, s := range scripts(t) {
		t.Run(name, func(t *testing.T) {
			r := read(t, time.UTC, s.logs...)
			if diff := cmp.Diff(s.events, describe(r.events)); diff != "" {
				t.Errorf("events:\n%s", diff)
			}
			for _, note := range s.notes {
				if !r.noted(note) {
					t.Errorf("no note says %q", note)
				}
			}
			if b := keepBooks(t, r); len(b.raised) > 0 || len(r.notes) != len(s.notes) {
				t.Errorf("anomalies %q, notes %q", b.raised, r.notes)
			}
			if diff := cmp.Diff(s.events, describe(read(t, time.UTC, append(s.logs, s.logs...)...).events)); diff != "" {
				t.Errorf("with each file given twice:\n%s", diff)
			}
		})
	}
}

func TestUntidyText(t *testing.T) {
	s := scripts(t)["restart"]
	const logger = " INFO org.apache.hadoop.yarn.server.resourcemanager.Some: "
	for name, change := range map[string]*strings.Replacer{
		"CRLF":         strings.NewReplacer("\n", "\r\n"),
		"NUL runs":     strings.NewReplacer("\n2026", "\n2026-03-01 10:00:00,000 INFO x: Added node cut"+strings.Repeat("\x00", 70_000)+"2026"),
		"stack traces": strings.NewReplacer("\n", "\njava.io.IOException: Removed node a:1\n\tat x.Y.z(Y.java:1)\n\n"),
		"long lines":   strings.NewReplacer("Diagnostics: ", "Diagnostics: "+strings.Repeat("x", 200_000)),
		"thread first": strings.NewReplacer(logger, " INFO  [Event: Processor] resourcemanager.Some: "),
		"thread last":  strings.NewReplacer(logger, " INFO resourcemanager.Some (IPC Server handler 3: on 8031): "),
		"source line":  strings.NewReplacer(logger, " INFO  resourcemanager.Some (Some.java:handle(422)) - "),
		"ISO 8601":     strings.NewReplacer("2026-03-01 ", "2026-03-01T"),
		"EMR's limits": strings.NewReplacer(", vCores:", ", max memory:9223372036854775807, max vCores:8, vCores:"),
	} {
		log := change.Replace(s.logs[0])
		if diff := cmp.Diff(s.events, describe(read(t, time.UTC, log).events)); diff != "" || !Detect([]byte(log)) {
			t.Errorf("%s: not detected, or:\n%s", name, diff)
		}
	}
}

func TestLayoutsOfTime(t *testing.T) {
	berlin := zoneNamed(t, "Europe/Berlin")
	for stamp, zone := range map[string]*time.Location{
		"2026-03-01 11:00:00": berlin, "2026-03-01T11:00:00": berlin, "2026/03/01 11:00:00.000": berlin, "[2026-03-01 11:00:00,000]": berlin,
		"2026-03-01 11:00:00.000400": berlin, "26/03/01 11:00:00": berlin, "01 Mar 2026 11:00:00,000": berlin,
		"2026-03-01T10:00:00Z": nil, "2026-03-01T15:30:00,000+0530": nil, "[2026-03-01 06:30:00 -03:30]": nil, "2026-03-01T11:00:00.000+01": berlin,
	} {
		_, message, _ := strings.Cut(logOf("10:00:00 C1 Container Transitioned from RUNNING to COMPLETED"), "Some: ")
		log := stamp + " INFO  RMContainerImpl:210 - " + message
		if got := describe(read(t, zone, log).events); got != "10:00:00 container.released C1\n" || !Detect([]byte(log)) {
			t.Errorf("%s: not detected, or %q", stamp, got)
		}
	}
	if _, err := tryRead(t, berlin, "2026-03-01T10:00:00,000Z INFO ResourceManager: Transitioned to active state\n"); err == nil {
		t.Error("a zone that the stated offset contradicts was accepted")
	}
}

func TestEMRsLimitsDoNotHideTheCalculator(t *testing.T) {
	got := describe(read(t, time.UTC, logOf(`10:00:00 Assigned container C1 of capacity <memory:1024, max memory:4096, vCores:1, max vCores:4> `+
		`on host a:1, which has 5 containers, <5G,5> used and <memory:1024, max memory:4096, vCores:-1, max vCores:4> available after allocation`)).events)
	if want := "~10:00:00 cluster.configured memory\n10:00:00 container.allocated C1 a:1 1G cpu=1\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestDetectLeavesOtherFormats(t *testing.T) {
	for _, head := range []string{
		"", `{"specversion":"1.0","source":"ResourceManager"}`, "JobID|User\n1|u1\n", "start,name\n2026-03-01 10:00:00,etl\n",
		"2026-03-01 10:00:00,000 INFO org.apache.hadoop.hdfs.server.namenode.NameNode: STARTUP_MSG:\n",
	} {
		if Detect([]byte(head)) {
			t.Errorf("%q was taken for a ResourceManager log", head)
		}
	}
}

func TestCutLastLineNeverGivesAWrongEvent(t *testing.T) {
	log := scripts(t)["audit-alone"].logs[0]
	line := log[:strings.IndexByte(log, '\n')]
	for length := range len(line) {
		if r := read(t, time.UTC, line[:length]); len(r.events) > 0 {
			t.Fatalf("%q gave %s", line[:length], describe(r.events))
		}
	}
	if r := read(t, time.UTC, line); !r.noted("rm0.log:1: the last line is unfinished") {
		t.Errorf("notes: %q", r.notes)
	}
	s := scripts(t)["restart"]
	if got := describe(read(t, time.UTC, strings.TrimSpace(s.logs[0])).events); got != s.events {
		t.Errorf("a whole line without its newline was lost:\n%s", got)
	}
}

func TestDamagedLinesAreNamed(t *testing.T) {
	r, err := tryRead(t, time.UTC, logOf(`
		10:00:00 Added node a:1 clusterResource: <memory:lots, vCores:1>
		10:00:01 C1 Container Transitioned from NEW to ALLO2026-03-01 10:00:02
		10:00:02 USER=u1 OPERATION=AM Allocated Container TARGET=SchedulerApp RESULT=SUCCESS`))
	if err != nil || len(r.invalid) != 3 {
		t.Fatalf("error %v, invalid lines %q", err, r.invalid)
	}
	for i, want := range []string{`rm0.log:1: resource <memory:lots`, "rm0.log:2: the line is damaged", "rm0.log:3: the audit line has no CONTAINERID"} {
		if !strings.HasPrefix(r.invalid[i], want) {
			t.Errorf("got %q, want %q", r.invalid[i], want)
		}
	}
	if _, err := tryRead(t, time.UTC, "a,b\n1,2\n"); err == nil || !strings.Contains(err.Error(), "no line begins with a time") {
		t.Errorf("a table gave %v", err)
	}
}

// busyLog writes applications of ten containers each, one after another.
func busyLog(apps int) sources.File {
	return sources.File{Name: "busy.log", Open: func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() {
			defer writer.Close()
			for app := range apps {
				now := time.Date(2026, 3, 1, 0, 0, app, 0, time.UTC)
				var text strings.Builder
				line := func(format string, number int) {
					fmt.Fprintf(&text, now.Format(time.DateTime)+",000 INFO resourcemanager.Some: "+format+"\n", app, number)
				}
				line("Accepted application application_1_%d from user: u%d, in queue: default", app%5)
				for c := range 10 {
					line("container_1_%d_1_%d Container Transitioned from NEW to ALLOCATED", c)
					line("Assigned container container_1_%d_1_%d of capacity <memory:1024, vCores:1> on host a:1, which has", c)
					line("container_1_%d_1_%d Container Transitioned from RUNNING to COMPLETED", c)
				}
				line("appId=application_1_%d,name=job,user=u,queue=default,state=FINISHED,finishTime=%d,", int(now.UnixMilli()))
				if _, err := io.WriteString(writer, text.String()); err != nil {
					return
				}
			}
		}()
		return reader, nil
	}}
}

// heapWatcher measures the live heap at every 4,000th event.
type heapWatcher struct {
	result
	count int
	heaps []int64
}

func (w *heapWatcher) Event(sources.Position, *events.Event) error {
	if w.count++; w.count%4000 == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // Pooled decoders outlive one collection.
		runtime.ReadMemStats(&stats)
		w.heaps = append(w.heaps, int64(stats.HeapAlloc))
	}
	return nil
}

func TestMemoryStaysFlat(t *testing.T) {
	var w heapWatcher
	if err := (Logs{}).Read(t.Context(), []sources.File{busyLog(2000)}, sources.Options{}, &w); err != nil || w.count != 40_000 {
		t.Fatalf("%d events, error %v", w.count, err)
	}
	if growth := w.heaps[len(w.heaps)-2] - w.heaps[0]; growth > 128<<10 {
		t.Errorf("the heap grew by %d bytes: %d", growth, w.heaps)
	}
}

func BenchmarkRead(b *testing.B) {
	input, _ := busyLog(1000).Open()
	log, _ := io.ReadAll(input)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		read(b, time.UTC, string(log))
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range scripts(f) {
		f.Add(s.logs[0], s.logs[len(s.logs)-1][:100])
	}
	zone := zoneNamed(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, zone := range []*time.Location{nil, time.UTC, zone} {
			r, _ := tryRead(t, zone, first, second)
			for _, e := range r.events {
				if _, err := events.Encode(e); err != nil {
					t.Fatalf("an invalid event was sent: %v", err)
				}
			}
			if again, _ := tryRead(t, zone, first, second); describe(again.events) != describe(r.events) {
				t.Fatal("two readings differ")
			}
		}
	})
}
