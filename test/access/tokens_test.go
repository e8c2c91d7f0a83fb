package access

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTokensFromAddToRemove(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tokens.json")
	operator := testenv.NewShell(t).With("ALLOCLEDGER_TOKENS=" + file)
	add := func(args ...string) string {
		return strings.TrimSpace(operator.Run(append([]string{"token", "add"}, args...)...).Exits(0).Stdout)
	}
	admin := add("ops", "--role", "admin")
	server := operator.Serve(testenv.Installation(t)...)
	writer := add("etl", "--role", "write", "--cluster", "prod")
	asAdmin, asWriter := server.With("ALLOCLEDGER_TOKEN="+admin), server.With("ALLOCLEDGER_TOKEN_FILE="+writeFile(t, writer+"\n"))

	server.Run("labels").Exits(1, "needs a token", "--token-file")
	server.With("ALLOCLEDGER_TOKEN="+admin+"x").Run("labels").Exits(1, "not known").Hides(admin)
	server.With("ALLOCLEDGER_TOKEN=" + admin + "\nx").Run("labels").Exits(1).Hides(admin)
	server.Run("labels", "--token-file", admin).Exits(1, "cannot be read").Hides(admin)
	asWriter.Run(addNode...).Exits(0)
	asWriter.Run("record", "node.removed", "--cluster", "other", "--node", "n1").Exits(1, `only for ["prod"]`)
	asWriter.Run("history", "-o", "json").Exits(0, `"etl"`)
	for _, command := range [][]string{
		{"void", "--cluster", "prod", "--node", "n1", "--reason", "test", "--yes"}, {"verify"}, {"rebuild"}, {"export", file + ".export"},
	} {
		asWriter.Run(command...).Exits(1, "needs the role admin")
		asAdmin.Run(command...).Exits(0).Hides(admin)
	}

	operator.Run("token", "list").Exits(0, "ops", "all clusters", "etl", `"prod"`).Hides(admin, writer)
	operator.Run("token", "list", "-o", "json").Exits(0, `"rows"`, `"etl"`).Hides(admin, writer, "sha256")
	operator.Run("token", "remove", writer).Exits(1, "no token of that name").Hides(writer)
	operator.Run("token", "remove", "etl").Exits(0)
	asWriter.Run("labels").Exits(1, "not known")

	text, err := os.ReadFile(file)
	must.OK(t, err)
	if strings.Contains(string(text), admin[len(admin)-20:]) {
		t.Error("the file has a secret")
	}
	server.Stop().Hides(admin, writer)
}

func TestAWritersImportThatWouldCorrectTheBooksWritesNothing(t *testing.T) {
	t.Parallel()
	operator := testenv.NewShell(t).With("ALLOCLEDGER_TOKENS=" + filepath.Join(t.TempDir(), "tokens.json"))
	add := func(role string) string {
		return "ALLOCLEDGER_TOKEN=" + strings.TrimSpace(operator.Run("token", "add", role, "--role", role).Exits(0).Stdout)
	}
	admin, writer := add("admin"), add("write")
	server := operator.Serve(testenv.Installation(t)...)
	asAdmin, asWriter := server.With(admin), server.With(writer)
	endingAt := func(hour string) string {
		return writeFile(t, "container,start,end,cpu\nc1,2026-03-01T00:00:00Z,2026-03-01T"+hour+":00:00Z,1\n")
	}
	usage := []string{"usage", "--month", "2026-03", "-o", "csv"}

	asWriter.Run("import", endingAt("01")).Exits(0)
	before := asAdmin.Run("history", "-o", "csv").Succeeds()
	asWriter.Run("import", endingAt("02")).Exits(1, "needs the role admin", "nothing was imported")
	if after := asAdmin.Run("history", "-o", "csv").Succeeds(); after != before {
		t.Errorf("the log was\n%s\nand is now\n%s", before, after)
	}
	asAdmin.Run(usage...).Exits(0, ",3600")
	asAdmin.Run("import", endingAt("02")).Exits(0)
	asAdmin.Run(usage...).Exits(0, ",7200")
}

func TestBadSettingsAreRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	s, dir := testenv.NewShell(t), filepath.Join(t.TempDir(), "data")
	serve := func(flags ...string) testenv.Outcome {
		return s.Run(slices.Concat([]string{"serve", "--data-dir", dir, "--listen", "127.0.0.1:0"}, flags)...)
	}
	// An address that is reserved for documentation cannot be bound, even if the refusal should fail.
	serve("--listen", "192.0.2.1:8420").Exits(1, "not a loopback address", "--tokens", "--insecure")
	serve("--listen", "8420").Exits(1, "HOST:PORT")
	serve("--tokens", "").Exits(2, "--tokens")
	serve("--tokens", dir+".json").Exits(1, "token add")
	serve("--tokens", writeFile(t, "ops=admin")).Exits(1, "not a file of tokens")
	serve("--tls-cert-file", "cert.pem").Exits(2, "go together")
	serve("--tls-cert-file", writeFile(t, "x"), "--tls-key-file", writeFile(t, "x")).Exits(1, "PEM")
	serve("--query-timeout", "0s").Exits(2, "--query-timeout")
	serve("--kafka-tls").Exits(2, "need --kafka")
	if _, err := os.Stat(dir); err == nil {
		t.Error("local mode was started")
	}
	file := filepath.Join(t.TempDir(), "tokens.json")
	s.Run("token", "add", "ops", "--tokens", file).Exits(2, "--role")
	s.Run("token", "add", "ops", "--role", "admin").Exits(2, "--tokens")
	s.Run("token", "add", "ops", "--role", "admin", "--cluster", "", "--tokens", file).Exits(2, "empty")
}

func TestRankByNamesNoOtherClustersResources(t *testing.T) {
	t.Parallel()
	operator := testenv.NewShell(t).With("ALLOCLEDGER_TOKENS=" + filepath.Join(t.TempDir(), "tokens.json"))
	add := func(args ...string) string {
		return "ALLOCLEDGER_TOKEN=" + strings.TrimSpace(operator.Run(append([]string{"token", "add"}, args...)...).Exits(0).Stdout)
	}
	admin, confined := add("ops", "--role", "admin"), add("etl", "--role", "read", "--cluster", "prod")
	server := operator.Serve(testenv.Installation(t)...)
	server.With(admin).Run(addNode...).Exits(0)
	server.With(admin).Run("record", "node.added", "--cluster", "other", "--node", "n", "--resources", "secret-chip=1").Exits(0)
	rank := func(token, resource string) testenv.Outcome {
		return server.With(token).Run("usage", "--by", "user", "--top", "1", "--rank-by", resource)
	}
	rank(admin, "secret-chip").Exits(0)
	rank(admin, "secret-chop").Exits(2, "secret-chip")
	rank(confined, "secret-chip").Exits(2)
	rank(confined, "secret-chop").Exits(2).Hides("secret-chip")
}
