// Package access tests the built command's tokens, TLS, secrets and limits.
package access

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

var addNode = []string{"record", "node.added", "--cluster", "prod", "--node", "n1", "--resources", "cpu=8"}
