package imports

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Each archive in testdata begins with cases, and has their files. A case has a cluster of its own, and these lines:
//
//	: NAME              begins it
//	COMMAND             must succeed; after ! it must be refused, and after ? it may be either
//	~ TEXT              the last command's output has this text; after ^ it lacks it
//	= MONTH N [R]       the month's usage is N core-hours, or N hours of resource R
//
// FIRST and LAST stand for the case's first and latest imports, and CLUSTER for its cluster in capitals.
func TestMistakes(t *testing.T) {
	server := testenv.Serve(t)
	for _, path := range must.Get(filepath.Glob("testdata/*.txtar"))(t) {
		archive, dir := must.Get(txtar.ParseFile(path))(t), t.TempDir()
		must.OK(t, txtar.Write(archive, dir))
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { runCases(t, server.Shell, dir, string(archive.Comment)) })
	}
	t.Run("published", func(t *testing.T) {
		path := testenv.Data(t, "../inputs/mistakes/cases.txt")
		runCases(t, server.Shell, filepath.Dir(path), string(must.Get(os.ReadFile(path))(t)))
	})
	server.Run("verify").Succeeds()
}

// desk is where a user runs commands on one cluster.
type desk struct {
	testenv.Shell
	cluster string
	imports []string
	last    testenv.Outcome
}

func newDesk(t *testing.T, shell testenv.Shell, dir string) *desk {
	shell.T, shell.Dir = t, dir
	return &desk{Shell: shell, cluster: strings.ToLower(t.Name())}
}

func runCases(t *testing.T, shell testenv.Shell, dir, cases string) {
	for _, text := range strings.Split("\n"+cases, "\n: ")[1:] {
		lines := strings.Split(text, "\n")
		t.Run(lines[0], func(t *testing.T) {
			d := newDesk(t, shell, dir)
			for _, line := range lines[1:] {
				if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
					d.follow(words)
				}
			}
		})
	}
}

func (d *desk) follow(words []string) {
	switch rest := words[1:]; words[0] {
	case "?":
		d.run(rest...)
	case "!":
		if d.run(rest...); d.last.Status == 0 {
			d.T.Fatalf("%q was not refused:\n%s", rest, d.last.Stdout)
		}
	case "~":
		d.last.Exits(d.last.Status, d.fill(strings.Join(rest, " ")))
	case "^":
		d.last.Hides(d.fill(strings.Join(rest, " ")))
	case "=":
		resource := report.Resource(append(rest, "cpu")[2])
		want, _ := new(big.Rat).SetString(rest[1])
		if got := resource.Hours(d.usage("--month", rest[0])); got.Cmp(want) != 0 {
			d.T.Fatalf("after %q, %s has %s hours of %s, want %s", d.last.Args, rest[0], got.FloatString(3), resource, rest[1])
		}
	default:
		d.run(words...).Succeeds()
	}
}

func (d *desk) fill(text string) string {
	if len(d.imports) > 0 {
		text = strings.NewReplacer("FIRST", d.imports[0], "LAST", d.imports[len(d.imports)-1]).Replace(text)
	}
	return strings.ReplaceAll(text, "CLUSTER", strings.ToUpper(d.cluster))
}

func (d *desk) run(words ...string) testenv.Outcome {
	shell, args := d.Shell, report.Map(words, d.fill)
	for ; strings.Contains(args[0], "="); args = args[1:] {
		shell = shell.With(args[0])
	}
	if !slices.Contains(args, "--cluster") {
		args = append(args, "--cluster", d.cluster)
	}
	d.last = shell.Run(args...)
	var id string
	if _, err := fmt.Sscanf(d.last.Stdout, "import %s", &id); err == nil && id != "none:" {
		d.imports = append(d.imports, strings.TrimSuffix(id, ","))
	}
	return d.last
}

func (d *desk) usage(window ...string) report.Amounts {
	var result report.Result[usage.Usage]
	text := d.Run(append([]string{"usage", "--cluster", d.cluster, "--wait", "-o", "json"}, window...)...).Succeeds()
	must.OK(d.T, json.Unmarshal([]byte(text), &result))
	return report.Sum(result.Rows, func(row usage.Usage) report.Amounts { return row.Allocated })
}

func TestPublishedShapesAreReadOrRefusedByName(t *testing.T) {
	path := testenv.Data(t, "../inputs/cases.json")
	var cases []struct {
		Name    string
		Imports [][]string
		Usage   map[string]string
		Refusal string `json:"refused_naming"`
	}
	must.OK(t, json.Unmarshal(must.Get(os.ReadFile(path))(t), &cases))
	server := testenv.Serve(t)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			d := newDesk(t, server.Shell, filepath.Dir(path))
			for _, args := range c.Imports {
				if d.run(append([]string{"import"}, args...)...); c.Refusal != "" && (d.last.Status != 0 || c.Usage == nil) {
					d.last.Exits(1, c.Refusal)
					return
				}
				d.last.Succeeds()
			}
			used := d.usage()
			for resource, seconds := range c.Usage {
				if got := used.Rat(resource).RatString(); got != seconds {
					t.Errorf("%s seconds of %s, want %s", got, resource, seconds)
				}
			}
		})
	}
}
