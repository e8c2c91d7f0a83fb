package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

func exactly(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text)
	return value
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
		if got := strings.Join(Numbers("", strings.Fields(values), exactly).Cells, " "); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
	if got := Numbers("", []string{"2", "none", "0"}, exactly).Signed().Cells; !cmp.Equal(got, []string{"+2", "", "0"}) {
		t.Errorf("signed: got %q", got)
	}
}

func TestDescribe(t *testing.T) {
	amounts := report.Amounts{"storage": "1536", "gpu": "1", "fpga": "1000.001", "memory": "536870912", "cpu": "0.001"}
	if got, want := amounts.Describe(), "0.001 cores, 512 MiB, 1 GPU, 1,000.001 fpga, 1.5 KiB of storage"; got != want {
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
	p := NewPage(report.Frame{Zone: "Europe/Berlin"}, report.Money{})
	clocksGoBack := time.Date(2026, time.October, 25, 1, 0, 0, 0, time.UTC)
	for after := -3 * time.Hour; after < 3*time.Hour; after += 20*time.Minute + time.Millisecond {
		instant := clocksGoBack.Add(after)
		if got, err := calendar.ParseTime(p.Time(instant), p.zone, instant); err != nil || !got.Equal(instant) {
			t.Errorf("%s is shown as %s, which reads as %s, %v", instant, p.Time(instant), got, err)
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
		columns := []Column{{Header: "text", Cells: []string{text}}}
		if err := NewPage(report.Frame{}, report.Money{}).WriteCSV(&out, columns, true); err != nil {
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
	for i, rows := range [][]json.RawMessage{{}, {[]byte(`{"n": 36893488147419103232.001}`)}, {[]byte(`{"newer":1}`)}} {
		must.OK(t, pages(&report.Result[json.RawMessage]{Frame: report.Frame{Sequence: 7, Zone: "UTC"}, Rows: rows, Next: "5"}, i == 2))
	}
	want := `{"sequence":7,"zone":"UTC","rows":[{"n":36893488147419103232.001},{"newer":1}],"next":"5"}`
	if got := Compact(out.Bytes()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
