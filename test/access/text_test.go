package access

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var awkwardNames = []string{
	`it's'); DROP TABLE records; --`, `$1 $$ %s %_ \`, `{a,"b"} NULL`, `=1+1`, `@SUM(A1)`, `-2+3`, `<script>alert(1)</script>`,
	"a\"} 1\nforged_metric{x=\"", "\x1b[2J\x1b]0;title\a\r\u009b", "\u202eright-to-left\u200b", "名前 🙂",
}

// namedEverywhere uses one name for the cluster and for all that is in it.
func namedEverywhere(t *testing.T, name string) (lines string) {
	t.Helper()
	quoted, err := json.Marshal(name)
	must.OK(t, err)
	for i, step := range [][2]string{
		{"node.added", `{"node":#,"label":#,"resources":{"cpu":8}}`},
		{"queue.configured", `{"queue":#,"label":#,"share":0.5}`},
		{"container.allocated", `{"container":#,"name":#,"node":#,"app":#,"user":#,"queue":#,"tags":{"team":#,#:#},"reason":#,"resources":{"cpu":9}}`},
	} {
		lines += strings.ReplaceAll(fmt.Sprintf(`{"specversion":"1.0","id":"%d","source":#,"subject":#,"import":#,"type":%q,`+
			`"time":"2025-03-01T10:00:00Z","data":%s}`+"\n", i, step[0], step[1]), "#", string(quoted))
	}
	return lines
}

func TestAwkwardNamesStayText(t *testing.T) {
	t.Parallel()
	tokens := "--tokens=" + t.TempDir() + "/tokens.json"
	add := []string{"token", "add", "ops", "--role=admin", tokens}
	secret := strings.TrimSpace(testenv.NewShell(t).Run(add...).Exits(0).Stdout)
	s := testenv.Serve(t, tokens)
	admin := s.With("ALLOCLEDGER_TOKEN=" + secret)
	const window = "--month=2025-03"

	for i, name := range awkwardNames {
		added := isPlain(testenv.NewShell(t).Run("token", "add", fmt.Sprint("t", i), "--role=write", "--cluster="+name, tokens).Exits(0))
		own := s.With("ALLOCLEDGER_TOKEN=" + strings.TrimSpace(added.Stdout))
		isPlain(own.Run("import", writeFile(t, namedEverywhere(t, name))).Exits(0))
		answer := own.Run("usage", window, "-o", "json", "--by=cluster,user,queue,app,node,label,tag.team",
			"--user="+name, "--queue="+name, "--app="+name, "--node="+name, "--label="+name, "--container="+name, "--tag=team="+name).Exits(0)
		var result report.Result[usage.Usage]
		must.OK(t, json.Unmarshal([]byte(answer.Stdout), &result))
		if len(result.Rows) != 1 || len(result.Rows[0].Group) != 7 {
			t.Fatalf("%q selects %s", name, answer.Stdout)
		}
		for key, value := range result.Rows[0].Group {
			if value != name {
				t.Errorf("the %s %q came back as %q", key, name, value)
			}
		}
		isPlain(own.Run("app", "--", name).Exits(0))
		isPlain(own.Run("app", "--", name+"?").Exits(1))
		isPlain(admin.Run("void", "--cluster="+name, "--app="+name, "--name="+name, "--source="+name, "--reason="+name).Exits(0))
		if !strings.Contains(name, ",") {
			isPlain(own.Run("usage", window, "--by=tag."+name).Exits(0))
		}
	}

	isPlain(admin.Run("status").Exits(0))
	isPlain(admin.Run("token", "list", tokens).Exits(0))
	for _, command := range [][]string{
		{"labels"}, {"nodes"}, {"containers"}, {"containers", window}, {"queues"}, {"headroom"}, {"history"}, {"anomalies"}, {"imports"},
		{"diff", window}, {"usage", window, "--by=cluster,user,queue,app,node,label,tag.team"},
	} {
		isPlain(admin.Run(command...).Exits(0))
		isPlain(admin.Run(append(command, "-o", "json")...).Exits(0))
		isInertCSV(admin.Run(append(command, "-o", "csv")...).Exits(0))
	}
	admin.Run("verify").Exits(0)
	checkMetricLabels(t, s.URL, secret)
}

// isPlain checks that nothing in the output can steer a terminal.
func isPlain(o testenv.Outcome) testenv.Outcome {
	o.T.Helper()
	for _, r := range o.Stdout + o.Stderr {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			o.T.Errorf("%q wrote %U", o.Args, r)
			break
		}
	}
	return o
}

func isInertCSV(o testenv.Outcome) {
	o.T.Helper()
	rows, err := csv.NewReader(strings.NewReader(o.Stdout)).ReadAll()
	must.OK(o.T, err)
	cells := slices.Concat(rows...)
	for _, cell := range cells {
		if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
			o.T.Errorf("%q has the formula %q", o.Args, cell)
		}
	}
	if !slices.Contains(cells, "'=1+1") || !slices.Contains(cells, awkwardNames[0]) {
		o.T.Errorf("%q lacks names:\n%s", o.Args, o.Stdout)
	}
}

func checkMetricLabels(t *testing.T, server, secret string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, server+"/metrics", nil)
	must.OK(t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	must.OK(t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	must.OK(t, err)
	values := map[string]bool{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				values[label.GetValue()] = true
			}
		}
	}
	for _, name := range awkwardNames {
		if !values[name] || families["forged_metric"] != nil {
			t.Errorf("%q is not a label's value in the metrics", name)
		}
	}
}
