package kubernetes

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

type sink struct {
	events         []*events.Event
	dumps          []Dump
	invalid, notes []string
}

func (s *sink) Event(_ sources.Position, event *events.Event) error {
	s.events = append(s.events, event)
	return nil
}

func (s *sink) Invalid(at sources.Position, cause error) error {
	s.invalid = append(s.invalid, fmt.Sprint(at, ": ", cause))
	return nil
}

func (s *sink) Note(message string) { s.notes = append(s.notes, message) }

func (s *sink) ids() (ids []string) {
	for _, event := range s.events {
		ids = append(ids, event.ID)
	}
	return ids
}

// readTexts returns the events in time order, as import sends them.
func readTexts(ctx context.Context, dumps Dumps, cluster string, texts ...string) (*sink, error) {
	var files []sources.File
	for _, text := range texts {
		files = append(files, sources.File{Name: "dump", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }})
	}
	found := new(sink)
	dumps.Begin = func(d Dump) { found.dumps = append(found.dumps, d) }
	err := dumps.Read(ctx, files, sources.Options{Cluster: cluster}, found)
	slices.SortStableFunc(found.events, func(a, b *events.Event) int { return a.Time.Compare(b.Time) })
	return found, err
}

func recorded(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	// In the past on any clock.
	return regexp.MustCompile(`20\d\d(-\d\d-\d\dT)`).ReplaceAllString(string(text), "2024$1")
}

const (
	podJSON = `{"apiVersion":"v1","kind":"Pod","metadata":{"uid":"u1","creationTimestamp":"2025-03-01T00:00:00Z"},` +
		`"spec":{"nodeName":"n1","containers":[{"resources":{"requests":{"cpu":"1"}}}]}}`
	podYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  uid: u1\n  creationTimestamp: 2025-03-01T00:00:00Z\n  annotations:\n    note: |\n      - a\n      ---\n\n" +
		"spec:\n  nodeName: n1\n  containers:\n  - resources: {requests: {cpu: 1}}\n"
)

// containerLog is as kubectl cluster-info dump writes it. The log's last line is long and has no end of its own.
var containerLog = "==== START logs for container a of pod ns/p ====\n{\"level\":\n" + strings.Repeat("x", 100_000) +
	"==== END logs for container a of pod ns/p ====\n"

func yamlList(indent string, items ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, item := range items {
		text += indent + "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  "+indent) + "\n"
	}
	return text + "kind: List\n"
}

func TestEveryFormGivesTheSameEvents(t *testing.T) {
	recordedYAML := recorded(t, "first.yaml")
	for _, forms := range [][]string{
		{recorded(t, "first.json"), recordedYAML, strings.ReplaceAll(recordedYAML, "\n", "\r\n"), "# saved\n---\n" + recordedYAML + "\n\n"},
		{
			podJSON, podYAML, yamlList("", podYAML), yamlList("    ", podYAML), "apiVersion: v1\nkind: Service\n---\n" + podYAML,
			`{"apiVersion":"v1","items":[]}` + "\n" + podJSON,
			`{"kind":"PodList","apiVersion":"v1","items":[` + strings.Replace(podJSON, `"kind":"Pod",`, "", 1) + `]}`,
			`{"kind":"EventList","apiVersion":"v1","items":[{"metadata":{"name":"e"}}]}{"kind":"PodList","items":null}` + "\n" + containerLog + podJSON + "\n" + containerLog,
			strings.Replace(yamlList("", "metadata: {name: e}"), "List", "EventList", 1) + "---\nitems: null\nkind: PodList\n" + containerLog + "---\n" + podYAML,
		},
	} {
		var want []string
		for _, form := range forms {
			found, err := readTexts(t.Context(), Dumps{}, "", form)
			if err != nil || len(found.invalid) > 0 || len(found.events) == 0 || !Detect([]byte(form)) {
				t.Fatalf("%.300s: %v, %+v, detected: %v", form, err, found, Detect([]byte(form)))
			}
			if want == nil {
				want = found.ids()
			}
			if diff := cmp.Diff(want, found.ids()); diff != "" {
				t.Errorf("%.300s:\n%s", form, diff)
			}
		}
	}
}

