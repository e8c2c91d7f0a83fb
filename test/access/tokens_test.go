package access

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTokensFromAddToRemove(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tokens.json")
	operator := shell{t: t}.with("ALLOCLEDGER_TOKENS=" + file)
	add := func(args ...string) string {
		return strings.TrimSpace(operator.run(append([]string{"token", "add"}, args...)...).exits(0).out)
	}
	admin := add("ops", "--role", "admin")
	server := operator.serve(installation(t)...)
	writer := add("etl", "--role", "write", "--cluster", "prod")
	asAdmin, asWriter := server.with("ALLOCLEDGER_TOKEN="+admin), server.with("ALLOCLEDGER_TOKEN_FILE="+writeFile(t, writer+"\n"))

	server.run("labels").exits(1, "needs a token", "--token-file")
	server.with("ALLOCLEDGER_TOKEN="+admin+"x").run("labels").exits(1, "not known").hides(admin)
	server.with("ALLOCLEDGER_TOKEN=" + admin + "\nx").run("labels").exits(1).hides(admin)
	server.run("labels", "--token-file", admin).exits(1, "cannot be read").hides(admin)
	asWriter.run(addNode...).exits(0)
	asWriter.run("record", "node.removed", "--cluster", "other", "--node", "n1").exits(1, `only for ["prod"]`)
	asWriter.run("history", "-o", "json").exits(0, `"etl"`)
	for _, command := range [][]string{
		{"void", "--cluster", "prod", "--node", "n1", "--reason", "test", "--yes"}, {"verify"}, {"rebuild"}, {"export", file + ".export"},
	} {
		asWriter.run(command...).exits(1, "needs the role admin")
		asAdmin.run(command...).exits(0).hides(admin)
	}

	operator.run("token", "list").exits(0, "ops", "all clusters", "etl", `"prod"`).hides(admin, writer)
	operator.run("token", "list", "-o", "json").exits(0, `"rows"`, `"etl"`).hides(admin, writer, "sha256")
	operator.run("token", "remove", writer).exits(1, "no token of that name").hides(writer)
	operator.run("token", "remove", "etl").exits(0)
	asWriter.run("labels").exits(1, "not known")

	text, err := os.ReadFile(file)
	must.OK(t, err)
	if strings.Contains(string(text), admin[len(admin)-20:]) {
		t.Error("the file has a secret")
	}
	server.stop().hides(admin, writer)
}

func TestBadSettingsAreRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	s, dir := shell{t: t}, filepath.Join(t.TempDir(), "data")
	serve := func(flags ...string) outcome {
		return s.run(slices.Concat([]string{"serve", "--data-dir", dir, "--listen", "127.0.0.1:0"}, flags)...)
	}
	// An address that is reserved for documentation cannot be bound, even if the refusal should fail.
	serve("--listen", "192.0.2.1:8420").exits(1, "not a loopback address", "--tokens", "--insecure")
	serve("--listen", "8420").exits(1, "HOST:PORT")
	serve("--tokens", "").exits(2, "--tokens")
	serve("--tokens", dir+".json").exits(1, "token add")
	serve("--tokens", writeFile(t, "ops=admin")).exits(1, "not a file of tokens")
	serve("--tls-cert-file", "cert.pem").exits(2, "go together")
	serve("--tls-cert-file", writeFile(t, "x"), "--tls-key-file", writeFile(t, "x")).exits(1, "PEM")
	serve("--query-timeout", "0s").exits(2, "--query-timeout")
	serve("--kafka-tls").exits(2, "need --kafka")
	if _, err := os.Stat(dir); err == nil {
		t.Error("local mode was started")
	}
	file := filepath.Join(t.TempDir(), "tokens.json")
	s.run("token", "add", "ops", "--tokens", file).exits(2, "--role")
	s.run("token", "add", "ops", "--role", "admin").exits(2, "--tokens")
	s.run("token", "add", "ops", "--role", "admin", "--cluster", "", "--tokens", file).exits(2, "empty")
}
