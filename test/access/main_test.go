// Package access tests the built command's tokens, TLS, secrets and limits.
package access

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// processLimit ends any process that a test has lost hold of.
const processLimit = 5 * time.Minute

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// shell runs the command with these variables, and none of the caller's.
type shell struct {
	t         *testing.T
	variables []string
	dataKiB   int // a cap on the process's memory, if not zero
}

func (s shell) with(variables ...string) shell {
	s.variables = slices.Concat(s.variables, variables)
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	args = append([]string{testenv.Binary(s.t)}, args...)
	if s.dataKiB > 0 {
		args = append([]string{"/bin/sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, s.dataKiB), "sh"}, args...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), processLimit)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{"HOME=" + s.t.TempDir()}, s.variables...)
	return cmd
}

type outcome struct {
	t           *testing.T
	args        []string
	status      int
	out, errors string
}

func (s shell) run(args ...string) outcome {
	s.t.Helper()
	var out, errors bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errors
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{s.t, args, cmd.ProcessState.ExitCode(), out.String(), errors.String()}
}

func (o outcome) exits(status int, words ...string) outcome {
	o.t.Helper()
	if o.status != status || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(o.out+o.errors, word) }) {
		o.t.Errorf("%q: want status %d and %q, got %d:\n%s%s", o.args, status, words, o.status, o.out, o.errors)
	}
	return o
}

func (o outcome) hides(secrets ...string) outcome {
	o.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(o.out+o.errors, secret) {
			o.t.Errorf("%q shows the secret %q:\n%s%s", o.args, secret, o.out, o.errors)
		}
	}
	return o
}

// installation returns the flags of an empty ledger.
func installation(t *testing.T) []string {
	t.Helper()
	kafka := testenv.Kafka(t)
	return []string{"--kafka", strings.Join(kafka.Brokers, ","), "--topic-prefix", kafka.Prefix, "--postgres", testenv.Postgres(t)}
}

// served is a running server. Its shell calls it.
type served struct {
	shell
	url     string
	process *exec.Cmd
	stop    func() outcome
}

var announcement = regexp.MustCompile(`is at (https?://[0-9.:]+\d)`)

func (s shell) serve(flags ...string) *served {
	s.t.Helper()
	cmd := s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	pipe, err := cmd.StderrPipe()
	must.OK(s.t, err)
	must.OK(s.t, cmd.Start())
	var log strings.Builder
	var logging sync.WaitGroup
	server := &served{process: cmd, stop: sync.OnceValue(func() outcome {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		logging.Wait()
		_ = cmd.Wait() // The outcome has the status.
		return outcome{s.t, []string{"serve"}, cmd.ProcessState.ExitCode(), "", log.String()}
	})}
	s.t.Cleanup(func() { server.stop().exits(0) })
	for lines := bufio.NewReader(pipe); ; {
		line, err := lines.ReadString('\n')
		if log.WriteString(line); err != nil {
			s.t.Fatalf("the server did not start:\n%s", &log)
		}
		if match := announcement.FindStringSubmatch(line); match != nil {
			logging.Go(func() { _, _ = io.Copy(&log, lines) })
			server.url, server.shell = match[1], shell{t: s.t, variables: []string{"ALLOCLEDGER_SERVER=" + match[1]}}
			return server
		}
	}
}

var addNode = []string{"record", "node.added", "--cluster", "prod", "--node", "n1", "--resources", "cpu=8"}
