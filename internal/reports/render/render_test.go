package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func fromJSON[Row any](write Writer[Row]) func(*testing.T, []byte, Format, url.Values) []byte {
	return func(t *testing.T, answer []byte, format Format, query url.Values) []byte {
		t.Helper()
		var result report.Result[Row]
		if err := json.Unmarshal(answer, &result); err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		if err := write(&out, format, &result, query); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
}

// Each file in testdata begins with a report's name and query, and holds an answer with its table and CSV.
func TestReports(t *testing.T) {
	writers := map[string]func(*testing.T, []byte, Format, url.Values) []byte{
		"labels": fromJSON(Labels.Write), "nodes": fromJSON(Nodes.Write), "usage": fromJSON(Usage.Write),
		"anomalies": fromJSON(Anomalies.Write), "queues": fromJSON(Queues.Write), "headroom": fromJSON(Headroom.Write),
	}
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			question, err := url.Parse(strings.TrimSpace(string(archive.Comment)))
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range archive.Files[1:] {
				got := writers[question.Path](t, archive.Files[0].Data, Format(want.Name), question.Query())
				if diff := cmp.Diff(string(want.Data), string(got)); diff != "" && !*update {
					t.Errorf("%s (-want +got):\n%s", want.Name, diff)
				}
				archive.Files[i+1].Data = got
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestNumbersOfAColumn(t *testing.T) {
	for values, want := range map[string]string{
		"1 20 3000":               "1 20 3,000",
		"0.5 1234567":             "0.5 1,234,567.0",
		"1000 1/3 0.004 0":        "1,000.00 0.33 <0.01 0.00",
		"1/360 1/3600":            "0.00278 0.00028",
		"1e-9":                    "<0.000001",
		"-1234.567 -0.001":        "-1,234.57 -<0.01",
		"999.999":                 "1,000.00",
		"36893488147419103232.25": "36,893,488,147,419,103,232.25",
	} {
		if got := strings.Join(formatAlike(mapped(strings.Fields(values), exactly), false), " "); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
	if got := formatAlike([]*big.Rat{big.NewRat(2, 1), nil, new(big.Rat)}, true); !cmp.Equal(got, []string{"+2", "", "0"}) {
		t.Errorf("signed: got %q", got)
	}
}

func TestDescribe(t *testing.T) {
	amounts := report.Amounts{"storage": "1536", "gpu": "1", "fpga": "1000.001", "memory": "536870912", "cpu": "0.001"}
	if got, want := describe(amounts), "0.001 cores, 512 MiB, 1 GPU, 1,000.001 fpga, 1.5 KiB of storage"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"équipe 数据 <a>":   "équipe 数据 <a>",
		"a\x1b[2Jb\n\tc":  `a\x1b[2Jb\n\tc`,
		"\u202eabc\u009b": `\u202eabc\u009b`,
		"\xff":            `\ufffd`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestShownTimesCanBeGivenBack(t *testing.T) {
	p := newPage(report.Frame{Zone: "Europe/Berlin"}, nil)
	clocksGoBack := time.Date(2026, time.October, 25, 1, 0, 0, 0, time.UTC)
	for after := -3 * time.Hour; after < 3*time.Hour; after += 20*time.Minute + time.Millisecond {
		instant := clocksGoBack.Add(after)
		if got, err := calendar.ParseTime(p.time(instant), p.zone, instant); err != nil || !got.Equal(instant) {
			t.Errorf("%s is shown as %s, which reads as %s, %v", instant, p.time(instant), got, err)
		}
	}
}

func TestCSVKeepsTextAndRunsNoFormula(t *testing.T) {
	cells := map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t1": "'\t1", "'a": "''a",
		"a=b": "a=b", "a,\"b\"\nc": "a,\"b\"\nc", "é": "é",
	}
	cells[" "+"=1"] = "' =1"
	for text, want := range cells {
		var out bytes.Buffer
		fields := []field[string]{textField("text", func(s string) string { return s })}
		if err := writeCSV(&out, fields, []string{text}, true); err != nil {
			t.Fatal(err)
		}
		body, marked := strings.CutPrefix(out.String(), "\ufeff")
		lines, err := csv.NewReader(strings.NewReader(body)).ReadAll()
		if err != nil || lines[1][0] != want || marked != (text == "é") {
			t.Errorf("%q: got %q, %v", text, out.String(), err)
		}
	}
}

func TestJSONPagesMakeOneExactAnswer(t *testing.T) {
	var out bytes.Buffer
	pages := JSONPages(&out)
	for _, rows := range [][]json.RawMessage{{}, {[]byte(`{"n": 36893488147419103232.001}`)}, {[]byte(`{"newer":1}`)}} {
		if err := pages.Page(&report.Result[json.RawMessage]{Frame: report.Frame{Sequence: 7, Zone: "UTC"}, Rows: rows}); err != nil {
			t.Fatal(err)
		}
	}
	if err := pages.End("5"); err != nil {
		t.Fatal(err)
	}
	want := `{"sequence":7,"zone":"UTC","rows":[{"n":36893488147419103232.001},{"newer":1}],"next":"5"}`
	if got := compact(out.Bytes()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
