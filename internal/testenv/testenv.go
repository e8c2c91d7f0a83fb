// Package testenv gives tests real servers, the built command, outside programs and shared data.
//
//	ledger := testenv.Serve(t)
//	ledger.Run("labels", "--at", "never").Exits(2, "--at")
//
// A package that uses servers or the command needs
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/allocledger/allocledger/internal/local"
)

// run holds what the tests of one binary share.
var run struct {
	sync.Mutex
	dir    string
	stacks []*local.Stack
}

// Main runs the package's tests, stops the servers that they started, and exits.
func Main(m *testing.M) {
	local.RunChild()
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		code = max(code, 1)
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if run.dir, err = os.MkdirTemp("", "allocledger-test-"); err != nil {
		return 1, err
	}
	code = m.Run()
	run.Lock()
	defer run.Unlock()
	for _, stack := range run.stacks {
		err = errors.Join(err, stack.Close())
	}
	return code, errors.Join(err, os.RemoveAll(run.dir))
}

func sharedPath(name string) (string, error) {
	if run.dir == "" {
		return "", errors.New("the package's TestMain must call testenv.Main")
	}
	return filepath.Join(run.dir, name), nil
}

// Missing skips a test that lacks something, or fails it when ALLOCLEDGER_TEST_STRICT=1.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("ALLOCLEDGER_TEST_STRICT") == "1" {
		t.Fatalf("%s, and ALLOCLEDGER_TEST_STRICT=1 allows no skipping", what)
	}
	t.Skipf("skipped: %s", what)
}

// Need returns the path of a program. Without it the test is Missing something.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// NeedRoot is for a test that acts as another user. Run by anyone else, it is Missing something.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "only root can act as another user")
	}
}

// Data returns a path under ALLOCLEDGER_TEST_DATA. Without that variable the test is Missing something.
func Data(t testing.TB, relative string) string {
	t.Helper()
	root := os.Getenv("ALLOCLEDGER_TEST_DATA")
	if root == "" {
		Missing(t, "ALLOCLEDGER_TEST_DATA is not set")
	}
	path := filepath.Join(root, relative)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("ALLOCLEDGER_TEST_DATA must be the absolute path of the data: %v", err)
	}
	return path
}

// Binary returns the allocledger command: ALLOCLEDGER_TEST_BINARY, or one built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatalf("build allocledger: %v", err)
	}
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ALLOCLEDGER_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path, err := sharedPath("allocledger")
	if err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-o", path, "github.com/allocledger/allocledger/cmd/allocledger")
	build.Dir, build.Env = packageDir, firstEnvironment
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// The build must not depend on which test asks first, and a test may change both of these.
var (
	packageDir, _    = os.Getwd()
	firstEnvironment = os.Environ()
)
