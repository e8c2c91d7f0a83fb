package yarnlog

import (
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/ledger"
)

var published = []struct {
	file, zone       string
	containers, apps int
	mebibyteMillis   int64
}{
	{"rm-2.7.2-fair", "America/Denver", 108, 4, 5_594_136_576},
	{"rm-2.8.5-capacity", "America/Los_Angeles", 72, 6, 785_425_408},
	{"rm-2.10.0-capacity", "UTC", 103, 21, 3_917_079_552},
	{"rm-3.3.1-capacity", "Asia/Bangkok", 43, 6, 364_129_280},
}

func publishedLog(t *testing.T, name string) string {
	t.Helper()
	file, err := os.Open(testenv.Data(t, "yarn-logs/"+name+".log.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var summaryLine = regexp.MustCompile(`appId=(\w+),.*,memorySeconds=(\d+)`)

// checkAgainstSummaries compares each application's usage with YARN's own figure, and returns how many there are.
func checkAgainstSummaries(t *testing.T, log string, b books, tolerance float64) int {
	t.Helper()
	summaries := summaryLine.FindAllStringSubmatch(log, -1)
	largest := 0.0
	for _, summary := range summaries {
		own, _ := strconv.ParseFloat(summary[2], 64)
		got := float64(b.byApp[summary[1]]) / 1000
		if largest = max(largest, math.Abs(got/own-1)); math.Abs(got-own) > own*tolerance {
			t.Errorf("%s used %.3f MiB-seconds; YARN says %.0f", summary[1], got, own)
		}
	}
	t.Logf("the largest difference from YARN is %.3f%%", 100*largest)
	return len(summaries)
}

func TestPublishedLogsAgreeWithYARN(t *testing.T) {
	for _, want := range published {
		t.Run(want.file, func(t *testing.T) {
			log := publishedLog(t, want.file)
			r := read(t, zoneNamed(t, want.zone), log)
			b := keepBooks(t, r)
			if apps := checkAgainstSummaries(t, log, b, 0.0025); apps != want.apps {
				t.Errorf("%d applications, want %d", apps, want.apps)
			}
			var total int64
			for _, used := range b.byApp {
				total += used
			}
			allocations := slices.DeleteFunc(slices.Clone(r.events), func(e *events.Event) bool { return e.Type != events.ContainerAllocated })
			if total != want.mebibyteMillis || len(allocations) != want.containers {
				t.Errorf("%d containers used %d MiB-ms, want %d and %d", len(allocations), total, want.containers, want.mebibyteMillis)
			}
			for _, e := range allocations {
				if e.Data.User == nil || e.Data.Queue == nil || !strings.HasPrefix(*e.Data.Queue, "root.") {
					t.Errorf("incomplete owner: %s", describe([]*events.Event{e}))
				}
			}
			// A note would also tell of a cluster total that is not the sum of the nodes.
			if len(b.raised)+len(r.notes) > 0 {
				t.Errorf("anomalies %q, notes %q", b.raised, r.notes)
			}
			if guessed := read(t, nil, log); describe(guessed.events) != describe(r.events) || !guessed.noted("times are read as UTC") {
				t.Errorf("without a zone the events differ, or the zone is not noted: %q", guessed.notes)
			}
			if _, err := tryRead(t, zoneNamed(t, "Asia/Kolkata"), log); err == nil {
				t.Error("a wrong zone was accepted")
			}
		})
	}
}

func cutAtRandom(random *rand.Rand, log string, count int) []string {
	lines := slices.Collect(strings.Lines(log))
	cuts := []int{0, len(lines)}
	for len(cuts) <= count {
		if cut := random.IntN(len(lines)); lines[cut][0] == '2' && !slices.Contains(cuts, cut) {
			cuts = append(cuts, cut)
		}
	}
	slices.Sort(cuts)
	pieces := make([]string, count)
	for i := range pieces {
		pieces[i] = strings.Join(lines[cuts[i]:cuts[i+1]], "")
	}
	random.Shuffle(count, func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

// checkPieces cuts a log at random and imports the pieces in every way that should come to the same.
func checkPieces(t *testing.T, log, zoneName string) {
	t.Helper()
	zone, exported := zoneNamed(t, zoneName), cmpopts.IgnoreUnexported(books{})
	whole := read(t, zone, log)
	want := keepBooks(t, whole)
	for seed := range uint64(rounds) {
		pieces := cutAtRandom(rand.New(rand.NewPCG(seed, 1)), log, 4)
		if diff := cmp.Diff(want, keepBooks(t, read(t, zone, pieces...)), exported); diff != "" {
			t.Fatalf("seed %d, as a set:\n%s", seed, diff)
		}
		if diff := cmp.Diff(want, keepBooks(t, read(t, zone, append(pieces, log)...)), exported); diff != "" {
			t.Fatalf("seed %d, as a set that overlaps:\n%s", seed, diff)
		}
		var singly []*result
		for _, piece := range pieces {
			singly = append(singly, read(t, zone, piece))
		}
		got := keepBooks(t, singly...)
		if diff := cmp.Diff(want.byApp, got.byApp, nearly) + cmp.Diff(want.Open, got.Open); diff != "" {
			t.Errorf("seed %d, one at a time:\n%s", seed, diff)
		}
		for name, imports := range map[string][]*result{"before": append([]*result{whole}, singly...), "after": append(singly, whole)} {
			if diff := cmp.Diff(want, keepBooks(t, imports...), exported, nearlyInCapacity); diff != "" {
				t.Errorf("seed %d, with the whole log %s the pieces:\n%s", seed, name, diff)
			}
		}
	}
}

const rounds = 12

// A cut among the lines of one allocation or registration moves it by the milliseconds between them.
var (
	nearly           = cmp.Comparer(func(a, b int64) bool { return max(a-b, b-a) <= 8192*250 })
	nearlyInCapacity = cmp.FilterPath(func(path cmp.Path) bool {
		entry, ok := path.Last().(cmp.MapIndex)
		return ok && strings.HasPrefix(entry.Key().String(), fmt.Sprint(ledger.Capacity))
	}, nearly)
)

func TestPublishedLogsInPieces(t *testing.T) {
	for _, log := range published {
		t.Run(log.file, func(t *testing.T) { checkPieces(t, publishedLog(t, log.file), log.zone) })
	}
}

func splitAudit(log string) (main, audit string) {
	var parts [2]strings.Builder
	for line := range strings.Lines(log) {
		parts[strings.Count(line, "RMAuditLogger: ")].WriteString(line)
	}
	return parts[0].String(), parts[1].String()
}

func TestSeparateAuditLog(t *testing.T) {
	log, zone := publishedLog(t, "rm-2.10.0-capacity"), zoneNamed(t, "UTC")
	main, audit := splitAudit(log)
	if diff := cmp.Diff(describe(read(t, zone, log).events), describe(read(t, zone, audit, main).events)); diff != "" {
		t.Errorf("together:\n%s", diff)
	}
	mainAlone, auditAlone := read(t, zone, main), read(t, zone, audit)
	if !mainAlone.noted("rm.audit.logger") {
		t.Errorf("the missing sizes are not explained: %q", mainAlone.notes)
	}
	for _, imports := range [][]*result{{auditAlone}, {auditAlone, mainAlone}, {mainAlone, auditAlone}} {
		b := keepBooks(t, imports...)
		if checkAgainstSummaries(t, log, b, 0.0025); len(b.Open) > 0 {
			t.Errorf("open anomalies: %q", b.Open)
		}
	}
}

// TestRecordedLog reads the log of the live test, in which nodes are relabelled and lost and the ResourceManager crashes.
func TestRecordedLog(t *testing.T) {
	paths, _ := filepath.Glob("testdata/resourcemanager-*.log")
	if len(paths) == 0 {
		t.Fatal("no recorded log")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// YARN bills a resized container at its last size, and after a restart repeats summaries with stale figures.
		var summaries strings.Builder
		for line := range strings.Lines(string(text)) {
			if found := summaryLine.FindStringSubmatch(line); found != nil && !strings.Contains(line, "name=resized") && !strings.Contains(summaries.String(), found[1]) {
				summaries.WriteString(line)
			}
		}
		r := read(t, nil, string(text))
		b := keepBooks(t, r)
		if apps := checkAgainstSummaries(t, summaries.String(), b, 0.01); apps != 3 {
			t.Errorf("%s: %d applications", path, apps)
		}
		if len(b.raised) != 1 || !strings.HasPrefix(b.raised[0], "node_lost") || len(b.held.Containers) > 0 || len(activeNodes(b)) != 2 || len(r.notes) != 1 || !r.noted("UTC+05:30") {
			t.Errorf("%s: anomalies %q, notes %q, at the end %+v", path, b.raised, r.notes, b.held)
		}
		resizes := regexp.MustCompile(`container.updated \S+ (\dG)`).FindAllStringSubmatch(describe(r.events), -1)
		if len(resizes) != 2 || resizes[0][1] != "2G" || resizes[1][1] != "0G" {
			t.Errorf("%s: resizes %q, want to 2 GiB and then to half of one", path, resizes)
		}
		if pieces := read(t, nil, cutAtRandom(rand.New(rand.NewPCG(1, 1)), string(text), 6)...); describe(pieces.events) != describe(r.events) {
			t.Errorf("%s: the events of its pieces differ", path)
		}
	}
}
