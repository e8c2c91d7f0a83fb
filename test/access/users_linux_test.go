package access

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// The ledger's user needs a name, for PostgreSQL's sake. The other needs none.
const (
	nobody    = 65534
	otherUser = 54321
)

// openFolder is one that every user may enter.
func openFolder(t *testing.T) string {
	dir := must.Get(os.MkdirTemp("", "allocledger-test-"))(t)
	t.Cleanup(func() { must.OK(t, os.RemoveAll(dir)) })
	must.OK(t, os.Chmod(dir, 0o755))
	return dir
}

// shells returns a shell each for nobody, another user and root, with a copy of the command that all can run.
func shells(t *testing.T) (asNobody, asOther, asRoot testenv.Shell) {
	testenv.NeedRoot(t)
	asRoot = testenv.NewShell(t).With("HOME=/nonexistent")
	asRoot.Dir = openFolder(t)
	asRoot.Program = filepath.Join(asRoot.Dir, "allocledger")
	testenv.Run(t, exec.Command("install", "-m", "755", testenv.Binary(t), asRoot.Program)).Succeeds()
	return asRoot.As(nobody), asRoot.As(otherUser), asRoot
}

func runOther(shell testenv.Shell, program string, args ...string) testenv.Outcome {
	shell.T.Helper()
	shell.Program = testenv.Need(shell.T, program)
	return shell.Run(args...)
}

func curl(shell testenv.Shell, args ...string) testenv.Outcome {
	shell.T.Helper()
	return runOther(shell, "curl", append([]string{"--silent", "--include", "--noproxy", "*"}, args...)...)
}

func TestLocalModeIsOnlyForItsUserAndRoot(t *testing.T) {
	t.Parallel()
	owner, other, root := shells(t)
	testenv.Postgres(t) // If PostgreSQL must be downloaded, root does that.
	owner = owner.With("ALLOCLEDGER_CACHE_DIR=/var/cache/allocledger")
	dir := openFolder(t)
	must.OK(t, os.Chown(dir, nobody, nobody))
	first := owner.Serve("--data-dir", dir)
	first.Run(addNode...).Succeeds()
	first.Stop()
	runOther(root, "chmod", "-R", "go+rX", dir).Succeeds() // as in a careless copy

	url := owner.Serve("--data-dir", dir).URL
	owner, other, root = owner.Against(url), other.Against(url), root.Against(url)
	var status report.Status
	must.OK(t, json.Unmarshal([]byte(owner.Run("status", "-o", "json").Succeeds()), &status))
	readLog := []string{"-b", status.Kafka, "-C", "-t", status.Topics.Events, "-e", "-m", "2"}
	query := []string{"-XAtw", status.Postgres, "-c", "SELECT 'let' || ' in'"}

	for _, command := range [][]string{
		{"labels"}, {"status"}, addNode, {"void", "--cluster", "prod", "--node", "n1", "--reason", "test", "--yes"}, {"export", "-"}, {"verify"},
	} {
		other.Run(command...).Exits(1, "only the user who runs this server", "id 54321", "--tokens")
	}
	for path, want := range map[string]string{"/metrics": "403 Forbidden", "/v1/history": "403 Forbidden", "/healthz": "200 OK", "/readyz": "200 OK"} {
		curl(other, url+path).Exits(0, want).Hides("prod")
	}
	runOther(other, "kcat", readLog...).Exits(1).Hides("node.added")
	runOther(other.Reading("garbage"), "kcat", "-b", status.Kafka, "-P", "-t", status.Topics.Events, "-X", "message.timeout.ms=2000").Exits(1)
	runOther(other, "psql", query...).Exits(2, "password")
	runOther(other, "find", dir, "-mindepth", "1", "-readable").Hides(dir+"/kafka\n", dir+"/postgres\n", ".log\n", ".pgpass\n")

	for _, shell := range []testenv.Shell{owner, root} {
		shell.Run("status", "--wait", "-o", "json").Exits(0, `"sequence": 1,`)
		curl(shell, url+"/v1/nodes").Exits(0, "200 OK", "prod")
		runOther(shell, "kcat", append(readLog, "-m", "60")...).Exits(0, "node.added")
		runOther(shell, "psql", query...).Exits(0, "let in")
	}
	if log := string(must.Get(os.ReadFile(filepath.Join(dir, "kafka.log")))(t)); !strings.Contains(log, "user with id 54321") {
		t.Errorf("the broker's log does not say whom it refused:\n%s", log)
	}
}

