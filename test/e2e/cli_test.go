package e2e

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/allocledger/allocledger/internal/testenv"
)

var updateCLI = flag.Bool("update-cli", false, "rewrite the expected output in the scripts and docs")

// served is a running `allocledger serve`.
type served struct {
	url  string
	stop func() error // may be called again
}

var servingAt = regexp.MustCompile(`The ledger is at (\S+)\. `)

func serveLedger(binary, dir string, flags ...string) (*served, error) {
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Dir, cmd.Env = dir, cliEnvironment(binary)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &log)); lines.Scan(); {
		if match := servingAt.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return &served{match[1], sync.OnceValue(func() error {
				return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
			})}, nil
		}
	}
	return nil, fmt.Errorf("serve ended: %w\n%s", cmd.Wait(), &log)
}

// cliEnvironment has the binary on its path, and none of the developer's own settings for it.
func cliEnvironment(binary string) []string {
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ALLOCLEDGER_") })
	return append(kept, "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// emptyInstallation returns serve's flags for topics and a database of the test's own.
func emptyInstallation(t *testing.T) []string {
	t.Helper()
	kafka := testenv.Kafka(t)
	return []string{"--kafka", strings.Join(kafka.Brokers, ","), "--topic-prefix", kafka.Prefix, "--postgres", testenv.Postgres(t)}
}

// TestCLI runs the scripts in testdata/cli. Besides testscript's own commands they have:
//
//	installation     point ALLOCLEDGER_KAFKA and its like at new topics and a new database
//	serve [FLAG...]  start a server, on that installation unless flags are given, and point ALLOCLEDGER_SERVER at it
//	unserve          stop it, which must succeed
//	exits N ARG...   run allocledger, which must exit with status N
//	capture NAME RE  set a variable to the first group of a match in standard output
func TestCLI(t *testing.T) {
	binary := testenv.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/cli",
		UpdateScripts: *updateCLI,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(cliEnvironment(binary), "WORK="+env.WorkDir, "TMPDIR="+env.Getenv("TMPDIR"))
			env.Values[scriptKey{}] = &script{t: t, binary: binary}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"installation": scriptCommand((*script).installation),
			"serve":        scriptCommand((*script).serve),
			"unserve":      scriptCommand((*script).unserve),
			"exits":        scriptCommand((*script).exits),
			"capture":      scriptCommand((*script).capture),
		},
	})
}

type scriptKey struct{}

// script is the state of one running script.
type script struct {
	t      *testing.T
	binary string
	flags  []string
	server *served
}

func scriptCommand(run func(*script, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		s, ok := ts.Value(scriptKey{}).(*script)
		if negated || !ok {
			ts.Fatalf("this command cannot be negated")
		}
		run(s, ts, args)
	}
}

func (s *script) installation(ts *testscript.TestScript, _ []string) {
	s.flags = emptyInstallation(s.t)
	for i, name := range []string{"KAFKA", "TOPIC_PREFIX", "POSTGRES"} {
		ts.Setenv("ALLOCLEDGER_"+name, s.flags[2*i+1])
	}
}

func (s *script) serve(ts *testscript.TestScript, flags []string) {
	if len(flags) == 0 {
		flags = s.flags
	}
	server, err := serveLedger(s.binary, ts.MkAbs("."), flags...)
	ts.Check(err)
	s.server = server
	ts.Defer(func() { _ = server.stop() })
	ts.Setenv("ALLOCLEDGER_SERVER", server.url)
}

func (s *script) unserve(ts *testscript.TestScript, _ []string) { ts.Check(s.server.stop()) }

func (s *script) exits(ts *testscript.TestScript, args []string) {
	status, err := 0, ts.Exec(s.binary, args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func (*script) capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
