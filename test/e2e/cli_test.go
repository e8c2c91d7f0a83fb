package e2e

import (
	"errors"
	"flag"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/allocledger/allocledger/internal/testenv"
)

var updateCLI = flag.Bool("update-cli", false, "rewrite the expected output in the scripts and docs")

// TestCLI runs the scripts in testdata/cli. Besides testscript's own commands they have:
//
//	installation     point ALLOCLEDGER_KAFKA and its like at new topics and a new database
//	serve [FLAG...]  start a server, on that installation unless flags are given, and point ALLOCLEDGER_SERVER at it
//	unserve          stop it, which must succeed
//	exits N ARG...   run allocledger, which must exit with status N
//	capture NAME RE  set a variable to the first group of a match in standard output
func TestCLI(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/cli",
		UpdateScripts: *updateCLI,
		Setup: func(env *testscript.Env) error {
			shell := testenv.NewShell(env.T().(testing.TB))
			shell.Dir = env.WorkDir
			env.Vars = shell.With("WORK="+env.WorkDir, "TMPDIR="+env.Getenv("TMPDIR")).Environment()
			env.Values[scriptKey{}] = &script{shell: shell}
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
	shell  testenv.Shell
	flags  []string
	server *testenv.Server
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
	s.flags = testenv.Installation(s.shell.T)
	for i, name := range []string{"KAFKA", "TOPIC_PREFIX", "POSTGRES"} {
		ts.Setenv("ALLOCLEDGER_"+name, s.flags[2*i+1])
	}
}

func (s *script) serve(ts *testscript.TestScript, flags []string) {
	if len(flags) == 0 {
		flags = s.flags
	}
	s.server = s.shell.Serve(flags...)
	ts.Defer(func() { s.server.Stop() }) // before the script's folder goes
	ts.Setenv("ALLOCLEDGER_SERVER", s.server.URL)
}

func (s *script) unserve(*testscript.TestScript, []string) { s.server.Stop().Succeeds() }

func (s *script) exits(ts *testscript.TestScript, args []string) {
	status, err := 0, ts.Exec(testenv.Binary(s.shell.T), args[1:]...)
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
