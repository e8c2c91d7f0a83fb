//go:build long && linux

package storm_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Storm's daemons listen on every interface, and not all can be told otherwise. So they run in a network namespace that has
// only loopback. This binary holds it open, and passes requests from a loopback port outside it to the UI.
const holderVariable = "ALLOCLEDGER_TEST_HOLD_NAMESPACE"

func TestMain(m *testing.M) {
	if os.Getenv(holderVariable) != "" {
		fmt.Fprintln(os.Stderr, holdNamespace())
		os.Exit(1)
	}
	testenv.Main(m)
}

func holdNamespace() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return err
	}
	if err := unix.Sethostname([]byte("localhost")); err != nil {
		return err
	}
	outside, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return http.Serve(outside, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:8080"}))
}

type cluster struct {
	t                   *testing.T
	url                 string
	home, javaHome, dir string
	holder              int
	killSupervisor      map[int]func() // by its first slot's port
}

// startCluster runs the Storm in ALLOCLEDGER_TEST_STORM_HOME: what test/long installs, or an unpacked Storm 2.
func startCluster(t *testing.T) *cluster {
	c := &cluster{
		t: t, dir: t.TempDir(), killSupervisor: map[int]func(){},
		home: os.Getenv("ALLOCLEDGER_TEST_STORM_HOME"), javaHome: os.Getenv("ALLOCLEDGER_TEST_STORM_JAVA_HOME"),
	}
	if c.home == "" || c.javaHome == "" {
		testenv.Missing(t, "ALLOCLEDGER_TEST_STORM_HOME or ALLOCLEDGER_TEST_STORM_JAVA_HOME is not set; test/long sets them")
	}
	c.isolate()
	ui := "org.apache.storm.ui.core"
	if _, err := os.Stat(filepath.Join(c.home, "lib-webapp")); err == nil {
		ui = "org.apache.storm.daemon.ui.UIServer"
	}
	nimbus := map[bool]string{true: "nimbus", false: "nimbus.Nimbus"}[ui == "org.apache.storm.ui.core"]
	c.start("zookeeper", "", "-Dzookeeper.admin.enableServer=false", "-Dzookeeper.jmx.log4j.disable=true",
		"org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain", "2181", filepath.Join(c.dir, "zookeeper"), "1000")
	c.start("nimbus", "", "org.apache.storm.daemon."+nimbus)
	c.start("ui", "", ui)
	must.Eventually(t, func() error { return c.get("cluster/summary", new(struct{})) })
	for _, port := range []int{6700, 6710} {
		settings := fmt.Sprintf("supervisor.slots.ports: [%d, %d]\nsupervisor.thrift.port: %d\n", port, port+1, port+9)
		c.killSupervisor[port] = c.start(fmt.Sprint("supervisor", port), settings, "org.apache.storm.daemon.supervisor.Supervisor")
	}
	return c
}

func (c *cluster) isolate() {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must.OK(c.t, err)
	defer func() { _ = listener.Close() }()
	file, err := listener.File()
	must.OK(c.t, err)
	defer func() { _ = file.Close() }()
	self, err := os.Executable()
	must.OK(c.t, err)
	holder := exec.Command(self)
	holder.Env, holder.ExtraFiles = []string{holderVariable + "=1"}, []*os.File{file}
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	testenv.Start(c.t, holder)
	c.url, c.holder = "http://"+listener.Addr().String(), holder.Process.Pid
	response, err := http.Get(c.url) // Any answer shows that loopback is up.
	must.OK(c.t, err)
	must.OK(c.t, response.Body.Close())
}

func (c *cluster) start(name, settings string, args ...string) (kill func()) {
	return testenv.Start(c.t, c.java(name, settings, args...)).Kill
}

// java returns a command that runs in the namespace, with a folder and a storm.yaml of its own.
func (c *cluster) java(name, settings string, args ...string) *exec.Cmd {
	dir := filepath.Join(c.dir, name)
	common, err := os.ReadFile("testdata/storm.yaml")
	must.OK(c.t, err)
	must.OK(c.t, os.MkdirAll(dir, 0o755))
	must.OK(c.t, os.WriteFile(filepath.Join(dir, "storm.yaml"), fmt.Appendf(common, "storm.local.dir: %s\n%s", dir, settings), 0o644))
	cmd := exec.Command(testenv.Need(c.t, "nsenter"), append([]string{
		"--target", strconv.Itoa(c.holder), "--user", "--net", "--uts", "--preserve-credentials",
		filepath.Join(c.javaHome, "bin/java"), "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-Duser.name=etl", "-Dstorm.home=" + c.home, "-Dstorm.log.dir=" + dir, "-cp", c.classPath() + ":" + dir,
	}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "JAVA_HOME=" + c.javaHome, "STORM_CONF_DIR=" + dir}
	return cmd
}

func (c *cluster) classPath() string {
	return fmt.Sprintf("%[1]s/lib/*:%[1]s/lib-webapp/*:%s/topology.jar", c.home, c.dir)
}

func (c *cluster) submit() {
	classes, jar := c.t.TempDir(), filepath.Join(c.dir, "topology.jar")
	testenv.Run(c.t, exec.Command(filepath.Join(c.javaHome, "bin/javac"), "-proc:none", "-cp", c.classPath(), "-d", classes, "testdata/Submit.java")).Succeeds()
	testenv.Run(c.t, exec.Command(filepath.Join(c.javaHome, "bin/jar"), "cf", jar, "-C", classes, ".")).Succeeds()
	testenv.Run(c.t, c.java("submit", "", "-Dstorm.jar="+jar, "Submit")).Succeeds()
}
