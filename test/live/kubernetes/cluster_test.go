//go:build long && linux

package kubernetes_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// cluster is etcd, kube-apiserver and kube-scheduler on loopback. The test plays the kubelets.
type cluster struct {
	t          *testing.T
	dir, port  string
	admin      string // a kubeconfig
	killServer func()
	server     []string
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), port: freePort(t)}
	clients, peers := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	testenv.Start(t, c.command("etcd", "--data-dir=etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must.OK(c.t, err)
	keyFile := c.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token := rand.Text()
	c.admin = c.kubeconfig("admin", token)
	c.server = []string{
		"--etcd-servers=" + clients, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + c.port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.1.0.0/24", "--cert-dir=certificates",
		"--authorization-mode=RBAC", "--token-auth-file=" + c.write("tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
		"--watch-cache=false", // It needs a newer etcd than conda-forge has.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", // Both rely on controllers that do not run here.
	}
	c.startServer()
	testenv.Start(t, c.command("kube-scheduler", "--kubeconfig="+c.admin, "--secure-port=0", "--leader-elect=false"))
	return c
}

func (c *cluster) startServer() {
	c.killServer = testenv.Start(c.t, c.command("kube-apiserver", c.server...)).Kill
	must.Eventually(c.t, func() error { return c.kubectlCommand("get", "--raw=/readyz").Run() })
}

// command runs a program that can find no other cluster or proxy through its environment.
func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Need(c.t, program), args...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir}
	return cmd
}

func (c *cluster) kubectlCommand(args ...string) *exec.Cmd {
	return c.command("kubectl", append([]string{"--kubeconfig=" + c.admin}, args...)...)
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	return testenv.Run(c.t, c.kubectlCommand(args...)).Succeeds()
}

func (c *cluster) create(path string, args ...string) {
	c.t.Helper()
	absolute, err := filepath.Abs(path)
	must.OK(c.t, err)
	c.kubectl(append([]string{"create", "-f", absolute}, args...)...)
}

func (c *cluster) kubeconfig(user, token string) string {
	return c.write(user+".yaml", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:%s", "certificate-authority": "certificates/apiserver.crt"}}],
"users": [{"name": "test", "user": {"token": %q}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, c.port, strings.TrimSpace(token)))
}

func (c *cluster) write(name, text string) string {
	path := filepath.Join(c.dir, name)
	must.OK(c.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
