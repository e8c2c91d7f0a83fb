package local

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	maxLogBytes    = 10 << 20
	maxQuotedBytes = 2000
)

// A process is one life of a child.
type process struct {
	command  *exec.Cmd
	lifeline io.WriteCloser // the child's standard input
	exited   chan struct{}
	logPath  string
	logStart int64
}

// launch starts a child and waits until it serves.
func launch(ctx context.Context, spec childSpec, lock *os.File) (*process, error) {
	p := &process{exited: make(chan struct{}), logPath: spec.path(".log")}
	output, err := p.spawn(spec.Role, lock)
	if err != nil {
		return nil, err
	}
	recordHolder(lock, p.command.Process.Pid)
	ready := make(chan struct{})
	go func() {
		defer close(p.exited)
		// A failure of any of these steps shows in the child's exit.
		_ = json.NewEncoder(p.lifeline).Encode(spec)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if lines.Text() == "ready" {
				close(ready)
				break
			}
		}
		_ = p.command.Wait()
	}()
	select {
	case <-ready:
		return p, nil
	case <-p.exited:
		return nil, p.failure()
	case <-ctx.Done():
		_ = p.stop() // The cancellation is the cause worth reporting.
		return nil, ctx.Err()
	}
}

func (p *process) spawn(role role, lock *os.File) (output io.Reader, err error) {
	log, err := p.openLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	p.command = &exec.Cmd{
		Path: executable, Args: []string{os.Args[0], "local-" + string(role)},
		Env:    append(cleanEnvironment(), childVariable+"=1"),
		Stderr: log, ExtraFiles: []*os.File{lock},
		// Its own group keeps Ctrl-C from the child, so that the parent can drain first.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if p.lifeline, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	if output, err = p.command.StdoutPipe(); err != nil {
		return nil, err
	}
	return output, p.command.Start()
}

// cleanEnvironment keeps the user's secrets, locale and PG* settings from the servers.
func cleanEnvironment() []string {
	environment := []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "GOCOVERDIR"} {
		if value, set := os.LookupEnv(name); set {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

func (p *process) openLog() (*os.File, error) {
	if info, err := os.Stat(p.logPath); err == nil {
		p.logStart = info.Size()
		if p.logStart > maxLogBytes && os.Rename(p.logPath, p.logPath+".old") == nil {
			p.logStart = 0
		}
	}
	return os.OpenFile(p.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (p *process) stop() error {
	p.lifeline.Close()
	select {
	case <-p.exited:
	case <-time.After(stopPatience + 10*time.Second):
		_ = p.command.Process.Kill() // It can only fail because the child has just exited.
		<-p.exited
	}
	if !p.command.ProcessState.Success() {
		return p.failure()
	}
	return nil
}

// failure describes the child's exit, with the end of what it logged.
func (p *process) failure() error {
	return fmt.Errorf("%v; %s ends with: %s", p.command.ProcessState, p.logPath, p.lastWords())
}

func (p *process) lastWords() string {
	log, err := os.Open(p.logPath)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	end, _ := log.Seek(0, io.SeekEnd)
	words, _ := io.ReadAll(io.NewSectionReader(log, max(p.logStart, end-maxQuotedBytes), maxQuotedBytes))
	if len(words) == 0 {
		return "nothing new"
	}
	return strings.TrimSpace(string(words))
}
