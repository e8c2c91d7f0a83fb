package collecttest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/resources"
)

var (
	describedNode = regexp.MustCompile(`(?ms)^Name: +(\S+).*?pool=(\S+).*?^Allocatable:\n(.*?)^\S.*?^Allocated resources:.*?----\n(.*?)^Events:`)
	describedRow  = regexp.MustCompile(`(?m)^ +([^\s:]+):? +(\S+)`)
)

// CompareNodes sets the ledger's nodes against the output of kubectl describe nodes, where the label "pool" names the pool.
func CompareNodes(ledger *Ledger, description string) error {
	var want, got []string
	for _, node := range describedNode.FindAllStringSubmatch(description, -1) {
		line := node[1] + " in " + node[2]
		for _, table := range node[3:] {
			texts := map[string]string{}
			for _, row := range describedRow.FindAllStringSubmatch(table, -1) {
				texts[row[1]] = row[2]
			}
			delete(texts, "pods")
			size, err := resources.FromMap(texts)
			if err != nil {
				return err
			}
			line += "; " + Text(report.AmountsOf(size))
		}
		want = append(want, line)
	}
	for _, node := range Rows[state.Node](ledger, state.Nodes.Spec(), "") {
		got = append(got, fmt.Sprintf("%s in %s; %s; %s", node.Node, node.Label, Text(node.Capacity), Text(node.Allocated)))
	}
	if slices.Sort(got); len(want) == 0 || !slices.Equal(got, want) {
		return fmt.Errorf("the ledger has\n%s\nand kubectl\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return nil
}
