package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Process is one run of a program.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	dir    string // has the output, in files, since a pipe would stay open for as long as any child lives
	exited chan struct{}
	killed atomic.Bool
	waited atomic.Bool
	peak   atomic.Int64 // MiB, if the memory is watched
}

// Start starts a program and keeps its output. The end of the test kills it, and after a failure shows the end of that output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, dir: t.TempDir(), exited: make(chan struct{})}
	stdout := must.Get(os.Create(filepath.Join(p.dir, "stdout")))(t)
	defer stdout.Close()
	stderr := must.Get(os.Create(filepath.Join(p.dir, "stderr")))(t)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	confine(cmd)
	must.OK(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState has the result.
		close(p.exited)
	}()
	t.Cleanup(func() {
		forgotten := !p.killed.Load() && !p.waited.Load()
		if p.Kill(); forgotten && t.Failed() {
			t.Logf("the end of the output of %.200s:\n%s", cmd, tail(p.Output()))
		}
	})
	return p
}

// Run runs a program to its end.
func Run(t testing.TB, cmd *exec.Cmd) Outcome {
	t.Helper()
	return Start(t, cmd).Wait()
}

// Args returns the program and its arguments.
func (p *Process) Args() []string { return p.cmd.Args }

// Output returns what the program has written so far: standard output, then standard error.
func (p *Process) Output() string { return p.read("stdout") + p.read("stderr") }

func (p *Process) read(name string) string {
	return string(must.Get(os.ReadFile(filepath.Join(p.dir, name)))(p.t))
}

func tail(text string) string { return text[max(0, len(text)-3000):] }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal does nothing to a program that has ended, even if its id has gone to another.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the program at once. On Linux the children that have stayed in its process group end too.
func (p *Process) Kill() {
	if p.killed.Store(true); !p.Exited() {
		killGroup(p.cmd.Process)
	}
	<-p.exited
}

// Wait returns once the program has ended.
func (p *Process) Wait() Outcome {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(must.Patience):
		p.t.Fatalf("%.200s has not ended after %s", p.cmd, must.Patience)
	}
	p.waited.Store(true)
	return Outcome{
		T: p.t, Args: p.cmd.Args[1:], Status: p.cmd.ProcessState.ExitCode(),
		Stdout: p.read("stdout"), Stderr: p.read("stderr"), PeakMiB: int(p.peak.Load()),
	}
}

// Outcome is how a program ended.
type Outcome struct {
	T              testing.TB
	Args           []string
	Status         int // -1 after a signal
	Stdout, Stderr string
	PeakMiB        int // known only under Shell.WithinMiB
}

// Succeeds returns the standard output. Any status but 0 ends the test.
func (o Outcome) Succeeds() string {
	o.T.Helper()
	if o.Status != 0 {
		o.T.Fatalf("%q exited with %d:\n%s%s", o.Args, o.Status, tail(o.Stdout), tail(o.Stderr))
	}
	return o.Stdout
}

// Exits demands a status, and each of the texts on standard output or standard error.
func (o Outcome) Exits(status int, texts ...string) Outcome {
	o.T.Helper()
	if o.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !o.shows(text) }) {
		o.T.Errorf("%q: want status %d and %q, got %d:\n%s%s", o.Args, status, texts, o.Status, tail(o.Stdout), tail(o.Stderr))
	}
	return o
}

// Hides demands that none of the texts is in the output.
func (o Outcome) Hides(texts ...string) Outcome {
	o.T.Helper()
	for _, text := range texts {
		if o.shows(text) {
			o.T.Errorf("%q shows %q:\n%s%s", o.Args, text, o.Stdout, o.Stderr)
		}
	}
	return o
}

func (o Outcome) shows(text string) bool { return strings.Contains(o.Stdout+o.Stderr, text) }
