//go:build conformance

package conformance

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
)

var (
	seed  = flag.Uint64("seed", defaultSeed, "the seed of the generated cases")
	cases = flag.Int("cases", defaultCases, "how many cases to generate for each operation and set of resource types")
)

func TestConformance(t *testing.T) {
	classpath := buildDriver(t)
	// YARN fixes its resource types for the process, and has separate code for exactly two.
	for _, extraTypes := range [][]string{{}, {yarnGPU, yarnFPGA}} {
		t.Run(fmt.Sprintf("yarn with %d types", 2+len(extraTypes)), func(t *testing.T) {
			testYARN(t, startDriver(t, classpath, extraTypes...), append([]string{yarnMemory, yarnCPU}, extraTypes...))
		})
	}
	java := startDriver(t, classpath, yarnGPU)
	t.Run("partitions", func(t *testing.T) { testPartitions(t, java) })
	t.Run("storm", func(t *testing.T) { testStorm(t, java) })
	t.Run("differences", func(t *testing.T) { testDifferences(t, java) })
}

// buildDriver fetches the jars, compiles the driver, and returns its class path.
func buildDriver(t *testing.T) string {
	t.Helper()
	for _, tool := range []string{"java", "javac", "mvn"} {
		testenv.Need(t, tool)
	}
	dir := t.TempDir()
	classpath := filepath.Join(dir, "*") + string(os.PathListSeparator) + dir
	testenv.Run(t, exec.Command("mvn", "--batch-mode", "--quiet", "--file", "testdata/pom.xml", "dependency:copy", "-DoutputDirectory="+dir)).Succeeds()
	testenv.Run(t, exec.Command("javac", "-proc:none", "-cp", classpath, "-sourcepath", "testdata", "-d", dir, "testdata/Driver.java")).Succeeds()
	return classpath
}

// driver is a running testdata/Driver.java.
type driver struct {
	questions io.Writer
	answers   *bufio.Scanner
}

func startDriver(t *testing.T, classpath string, extraTypes ...string) *driver {
	t.Helper()
	args := append([]string{"-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", classpath, "Driver"}, extraTypes...)
	// The driver ends by itself when its input does.
	command := exec.CommandContext(context.WithoutCancel(t.Context()), "java", args...)
	var log bytes.Buffer
	command.Stderr = &log
	questions, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	answers, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = questions.Close() // Wait reports what matters.
		if err := command.Wait(); err != nil {
			t.Errorf("the driver: %v\n%s", err, &log)
		}
	})
	return &driver{questions, bufio.NewScanner(answers)}
}

func (d *driver) ask(t *testing.T, question ...string) string {
	t.Helper()
	if _, err := fmt.Fprintln(d.questions, strings.Join(question, "\t")); err != nil || !d.answers.Scan() {
		t.Fatalf("the driver stopped at %q", question)
	}
	return d.answers.Text()
}
