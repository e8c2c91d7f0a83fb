package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleWithRealFlags(t *testing.T) {
	root := newRoot()
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Runnable() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			if _, example, ok := strings.Cut(line, "allocledger "); ok {
				checkExample(t, root, strings.Fields(example))
			}
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(root)
}

func checkExample(t *testing.T, root *cobra.Command, words []string) {
	t.Helper()
	cmd, _, err := root.Find(words)
	if err != nil {
		t.Fatalf("%s: %v", words, err)
	}
	for _, word := range words {
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag && cmd.Flag(strings.Split(name, "=")[0]) == nil {
			t.Errorf("%s has no flag %s", cmd.CommandPath(), word)
		}
	}
}
