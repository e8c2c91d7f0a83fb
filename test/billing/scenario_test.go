package billing

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// closedScenario returns a ledger in which both months of the scenario are closed, and the scenario's folder.
func closedScenario(t *testing.T) (*testenv.Server, string) {
	t.Parallel()
	dir, server := testenv.Data(t, "../scenarios/billing"), testenv.Serve(t)
	server.Dir = dir
	for _, command := range []string{
		"import books.jsonl terms.jsonl", "statement close --month 2026-01 --despite uncovered --reason test --yes",
		"import late.jsonl", "statement close --month 2026-02 --despite uncovered,unassigned,unpriced --reason test --yes",
	} {
		server.Run(strings.Fields(command)...).Succeeds()
	}
	return server, dir
}

// tabled spells a statement as the scenario's page does, less its padding.
func tabled(result report.Result[bills.Line]) string {
	var rows []string
	for _, l := range result.Rows {
		cells := []string{l.Month, cmp.Or(l.Team, "`<unassigned>`"), l.Kind, *cmp.Or(l.Label, new("")), l.Resource + l.Reason, string(l.Quantity), string(l.Price), string(l.Amount)}
		rows = append(rows, "|"+strings.Join(cells, "|")+"|\n")
	}
	return strings.ReplaceAll(strings.Join(rows, "")+"\nThe total is "+string(result.Total)+".", " ", "")
}

func TestTheScenarioThroughRebuildAndRestore(t *testing.T) {
	server, dir := closedScenario(t)
	page := strings.ReplaceAll(string(must.Get(os.ReadFile(filepath.Join(dir, "README.md")))(t)), " ", "")
	statements := func(server *testenv.Server) (texts []string) {
		for _, month := range []string{"2026-01", "2026-02"} {
			var result report.Result[bills.Line]
			text := server.Run("statement", "show", "--month", month, "--wait", "-o", "json").Succeeds()
			if must.OK(t, json.Unmarshal([]byte(text), &result)); !strings.Contains(page, "---:|\n"+tabled(result)) {
				t.Errorf("the page does not have this table:\n%s", tabled(result))
			}
			texts = append(texts, text, server.Run("bill", "--month", month, "-o", "csv").Succeeds())
		}
		return texts
	}
	first, export, elsewhere := statements(server), filepath.Join(t.TempDir(), "export"), testenv.Installation(t)
	server.Run("rebuild").Succeeds()
	server.Run("export", export).Succeeds()
	server.Run(append([]string{"restore", export}, elsewhere...)...).Succeeds()
	for _, other := range []*testenv.Server{server, testenv.NewShell(t).Serve(elsewhere...)} {
		if got := statements(other); !slices.Equal(first, got) {
			t.Errorf("got %s, and before %s", got, first)
		}
	}
}
