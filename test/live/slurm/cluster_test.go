//go:build long && linux

package slurm_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Slurm's daemons listen on every interface, and its jobs leave their process groups. So all run in namespaces that have only
// loopback, and whose processes end with the first one. This binary is that first one.
const holderVariable = "ALLOCLEDGER_TEST_HOLD_NAMESPACE"

// nobody is the user inside. As root, slurmd would want to change its groups, which a user namespace does not allow.
const nobody = 65534

func TestMain(m *testing.M) {
	if os.Getenv(holderVariable) != "" {
		fmt.Fprintln(os.Stderr, holdNamespaces())
		os.Exit(1)
	}
	testenv.Main(m)
}

func holdNamespaces() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	// Slurm resolves names with AI_ADDRCONFIG, which finds nothing while 127.0.0.1 is the only address.
	second, _ := unix.NewIfreq("lo:1")
	err = errors.Join(
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback),
		second.SetInet4Addr([]byte{127, 0, 0, 2}), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, second),
		unix.Sethostname([]byte("localhost")), unix.Mount("proc", "/proc", "proc", 0, ""))
	if err != nil {
		return err
	}
	signal.Ignore(syscall.SIGCHLD) // The kernel then reaps the orphans.
	fmt.Println("ready")
	time.Sleep(time.Hour)
	return errors.New("the test has not ended after an hour")
}

type cluster struct {
	t      *testing.T
	dir    string
	holder int
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t, dir: t.TempDir()}
	c.isolate()
	for _, name := range []string{"slurm.conf", "slurmdbd.conf"} {
		c.write(name, strings.ReplaceAll(string(must.Get(os.ReadFile("testdata/"+name))(t)), "$DIR", c.dir))
	}
	c.write("munge.key", rand.Text()+rand.Text())
	// The collector finds these on its PATH.
	for _, program := range []string{"sacct", "sinfo"} {
		c.write("bin/"+program, fmt.Sprintf("#!/bin/sh\nSLURM_CONF='%s' exec '%s' \"$@\"\n",
			c.path("slurm.conf"), strings.Join(c.command(program).Args, "' '")))
		must.OK(t, os.Chmod(c.path("bin/"+program), 0o700))
	}

	c.start("munged", "--foreground", "--force", "--key-file", c.path("munge.key"), "--socket", c.path("munge.socket"),
		"--pid-file", c.path("munge.pid"), "--seed-file", c.path("munge.seed"))
	database := []string{"--no-defaults", "--datadir=" + c.path("mariadb"), "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"}
	c.run("mariadb-install-db", append(database, "--skip-test-db", "--auth-root-authentication-method=normal")...)
	c.start("mariadbd", append(database, "--socket="+c.path("mariadb.socket"), "--bind-address=127.0.0.1")...)
	c.await("alive", "mariadb-admin", "--no-defaults", "--host=127.0.0.1", "--user=root", "ping")
	c.start("slurmdbd", "-D")
	c.await("Cluster", "sacctmgr", "show", "cluster")
	c.start("slurmctld", "-D")
	c.start("slurmd", "-D", "-N", "n1")
	c.start("slurmd", "-D", "-N", "n2")
	c.await("2 idle\n", "sinfo", "-h", "-p", "batch", "-o", "%D %T")
	return c
}

func (c *cluster) isolate() {
	holder := exec.Command(must.Get(os.Executable())(c.t))
	holder.Env = []string{holderVariable + "=1"}
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN},
	}
	process := testenv.Start(c.t, holder)
	must.Eventually(c.t, func() error {
		if process.Exited() {
			c.t.Fatalf("setting up the namespaces: %s", process.Output())
		}
		if !strings.Contains(process.Output(), "ready") {
			return errors.New("the namespaces are not ready")
		}
		return nil
	})
	c.holder = holder.Process.Pid
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) write(name, content string) {
	must.OK(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o700))
	must.OK(c.t, os.WriteFile(c.path(name), []byte(content), 0o600))
}

// command runs a program in the namespaces.
func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Need(c.t, "nsenter"), append([]string{
		"--target", strconv.Itoa(c.holder), "--user", "--net", "--uts", "--pid", "--mount", "--preserve-credentials", "--wd=" + c.dir,
		testenv.Need(c.t, program),
	}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + c.path("slurm.conf"), "SLURM_TIME_FORMAT=%s"}
	return cmd
}

func (c *cluster) start(program string, args ...string) {
	testenv.Start(c.t, c.command(program, args...))
}

func (c *cluster) run(program string, args ...string) string {
	c.t.Helper()
	return testenv.Run(c.t, c.command(program, args...)).Succeeds()
}

// await runs a program until its output has the text.
func (c *cluster) await(text, program string, args ...string) {
	c.t.Helper()
	must.Eventually(c.t, func() error {
		if got := testenv.Run(c.t, c.command(program, args...)); got.Status != 0 || !strings.Contains(got.Stdout, text) {
			return fmt.Errorf("%s %q does not show %q:\n%s%s", program, args, text, got.Stdout, got.Stderr)
		}
		return nil
	})
}
