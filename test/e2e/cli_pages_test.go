package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/cli/demo"
	"github.com/allocledger/allocledger/internal/testenv"
)

func TestChargebackRecipe(t *testing.T) {
	followPage(t, "../../docs/chargeback.md", testenv.Serve(t).URL, "../..")
}

func TestPagesAboutTheSample(t *testing.T) {
	for _, pages := range [][]string{{"reports", "audit"}, {"planning"}} {
		url := testenv.Serve(t).URL
		if err := demo.Send(t.Context(), &client.Client{Server: url}, demo.Sample("demo")); err != nil {
			t.Fatal(err)
		}
		for _, page := range pages {
			followPage(t, "../../docs/"+page+".md", url, t.TempDir())
		}
	}
}

func TestReadme(t *testing.T) { followPage(t, "../../README.md", testenv.Serve(t).URL, "../..") }

// A page's step is a block of shell commands, and perhaps a block with their output.
var pageStep = regexp.MustCompile("```sh\n([^`]*)```\n(?:\n```text\n((?:[^`\n].*\n|\n)*)```)?")

// followPage runs a page's steps in one shell. All must succeed, and print what the page shows.
func followPage(t *testing.T, path, url, dir string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := string(text)
	steps := pageStep.FindAllStringSubmatchIndex(page, -1)
	if len(steps) == 0 || len(steps) != strings.Count(page, "```sh") {
		t.Fatalf("%s: could read only %d of its steps", path, len(steps))
	}
	var commands strings.Builder
	for _, step := range steps {
		commands.WriteString(page[step[2]:step[3]] + "printf '\\0'\n")
	}
	bash := exec.Command(testenv.Need(t, "bash"), "-euxo", "pipefail", "-c", commands.String())
	bash.Dir, bash.Env = dir, testenv.NewShell(t).Against(url).Environment()
	outputs := strings.Split(testenv.Run(t, bash).Succeeds(), "\x00")
	actual := page
	for i, step := range slices.Backward(steps) {
		if step[4] >= 0 {
			actual = actual[:step[4]] + outputs[i] + actual[step[5]:]
		}
	}
	if *updateCLI {
		if err := os.WriteFile(path, []byte(actual), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(page, actual); diff != "" {
		t.Errorf("%s (-shown +printed):\n%s", path, diff)
	}
}
