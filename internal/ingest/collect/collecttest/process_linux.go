package collecttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// Run runs a program to its end and returns its standard output.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.Output()
	if failure, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it.
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, failure.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

// Daemon starts a program, and returns the function that kills it and its children. The end of the test does that too,
// and after a failure shows the end of the program's output.
func Daemon(t testing.TB, name string, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", name, err)
	}
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	t.Cleanup(func() {
		kill()
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of the output of %s:\n%s", name, output[max(0, len(output)-3000):])
		}
	})
	return kill
}
