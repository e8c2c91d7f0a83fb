package monitoring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

const deploy = "../../deploy/"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must.OK(t, err)
	return string(text)
}

// found returns the first group of each match, sorted and without repeats.
func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func promtool(t *testing.T, input string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Need(t, "promtool"), arguments...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(arguments, " "), err, output)
	}
}

func TestEveryAlertHasATestThatPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it runs promtool")
	}
	t.Parallel()
	promtool(t, "", "check", "config", "--syntax-only", deploy+"prometheus.yml")
	promtool(t, "", "test", "rules", deploy+"alerts_test.yml")
	alerts := found(`- alert: (\w+)`, read(t, deploy+"alerts.yml"))
	if fired := found(`alertname: (\w+)\s+exp_alerts:\s+- `, read(t, deploy+"alerts_test.yml")); !slices.Equal(alerts, fired) {
		t.Errorf("the alerts are %v, and the tests fire %v", alerts, fired)
	}
	if documented := found("`(Allocledger\\w+)`", read(t, "../../docs/monitoring.md")); !slices.Equal(alerts, documented) {
		t.Errorf("the alerts are %v, and the manual has %v", alerts, documented)
	}
}

func TestTheMetricsFollowTheConventionsAndTheManual(t *testing.T) {
	l := newLedger(t)
	l.sendSample()
	l.await(series{"unpublished_anomalies": 0})
	text := l.exposition()
	promtool(t, text, "check", "metrics")
	listed := regexp.MustCompile(`(?s)## Metrics\n.*?\n(- .*?)\n\n`).FindStringSubmatch(read(t, "../../docs/monitoring.md"))[1]
	given, documented := found(`# TYPE allocledger_(\w+)`, text), found("`([a-z_]+)`", listed)
	if !slices.Equal(given, documented) {
		t.Errorf("the metrics are %v, and the manual has %v", given, documented)
	}
}

type prometheus struct {
	*testing.T
	address string
}

// startPrometheus runs the configuration that is shipped, with only its target, its token and its pace changed.
func startPrometheus(l *ledger) prometheus {
	dir := l.TempDir()
	changes := strings.NewReplacer("ledger:8420", strings.TrimPrefix(l.client.Server, "http://"), "15s", "1s", "/secrets/", "")
	must.OK(l.T, os.WriteFile(filepath.Join(dir, "prometheus.token"), []byte("unused"), 0o600))
	must.OK(l.T, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(changes.Replace(read(l.T, deploy+"prometheus.yml"))), 0o600))
	must.OK(l.T, os.WriteFile(filepath.Join(dir, "alerts.yml"), []byte(read(l.T, deploy+"alerts.yml")), 0o600))
	command := exec.Command(testenv.Need(l, "prometheus"),
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	command.Dir = dir
	running := testenv.Start(l, command)
	p := prometheus{T: l.T}
	must.Eventually(l.T, func() error {
		text := running.Output()
		addresses := found(`Listening on.*(127\.0\.0\.1:[1-9]\d*)`, text)
		if len(addresses) == 0 || !strings.Contains(text, "Server is ready") {
			return fmt.Errorf("the server of Prometheus did not start:\n%s", text)
		}
		p.address = "http://" + addresses[0]
		return nil
	})
	return p
}

type sample struct {
	Metric map[string]string
	Value  [2]json.Number
}

// query leaves out the samples that are not numbers, which a panel cannot draw.
func (p prometheus) query(expression string) []sample {
	p.Helper()
	status, body := fetch(p.T, p.address+"/api/v1/query?query="+url.QueryEscape("("+expression+") > -Inf"))
	if status != http.StatusOK {
		p.Fatalf("%s: %s", expression, body)
	}
	var answer struct{ Data struct{ Result []sample } }
	must.OK(p.T, json.Unmarshal([]byte(body), &answer))
	return answer.Data.Result
}

type target struct{ Expr, LegendFormat string }

// dashboardTargets returns the panels' queries, and for each variable the series that it takes its values from.
func dashboardTargets(t *testing.T) (targets []target) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []target }
	}
	text := []byte(read(t, deploy+"grafana-dashboard.json"))
	must.OK(t, json.Unmarshal(text, &dashboard))
	for _, panel := range dashboard.Panels {
		targets = append(targets, panel.Targets...)
	}
	if all := bytes.Count(text, []byte(`"expr"`)); all == 0 || all != len(targets) {
		t.Fatalf("found %d of the dashboard's %d queries", len(targets), all)
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query)
			targets = append(targets, target{parts[1], "{{" + parts[2] + "}}"})
		}
	}
	return targets
}

func TestTheDashboardAndTheAlertsWorkInPrometheus(t *testing.T) {
	l := newLedger(t)
	p := startPrometheus(l)
	l.sendSample()
	variables := strings.NewReplacer("$job", "allocledger", "$cluster", "demo", "$label", ".*", "$resource", "cpu", "$__rate_interval", "1m")

	targets := dashboardTargets(t)
	for _, name := range found(`(allocledger_\w+)`, read(t, deploy+"alerts.yml")) {
		targets = append(targets, target{Expr: name})
	}
	targets = append(targets, target{Expr: `ALERTS{alertname="AllocledgerClamping", alertstate="firing", resource="gpu"}`})
	for _, target := range targets {
		var samples []sample
		must.Eventually(t, func() error {
			if samples = p.query(variables.Replace(target.Expr)); len(samples) > 0 {
				return nil
			}
			l.send(clamp("gpu")...) // Rates need something to happen between scrapes.
			return fmt.Errorf("%s has no result", target.Expr)
		})
		for _, label := range found(`{{(\w+)}}`, target.LegendFormat) {
			if samples[0].Metric[label] == "" {
				t.Errorf("%s has no label %s for its legend", target.Expr, label)
			}
		}
	}
	if got := p.query(`sum(allocledger_label_allocated{cluster="demo", resource="gpu"})`); len(got) != 1 || got[0].Value[1] != "14" {
		t.Errorf("Prometheus has %v GPUs allocated, and the sample ends with 14", got)
	}
}
