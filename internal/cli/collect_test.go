package cli

import (
	"bufio"
	"context"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runCollect names a ledger of the test's own that answers nothing useful. Every case fails before it matters.
func runCollect(ctx context.Context, output io.Writer, line string) int {
	ledger := httptest.NewServer(http.NotFoundHandler())
	defer ledger.Close()
	root, args := newRoot(), strings.Fields("collect "+line)
	if len(args) > 1 {
		args = append(args, "--server", ledger.URL)
	}
	root.SetOut(output)
	root.SetErr(output)
	return execute(ctx, root, args)
}

func TestCollectNamesWhatIsWrong(t *testing.T) {
	ui := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer ui.Close()
	authority, absent := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "absent")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ui.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	storm, kubernetes := "storm --once --cluster c --url "+ui.URL, "kubernetes --once --cluster c --kubeconfig "+absent
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{"", "name a scheduler", exitUsage},
		{"storm --url " + ui.URL, "--cluster is required", exitUsage},
		{"storm --cluster c", "--url: must be", exitUsage},
		{storm + " --interval 0s", "--interval", exitUsage},
		{storm, "unknown authority", exitFailed},
		{storm + " --ca-file " + authority, "is this a Storm UI?", exitFailed},
		{storm + " --ca-file " + os.DevNull, "no PEM certificate", exitFailed},
		{storm + " --server-ca-file " + os.DevNull, "the ledger's authorities", exitFailed},
		{kubernetes + " --ca-file " + authority, "unknown flag: --ca-file", exitUsage},
		{kubernetes, "the kubeconfig: stat " + absent, exitFailed},
		{kubernetes + " --label-key pool=gpu", `"pool=gpu" is not the key of a Kubernetes label, such as pool`, exitUsage},
	} {
		var output strings.Builder
		if status := runCollect(t.Context(), &output, c.line); status != c.status || !strings.Contains(output.String(), c.want) {
			t.Errorf("collect %s: status %d, %s; want %d, %s", c.line, status, &output, c.status, c.want)
		}
	}
}

func TestCollectServesMetricsWhileItsSchedulerFails(t *testing.T) {
	ui := httptest.NewServer(http.NotFoundHandler())
	defer ui.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	log, output := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- runCollect(ctx, output, "storm --cluster c --metrics-listen 127.0.0.1:0 --url "+ui.URL)
		_ = output.Close()
	}()
	var address string
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "poll failed"); {
		if _, found, ok := strings.Cut(lines.Text(), "url="); ok {
			address = found
		}
	}
	defer func() {
		cancel()
		_, _ = io.Copy(io.Discard, log)
		if got := <-status; got != exitDone {
			t.Errorf("status %d after an interrupt", got)
		}
	}()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	const failures = `allocledger_collector_failures_total{cluster="c",part="scheduler"} `
	if !strings.Contains(string(text), failures) || strings.Contains(string(text), failures+"0") {
		t.Errorf("no failure is counted in\n%s", text)
	}
}