func TestOtherUsersGetInWithTokensOrInsecure(t *testing.T) {
	t.Parallel()
	_, other, root := shells(t)
	file, installation := filepath.Join(t.TempDir(), "tokens.json"), testenv.Installation(t)
	secret := strings.TrimSpace(root.Run("token", "add", "etl", "--role", "write", "--tokens", file).Succeeds())
	for _, listen := range []string{"127.0.0.1:0", "[::1]:0"} {
		server := root.Serve(append(installation, "--listen", listen)...)
		root.Against(server.URL).Run("labels").Exits(0)
		other.Against(server.URL).With("ALLOCLEDGER_TOKEN="+secret).Run("labels").Exits(1, "id 54321")
		server.Stop()
	}
	url := root.Serve(append(installation, "--tokens", file, "--insecure")...).URL
	other.Against(url).With("ALLOCLEDGER_TOKEN=" + secret).Run(addNode...).Exits(0)
	other.Against(url).Run("labels").Exits(1, "needs a token")
	root.Against(url).Run("labels").Exits(1, "needs a token")

	other.Against(root.Serve(append(installation, "--insecure")...).URL).Run(addNode...).Exits(0)
}

func TestFolderThatEveryoneCanWriteToIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must.OK(t, os.Chmod(dir, fs.ModeSticky|0o777))
	testenv.NewShell(t).Run("serve", "--listen", "127.0.0.1:0", "--data-dir", dir).Exits(1, "every user may write", "chmod o-w")
}

// In a user namespace that maps only nobody, every other user of the machine looks like nobody too.
func TestNothingIsServedWhereUsersCannotBeToldApart(t *testing.T) {
	t.Parallel()
	_, _, root := shells(t)
	blind := func(args ...string) testenv.Outcome {
		return runOther(root, "unshare", append([]string{"--map-user=65534", "--map-group=65534", root.Program}, args...)...)
	}
	const cause = "cannot say which user"
	file := filepath.Join(t.TempDir(), "tokens.json")
	root.Run("token", "add", "ops", "--role", "admin", "--tokens", file).Succeeds()
	blind(append([]string{"serve", "--listen", "127.0.0.1:0"}, testenv.Installation(t)...)...).Exits(1, cause, "--tokens")
	blind("serve", "--listen", "127.0.0.1:0", "--tokens", file).Exits(1, cause, "local mode", "--insecure")
	blind("demo").Exits(1, cause, "--insecure")
	blind("demo", "--insecure").Exits(0, "CORE-HOURS")
}

func TestCollectorsMetricsAreOnlyForItsUserOrATokenForItsCluster(t *testing.T) {
	t.Parallel()
	owner, other, root := shells(t)
	absent := httptest.NewServer(http.NotFoundHandler()) // The metrics need neither a scheduler nor a ledger.
	defer absent.Close()
	collect := func(shell testenv.Shell, flags ...string) (url string) {
		running := shell.Against(absent.URL).Start(append(
			[]string{"collect", "storm", "--cluster", "prod", "--url", absent.URL, "--metrics-listen", "127.0.0.1:0"}, flags...)...)
		must.Eventually(t, func() error {
			if url = regexp.MustCompile(`http://\S+/metrics`).FindString(running.Output()); url == "" {
				return errors.New("no metrics are served: " + running.Output())
			}
			return nil
		})
		return url
	}
	const metric = "go_goroutines"
	url := collect(owner)
	curl(owner, url).Exits(0, "200 OK", metric)
	curl(root, url).Exits(0, "200 OK", metric)
	curl(other, url).Exits(0, "403 Forbidden", "--metrics-tokens").Hides(metric)
	curl(owner, "--header", "Host: other.test", url).Exits(0, "403 Forbidden").Hides(metric)

	file := filepath.Join(t.TempDir(), "tokens.json")
	tokenFor := func(cluster string) string {
		return strings.TrimSpace(root.Run("token", "add", cluster, "--role", "read", "--cluster", cluster, "--tokens", file).Succeeds())
	}
	prod, lab := tokenFor("prod"), tokenFor("lab")
	url = collect(root, "--metrics-tokens", file)
	curl(other, "--oauth2-bearer", prod, "--header", "Host: collector.test", url).Exits(0, "200 OK", metric)
	curl(other, "--oauth2-bearer", lab, url).Exits(0, "403 Forbidden").Hides(metric)
	curl(other, url).Exits(0, "401 Unauthorized").Hides(metric)

	curl(other, collect(owner, "--metrics-insecure")).Exits(0, "200 OK", metric)
}
