package importer

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/allocledger/allocledger/events"
)

var samples = map[string]string{
	"events.jsonl": "events", "jobs.sacct": "sacct", "jobs.json": "sacct", "nodes.sinfo": "sacct", "nodes-long.sinfo": "sacct",
	"log.swf": "swf", "containers.csv": "table", "nodes.tsv": "table", "cluster.yaml": "kubernetes",
}

func encodedAs(e encoding.Encoding) func(string) string {
	return func(s string) string {
		encoded, _ := e.NewEncoder().String(s)
		return encoded
	}
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func zipped(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return out.String()
}

var anyFormat = map[string]func(string) string{
	"a byte-order mark": func(s string) string { return "\ufeff" + s },
	"UTF-16":            encodedAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"gzip in two parts": func(s string) string { return zipped(s[:50]) + zipped(s[50:]) },
	"CRLF":              replacing("\n", "\r\n"),
	"CR":                replacing("\n", "\r"),
	"blank lines":       replacing("\n", " \n\n"),
	"no last line end":  strings.TrimSpace,
	"a code fence":      func(s string) string { return "```text\n" + s + "```\n" },
}

var oneFormat = map[string]map[string]func(string) string{
	"containers.csv": {
		"semicolons and decimal commas": replacing(",", ";", ".", ","),
		"thousands points":              replacing(",", ";", ".", ",", "65536", "65.536"),
		"tabs":                          replacing(",", "\t"),
		"padding":                       replacing(",", " , "),
		"a last separator":              replacing("\n", ",\n"),
		"a title and totals":            func(s string) string { return "sep=,\nReport,,\n,,\n" + s + "Total,,,,,,,,13.625,68096,2\n" },
		"words in the header":           replacing("container,name", "CONTAINER,Name", "memory_mib", "Memory (MiB)", ",start,", ",Start Time,"),
		"day first":                     replacing("2026-03-02T", "02/03/2026 ", "2026-03-14T", "14/03/2026 ", "2026-07-01T", "01/07/2026 ", "2026-07-02T", "02/07/2026 "),
		"separate accents":              replacing("é", "e\u0301"),
	},
	"jobs.sacct": {
		"-p":         replacing("\n", "|\n"),
		"semicolons": replacing("|", ";"),
		"quotes":     func(s string) string { return `"` + strings.TrimSuffix(replacing("|", `","`, "\n", "\"\n\"")(s), `"`) },
		"joined":     func(s string) string { return s + "\ufeff" + s },
	},
	"jobs.json":    {"numbers with a point": replacing(`"count": 10`, `"count": 10.0`, "101", "101.0", `"number": 7`, `"number": 7.0`), "a comment": func(s string) string { return "// saved\n" + s }},
	"nodes.sinfo":  {"totals": func(s string) string { return s + "Total||96|768000|\n" }, "exponents": replacing("512000", "5.12E+5")},
	"events.jsonl": {"an array": func(s string) string { return "[" + strings.ReplaceAll(strings.TrimSpace(s), "\n", ",\n") + "]" }},
}

func TestResavedFilesGiveTheSameEvents(t *testing.T) {
	for name, format := range samples {
		named := testOptions()
		named.Format = format
		content := sample(t, name)
		want := mustConvert(t, named, content)
		if want == "" {
			t.Errorf("%s has no events", name)
		}
		for _, resavings := range []map[string]func(string) string{anyFormat, oneFormat[name]} {
			for how, resave := range resavings {
				if got, err := convert(t, testOptions(), resave(content)); got != want {
					t.Errorf("%s with %s gave %v and\n%s\nwant\n%s", name, how, err, got, want)
				}
			}
		}
	}
}

func TestBothOutputsOfSacctAgree(t *testing.T) {
	text, json := mustConvert(t, testOptions(), sample(t, "jobs.sacct")), mustConvert(t, testOptions(), sample(t, "jobs.json"))
	if text != json {
		t.Errorf("-P gave\n%s\n--json gave\n%s", text, json)
	}
}

func TestALaterDumpChangesOnlyTheEnd(t *testing.T) {
	const header = "JobID|State|Submit|Start|End|Elapsed|NCPUS\n7|"
	running := header + "RUNNING|2026-03-01T00:00:00|2026-03-01T01:00:00|Unknown|00:10:00|2\n"
	finished := header + "COMPLETED|2026-03-01T00:00:00|2026-03-01T01:00:00|2026-03-01T02:00:00|01:00:00|2\n"
	first, second := mustConvert(t, testOptions(), running), mustConvert(t, testOptions(), finished)
	begun, guess, _ := strings.Cut(strings.Replace(first, "\n", "\r", 1), "\n")
	if !strings.HasPrefix(second, strings.Replace(begun, "\r", "\n", 1)) || !strings.Contains(guess, `01:10:00.000Z","inferred":true`) {
		t.Errorf("the first dump gave\n%s\nthe second\n%s", first, second)
	}
	if both := mustConvert(t, testOptions(), finished, running); both != second {
		t.Errorf("together they gave\n%s", both)
	}
}

func TestOrder(t *testing.T) {
	var got []string
	containers := "container,node,start,end,cpu\nnew,n,5,9,1\nold,n,0,5,1\n"
	for _, e := range decodeAll(t, mustConvert(t, testOptions(), sample(t, "events.jsonl"), containers, "node,end,cpu\nn,9,1\n")) {
		got = append(got, strings.TrimSpace(string(e.Type)+" "+e.Data.Container))
	}
	want := []string{
		"node.added", "container.allocated old", "container.released old", "container.allocated new", "container.released new", "node.removed",
		"node.added", "container.released c1", "container.allocated c1", // the events file's own order
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		content, want string
		skippable     bool
	}{
		{"node,cpu\nn,1\nm,x\n", `a:3: cpu: "x" is not a number`, true},
		{strings.Replace(sample(t, "events.jsonl"), "2026-03-14", "2199-03-14", 1), "a:2: time: 2199-03-14T11:00:00.000Z is more than a day after", true},
		{"node,memory\nn,1Gi\nm,64\n", "a:3: memory: 64 has no unit", false},
		{"container,start,end,cpu\nc,0,,1\nd,0,,1\nc,5,,1\n", `a:4: container "c" of cluster "default" is cpu=1 on "" from 2023-01-01T00:00:05Z, but at`, false},
		{"node,cpu\nn,1\nn,2\n", "a node has one size", false},
		{"node,label,cpu\nn,\xcf\xf0\xe8,1\n", "a: line 2 is not text in UTF-8", false},
		{"sn,size\nn,1\nm,2\n", "--kind and --map", false},
		{"7|2026-03-01T00:00:00|COMPLETED\n", "--columns", false},
		{"       JobID    JobName  Partition    Account  AllocCPUS      State ExitCode \n------------ ----------\n", "run this instead", false},
		{"Dear all\n", "not recognised", false},
		{zipped(sample(t, "jobs.sacct"))[:200], "cut short", false},
		{" \n", "empty", false},
	} {
		options := testOptions()
		if out, err := convert(t, options, c.content); out != "" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %q and %v, want %s", c.content, out, err, c.want)
		}
		var notes string
		options.SkipInvalid, options.Note = true, func(note string) { notes += note }
		out, err := convert(t, options, c.content)
		if skipped := err == nil && out != "" && strings.Contains(notes, "left out"); skipped != c.skippable {
			t.Errorf("%q with --skip-invalid gave %q, %q and %v", c.content, out, notes, err)
		}
	}
}

func TestStandardInputInAStatedEncoding(t *testing.T) {
	options := testOptions()
	options.Stdin, options.Encoding = strings.NewReader(zipped("node,label,cpu\nn,\xcf\xf0\xe8,1\n")), charmap.Windows1251
	var out bytes.Buffer
	if err := Print(t.Context(), &out, []string{"-"}, options); err != nil {
		t.Fatal(err)
	}
	if all := decodeAll(t, out.String()); len(all) != 1 || all[0].Type != events.NodeAdded || *all[0].Data.Label != "При" {
		t.Errorf("got %s", &out)
	}
}
