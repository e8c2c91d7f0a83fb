package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// firstRelease is the commit whose ledgers every later program must open.
const firstRelease = "fee223901f3ead0600ab1de00325f6e644d52b20"

func TestMain(m *testing.M) { testenv.Main(m) }

var building sync.Mutex

// released returns a shell for the released program, which is built from git once and kept in the user's cache.
func released(t *testing.T) testenv.Shell {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	shell := testenv.NewShell(t)
	shell.Program = filepath.Join(must.Get(os.UserCacheDir())(t), "allocledger", "releases", firstRelease, "allocledger")
	if _, err := os.Stat(shell.Program); err == nil {
		return shell
	}
	source := t.TempDir()
	archive := exec.Command(testenv.Need(t, "git"), "-C", "../..", "archive", "--output", filepath.Join(source, "source.tar"), firstRelease)
	if failure := testenv.Run(t, archive); failure.Status != 0 {
		testenv.Missing(t, "this checkout lacks the released commit; a shallow one needs `git fetch --unshallow`: "+failure.Stderr)
	}
	testenv.Run(t, exec.Command(testenv.Need(t, "tar"), "-xf", filepath.Join(source, "source.tar"), "-C", source)).Succeeds()
	// Another run may be building it too, and must never find half a program.
	partial := shell.Program + "." + filepath.Base(filepath.Dir(source))
	if output, err := exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", partial, "./cmd/allocledger").CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v\n%s", err, output)
	}
	must.OK(t, os.Rename(partial, shell.Program))
	return shell
}
