package faults

import (
	"bytes"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// process is one run of a program. It ends with its test, and with the test binary however that ends.
type process struct {
	t       *testing.T
	command *exec.Cmd
	exited  chan struct{}
	doomed  atomic.Bool // the test has broken it, so its requests may fail

	mutex  sync.Mutex
	output bytes.Buffer
}

func spawn(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = p, p
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must.OK(t, command.Start())
	go func() {
		_ = command.Wait() // ProcessState has the result.
		close(p.exited)
	}()
	t.Cleanup(func() {
		survived := !p.doomed.Load()
		if p.kill(); t.Failed() && survived {
			said := p.said()
			t.Logf("process %d said:\n%s", command.Process.Pid, said[max(0, len(said)-3000):])
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}

func (p *process) said() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// signal does nothing to a process that has ended, even if its id has gone to another.
func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) kill() {
	p.doomed.Store(true)
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) awaitCleanExit() {
	p.t.Helper()
	await(p.t, p.exited, "the process to end")
	if state := p.command.ProcessState; !state.Success() {
		p.t.Fatalf("%s, after it said:\n%s", state, p.said())
	}
}
