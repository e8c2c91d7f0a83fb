package access

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestComposePublishesOnlyAnAPIThatNeedsItsTokens(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct {
			Ports   []struct{ Target int }
			Command []string
		}
	}
	resolved := testenv.Run(t, exec.Command(testenv.Need(t, "docker-compose"), "--file=../../docker-compose.yml", "config", "--format=json"))
	must.OK(t, json.Unmarshal([]byte(resolved.Stdout), &compose))
	for name, service := range compose.Services {
		if (len(service.Ports) > 0) != (name == "ledger") {
			t.Errorf("%s publishes %v", name, service.Ports)
		}
	}

	dir := t.TempDir()
	secrets := func() (all []string) {
		script := exec.Command("sh", "../../deploy/make-secrets", dir)
		script.Env = []string{"PATH=" + filepath.Dir(testenv.Binary(t)) + ":" + os.Getenv("PATH")}
		testenv.Run(t, script).Exits(0)
		for _, name := range []string{"admin.token", "prometheus.token", "kafka.password", "postgres.password"} {
			all = append(all, string(must.Get(os.ReadFile(filepath.Join(dir, name)))(t)))
		}
		return all
	}
	if first := secrets(); !slices.Equal(first, secrets()) || first[2] == first[3] || len(first[2]) < 32 {
		t.Errorf("the secrets are weak, or changed at the second start: %q", first)
	}

	flags := testenv.Installation(t)
	for _, flag := range compose.Services["ledger"].Command {
		if strings.HasPrefix(flag, "--tokens") || strings.HasPrefix(flag, "--insecure") {
			flags = append(flags, strings.Replace(flag, "/secrets", dir, 1))
		}
	}
	server := testenv.Serve(t, flags...)
	server.Run("labels").Exits(1, "needs a token")
	server.With("ALLOCLEDGER_TOKEN_FILE=" + dir + "/admin.token").Run(addNode...).Exits(0)
	server.With("ALLOCLEDGER_TOKEN_FILE="+dir+"/prometheus.token").Run(addNode...).Exits(1, "needs the role write")
}
