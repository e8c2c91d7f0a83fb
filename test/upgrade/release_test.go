package upgrade

import (
	"errors"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// firstRelease is the commit whose ledgers every later program must open.
func TestMain(m *testing.M) { testenv.Main(m) }

// released returns a shell for the released program.
func released(t *testing.T) testenv.Shell {
	t.Helper()
	program, err := testenv.FirstRelease()
	if errors.Is(err, testenv.ErrNoRelease) {
		testenv.Missing(t, err.Error())
	}
	must.OK(t, err)
	shell := testenv.NewShell(t)
	shell.Program = program
	return shell
}