func TestDetectLeavesOtherFormats(t *testing.T) {
	for _, text := range []string{"", `{"specversion":"1.0","type":"node.added"}`, `{"jobs":[],"meta":{}}`, "node,cpu\nn1,4\n", "apiVersion: v2\nname: chart\n"} {
		if Detect([]byte(text)) {
			t.Errorf("took %q for a dump", text)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	list := func(item string) string { return "{\"items\":[\n" + podJSON + ",\n" + item + "\n]}" }
	changed := func(from, to string) string { return list(strings.Replace(podJSON, from, to, 1)) }
	for text, want := range map[string]string{
		changed(`"uid":"u1",`, ""):                               "dump:3: pod / lacks metadata.uid",
		changed(`"1"`, `"lots"`):                                 `dump:3: the pod's spec/containers/0/resources/requests/cpu: "lots" is not an amount`,
		changed("T00:00:00Z", " 00:00"):                          `dump:3: the pod's metadata/creationTimestamp: "2025-03-01 00:00" is not an RFC 3339 time`,
		strings.Replace(podYAML, "2025-03-01T00:00:00Z", "5", 1): "dump:1: the pod's metadata/creationTimestamp: 5 is not an RFC 3339 time",
		changed(`"n1"`, "1"):                                     "dump:3: the pod's spec/nodeName: has the wrong type",
		changed(`"uid":"u1",`, `"uid":"u1","uid":"u2",`):         "dump:3: the pod's metadata/uid: is repeated",
		changed(`"1"`, `"-1"`):                                   "negative",
		changed(`"1"`, `"1e-999999999"`):                         "out of range",
		changed("2025", "1960"):                                  "dump:3: time: 1960",
		podJSON + "\n" + containerLog[:60]:                       "cut short, in the log of a container",
		podJSON + "\n" + containerLog + "{}":                     "dump:5: it has no kind",
		"kind: Node\nmetadata: {name: n1}\n":                     "with --origin",
		list("{}"):                                               "dump:3: it has no kind",
		list(podJSON)[:250]:                                      "dump:3: the JSON ends too soon",
		list("{,}"):                                              "dump:3: not valid JSON",
		yamlList("", podYAML, "kind: [Pod"):                      "dump:17: yaml",
		strings.TrimSuffix(yamlList("", podYAML), "List\n"):      "dump:3: the list is cut short",
		"apiVersion: v1\nitems: [{kind: Pod}]\nkind: List\n":     "dump:1: the list's items are not laid out",
		"items:\n-\n  kind: Pod\nkind: List\n":                   "dump:1: the list's items are not laid out",
		"kind: List\nitems:\n\t- kind: Pod\n":                    "dump:1: yaml: line 3",
		"kind: Service\n":                                        "only nodes and pods are read, not [Service]",
	} {
		found, err := readTexts(t.Context(), Dumps{}, "", text)
		if got := fmt.Sprint(err, found.invalid, found.notes); !strings.Contains(got, want) {
			t.Errorf("%s:\ngot %s, want %s", text, got, want)
		}
	}
}

func TestOnlyAnUnfilteredDumpListsTheNodes(t *testing.T) {
	const node = `{"kind":"Node","metadata":{"name":"n1","creationTimestamp":"2025-03-02T00:00:00Z"}}`
	pod := func(namespace string) string {
		return strings.Replace(podJSON, `"u1"`, fmt.Sprintf(`%q,"namespace":%[1]q`, namespace), 1)
	}
	for text, want := range map[string]bool{
		node + pod("a") + pod("b"): true, node + pod("a"): false, pod("a") + pod("b"): false, node + pod("a") + pod("b") + "{}": false,
	} {
		if found, err := readTexts(t.Context(), Dumps{}, "", text); err != nil || found.dumps[0].ListsNodes != want {
			t.Errorf("%s: %v, %+v", text, err, found.dumps)
		}
	}
}

func TestAPodThatEndsInTheFutureIsLeftOutWhole(t *testing.T) {
	status := `status: {phase: Succeeded, containerStatuses: [{state: {terminated: {finishedAt: "2199-01-01T00:00:00Z"}}}]}`
	found, err := readTexts(t.Context(), Dumps{}, "", podYAML+status)
	if err != nil || len(found.events) > 0 || len(found.invalid) != 1 || !strings.Contains(found.invalid[0], "more than a day after") {
		t.Errorf("got %v and %+v", err, found)
	}
}

// heapSink measures the live heap when the last pod arrives.
type heapSink struct {
	sink
	left int
	heap uint64
}

func (s *heapSink) Event(sources.Position, *events.Event) error {
	if s.left--; s.left == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // Pooled decoders outlive one collection.
		runtime.ReadMemStats(&stats)
		s.heap = stats.HeapAlloc
	}
	return nil
}

func TestMemoryStaysFlat(t *testing.T) {
	heapAt := func(pods int) int64 {
		file := sources.File{Open: func() (io.ReadCloser, error) {
			reader, writer := io.Pipe()
			go func() {
				_, _ = io.WriteString(writer, `{"items":[{"kind":"Service"}`)
				for i := range pods {
					_, _ = io.WriteString(writer, ","+strings.Replace(podJSON, "u1", fmt.Sprint(i), 1))
				}
				_, _ = io.WriteString(writer, "]}")
				_ = writer.Close()
			}()
			return reader, nil
		}}
		measured := &heapSink{left: 2 * pods}
		if err := (Dumps{Begin: func(Dump) {}}).Read(t.Context(), []sources.File{file}, sources.Options{}, measured); err != nil || measured.left != 0 {
			t.Fatal(err, measured.left)
		}
		return int64(measured.heap)
	}
	if small, large := heapAt(1000), heapAt(10_000); large-small > 512<<10 {
		t.Errorf("the heap grew from %d to %d bytes", small, large)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{podJSON, podYAML, yamlList("", podYAML, podYAML), `{"items":[` + podJSON + `]}`,
		`{"kind":"Node","metadata":{"name":"n1","creationTimestamp":"2025-03-01T00:00:00Z"},"status":{"allocatable":{"memory":"1e3"}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Detect([]byte(text))
		found, _ := readTexts(t.Context(), Dumps{}, "", text, text)
		for _, event := range found.events {
			if _, err := events.Encode(event); err != nil {
				t.Errorf("%+v: %v", event, err)
			}
		}
	})
}
