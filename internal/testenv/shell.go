package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Shell runs the allocledger command. Its methods return changed copies.
type Shell struct {
	T         testing.TB
	Dir       string // the working folder, if not the package's
	Program   string // the command, if not Binary
	variables []string
	input     string
	boundMiB  int
	user      *syscall.Credential
}

// NewShell has none of the developer's own settings for the ledger or for Postgres, and a data folder of its own.
func NewShell(t testing.TB) Shell {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ALLOCLEDGER_") || strings.HasPrefix(variable, "PG")
	})
	return Shell{T: t, variables: append(inherited, "XDG_DATA_HOME="+t.TempDir())}
}

// With adds variables, each as NAME=value.
func (s Shell) With(variables ...string) Shell {
	s.variables = slices.Concat(s.variables, variables)
	return s
}

// Against points the commands at a server.
func (s Shell) Against(url string) Shell { return s.With("ALLOCLEDGER_SERVER=" + url) }

// Reading gives the commands a standard input.
func (s Shell) Reading(input string) Shell {
	s.input = input
	return s
}

// As runs the commands as another user, who must be able to reach Program and Dir.
func (s Shell) As(uid uint32) Shell {
	s.T.Helper()
	NeedRoot(s.T)
	s.user = &syscall.Credential{Uid: uid, Gid: uid}
	return s
}

// WithinMiB fails the test if a command's resident memory passes the bound. Off Linux it skips the test.
func (s Shell) WithinMiB(bound int) Shell {
	s.T.Helper()
	if runtime.GOOS != "linux" {
		s.T.Skip("skipped: only Linux tells the peak memory of a running process")
	}
	s.boundMiB = bound
	return s
}

func (s Shell) program() string {
	if s.Program != "" {
		return s.Program
	}
	return Binary(s.T)
}

// Environment returns the variables for a script, with the command on its PATH.
func (s Shell) Environment() []string {
	return s.With("PATH=" + filepath.Dir(s.program()) + string(os.PathListSeparator) + os.Getenv("PATH")).variables
}

// Start starts the command.
func (s Shell) Start(args ...string) *Process {
	s.T.Helper()
	cmd := exec.Command(s.program(), args...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.Dir, s.variables, strings.NewReader(s.input)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	p := Start(s.T, cmd)
	if s.boundMiB > 0 {
		p.boundMemory(s.boundMiB)
	}
	return p
}

// Run runs the command to its end.
func (s Shell) Run(args ...string) Outcome {
	s.T.Helper()
	return s.Start(args...).Wait()
}

// Installation returns the flags that name new topics and a new database.
func Installation(t testing.TB) []string {
	t.Helper()
	kafka := Kafka(t)
	return []string{"--kafka", strings.Join(kafka.Brokers, ","), "--topic-prefix", kafka.Prefix, "--postgres", Postgres(t)}
}

// Server is a running `allocledger serve`, and a new Shell that calls it.
type Server struct {
	Shell
	URL     string
	Process *Process
}

// Serve starts a server on a new Installation.
func Serve(t testing.TB, flags ...string) *Server {
	t.Helper()
	return NewShell(t).Serve(append(Installation(t), flags...)...)
}

var announcement = regexp.MustCompile(`The ledger is at (https?://\S+:\d+)\D`)

// Serve starts a server with just these flags, on a free port, and returns once it answers.
// Unless the test kills it, the end of the test stops it, and demands a clean exit.
func (s Shell) Serve(flags ...string) *Server {
	s.T.Helper()
	server := &Server{Process: s.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)}
	must.Eventually(s.T, func() error {
		if server.Process.Exited() {
			s.T.Fatalf("the server did not start:\n%s", tail(server.Process.Wait().Stderr))
		}
		found := announcement.FindStringSubmatch(server.Process.Output())
		if found == nil {
			return errors.New("the server has not given its address")
		}
		server.URL = found[1]
		return nil
	})
	s.T.Cleanup(func() {
		if server.Process.killed.Load() {
			return
		}
		if stopped := server.Stop().Exits(0); stopped.Status == 0 && s.T.Failed() {
			s.T.Logf("the end of the server's output:\n%s", tail(stopped.Stderr))
		} else if s.boundMiB > 0 {
			s.T.Logf("the server's peak memory was %d MiB", stopped.PeakMiB)
		}
	})
	server.Shell = NewShell(s.T).Against(server.URL)
	server.Dir, server.Program = s.Dir, s.Program
	return server
}

// Stop asks the server to end, and waits for that. It may be called again.
func (s *Server) Stop() Outcome {
	s.T.Helper()
	s.Process.Signal(syscall.SIGTERM)
	return s.Process.Wait()
}
