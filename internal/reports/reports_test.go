package reports

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/allocledger/allocledger/internal/reports/define"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func written(t *testing.T, entry define.Entry, format render.Format, args report.Args, answer []byte) string {
	t.Helper()
	result := entry.NewResult()
	must.OK(t, json.Unmarshal(answer, result))
	if anomalies, ok := result.(*report.Result[report.Anomaly]); ok {
		for i, a := range anomalies.Rows {
			anomalies.Rows[i].Sentence = a.Explain()
		}
	}
	var out strings.Builder
	must.OK(t, entry.Write(&out, format, args, result))
	return out.String()
}

// Each file in testdata begins with a report's name and query, and holds an answer with its table and CSV.
func TestReports(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive := must.Get(txtar.ParseFile(path))(t)
			question := must.Get(url.Parse(strings.TrimSpace(string(archive.Comment))))(t)
			entry := All[slices.IndexFunc(All, func(entry define.Entry) bool { return entry.Spec().Name == question.Path })]
			for i, want := range archive.Files[1:] {
				got := written(t, entry, render.Format(want.Name), question.Query(), archive.Files[0].Data)
				if diff := cmp.Diff(string(want.Data), got); diff != "" && !*update {
					t.Errorf("%s (-want +got):\n%s", want.Name, diff)
				}
				archive.Files[i+1].Data = []byte(got)
			}
			if *update {
				must.OK(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			}
		})
	}
}

// A misspelt name in Takes or Columns panics.
func TestEveryReportHasItsParametersAndColumns(t *testing.T) {
	for _, entry := range All {
		spec := entry.Spec()
		if slices.ContainsFunc(spec.Params, func(p report.Param) bool { return p.Help == "" }) {
			t.Errorf("%s has a parameter with no help: %v", spec.Name, spec.Params)
		}
		if csv := written(t, entry, render.CSV, nil, []byte(`{"rows":[]}`)); !strings.HasSuffix(csv, ",as_of_sequence\n") {
			t.Errorf("%s has the header %q", spec.Name, csv)
		}
	}
}

func TestParametersSurviveEncoding(t *testing.T) {
	args := report.Args{
		"cluster": {"a,b", "c"}, "label": {"<default>"}, "tag": {"team=a=b", "x=y"}, "without": {"app"}, "at": {"2026-03-10T03:12:00.5Z"},
		"as-of": {"0"}, "wait": {"true"}, "type": {"node.added"}, "request": {"cpu=0.5"}, "multiplier": {"0"}, "tz": {"Asia/Kolkata"},
	}
	if diff := cmp.Diff(args, report.Encode(must.Get(report.Decode[state.HeadroomParams](args))(t))); diff != "" {
		t.Error(diff)
	}
}

func TestADefinitionWithNoTableGetsAPlainOne(t *testing.T) {
	type row struct {
		Cluster string `json:"cluster"`
		Who     string `json:"who"`
		Count   int64  `json:"count"`
	}
	plain := &define.Report[report.Question, row]{Title: "Counts", Columns: func(p *render.Page, _ report.Question, rows []row) []render.Column {
		return render.Fields(p, rows, "who count")
	}}
	got := written(t, plain, render.Table, report.Args{"node": {"n"}}, []byte(`{"sequence":3,"rows":[{"cluster":"c","who":"=\u001b","count":-1}]}`))
	if want := "Counts of cluster c (UTC), as of sequence 3\nFor node n\n\nwho    count\n=\\x1b     -1\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
