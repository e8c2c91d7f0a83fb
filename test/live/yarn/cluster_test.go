//go:build long && unix

package yarn_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// zone is the daemons' own. It is not UTC, so that a reader that ignores zones fails.
const zone = "Asia/Kolkata"

var hadoopVersion = cmp.Or(os.Getenv("ALLOCLEDGER_TEST_HADOOP_VERSION"), "3.5.0")

type cluster struct {
	t              *testing.T
	dir, jars, url string
	settings       string // of every process
	killManager    func()
	nodes          map[string]string // ids by the test's names
	killNode       map[string]func()
	orders         io.Writer
	answers        *bufio.Reader
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), jars: installHadoop(t), nodes: map[string]string{}, killNode: map[string]func(){}}
	t.Cleanup(c.showFaults)
	web := c.freeAddress()
	c.url, c.settings = "http://"+web, c.read("testdata/yarn-site.properties")+"yarn.resourcemanager.webapp.address="+web+"\n"
	for _, service := range []string{"", "scheduler.", "resource-tracker.", "admin."} {
		c.settings += fmt.Sprintf("yarn.resourcemanager.%saddress=%s\n", service, c.freeAddress())
	}
	c.settings += fmt.Sprintf("yarn.node-labels.fs-store.root-dir=file://%[1]s/labels\nyarn.node-attribute.fs-store.root-dir=file://%[1]s/attributes\n"+
		"yarn.resourcemanager.fs.state-store.uri=file://%[1]s/state\n", c.dir)
	c.startManager()
	return c
}

// installHadoop resolves the jars into the user's cache, once.
func installHadoop(t *testing.T) string {
	testenv.Need(t, "javac")
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	jars := filepath.Join(cache, "allocledger-test", "hadoop-"+hadoopVersion)
	if _, err := os.Stat(jars); err != nil {
		partial := fmt.Sprint(jars, ".", os.Getpid())
		testenv.Run(t, exec.Command(testenv.Need(t, "mvn"), "--batch-mode", "--quiet", "--file", "testdata/pom.xml",
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
			"-Dhadoop.version="+hadoopVersion, "-DincludeScope=runtime", "-DoutputDirectory="+partial)).Succeeds()
		if err := os.Rename(partial, jars); err != nil {
			t.Fatal(err)
		}
	}
	return jars
}

func (c *cluster) showFaults() {
	logs, _ := filepath.Glob(filepath.Join(c.dir, "*", "yarn.log"))
	for _, path := range logs {
		if text := c.read(path); c.t.Failed() {
			c.t.Logf("the end of %s:\n%s", path, text[max(0, len(text)-1000):])
		}
	}
}

func (c *cluster) logPath() string { return filepath.Join(c.dir, "manager", "yarn.log") }

func (c *cluster) startManager() {
	c.killManager = testenv.Start(c.t, c.java("manager", "", "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager")).Kill
	must.Eventually(c.t, func() error {
		var reply struct{ ClusterInfo struct{ HAState string } }
		if err := c.get("info", &reply); err != nil || reply.ClusterInfo.HAState == "ACTIVE" {
			return err
		}
		return fmt.Errorf("it is %s", reply.ClusterInfo.HAState)
	})
}

func (c *cluster) startNode(name string, gpus int) {
	address := c.freeAddress()
	settings := fmt.Sprintf("yarn.nodemanager.address=%s\nyarn.nodemanager.localizer.address=%s\nyarn.nodemanager.webapp.address=%s\n"+
		"yarn.nodemanager.bind-host=127.0.0.1\nyarn.nodemanager.resource-type.yarn.io/gpu=%d\n"+
		"yarn.nodemanager.local-dirs=%[5]s/local\nyarn.nodemanager.log-dirs=%[5]s/logs\n",
		address, c.freeAddress(), c.freeAddress(), gpus, filepath.Join(c.dir, name))
	c.nodes[name] = strings.Replace(address, "127.0.0.1", "localhost", 1)
	c.killNode[name] = testenv.Start(c.t, c.java(name, settings, "org.apache.hadoop.yarn.server.nodemanager.NodeManager")).Kill
}

func (c *cluster) startDriver() {
	source, err := filepath.Abs("testdata/Driver.java")
	must.OK(c.t, err)
	cmd := c.java("driver", "", source)
	cmd.Stderr = c.t.Output()
	c.orders, err = cmd.StdinPipe()
	must.OK(c.t, err)
	answers, err := cmd.StdoutPipe()
	must.OK(c.t, err)
	c.answers = bufio.NewReader(answers)
	must.OK(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// order has the driver do each thing in turn. See Driver.java for the words.
func (c *cluster) order(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		_, _ = fmt.Fprintln(c.orders, line) // If the driver has gone, reading says so.
		if answer, err := c.answers.ReadString('\n'); answer != "ok\n" {
			c.t.Fatalf("%s: the driver answered %q: %v", line, answer, err)
		}
	}
}

// java returns a command with a folder, settings and a log of its own.
func (c *cluster) java(name, settings, main string) *exec.Cmd {
	dir := filepath.Join(c.dir, name)
	must.OK(c.t, os.MkdirAll(dir, 0o755))
	for file, text := range map[string]string{
		"log4j.properties":       c.read("testdata/log4j.properties"),
		"core-site.xml":          hadoopXML("hadoop.tmp.dir=" + dir),
		"yarn-site.xml":          hadoopXML(c.settings + settings),
		"capacity-scheduler.xml": hadoopXML(c.read("testdata/capacity-scheduler.properties")),
	} {
		must.OK(c.t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
	}
	cmd := exec.CommandContext(c.t.Context(), testenv.Need(c.t, "java"),
		"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-Djava.net.preferIPv4Stack=true", "-Duser.timezone="+zone, "-Djava.io.tmpdir="+dir, "-Dlog.file="+filepath.Join(dir, "yarn.log"),
		"-cp", dir+":"+c.jars+"/*", main)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HADOOP_USER_NAME=yarn"}
	cmd.WaitDelay = time.Second
	return cmd
}

func hadoopXML(properties string) string {
	var xml strings.Builder
	for line := range strings.Lines(properties) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			fmt.Fprintf(&xml, "<property><name>%s</name><value>%s</value></property>\n", name, value)
		}
	}
	return "<configuration>\n" + xml.String() + "</configuration>\n"
}

func (c *cluster) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/ws/v1/cluster/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/xml"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.400s", path, response.Status, reply)
	}
	return reply, err
}

func (c *cluster) get(path string, into any) error {
	reply, err := c.call(http.MethodGet, path, "")
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, into)
}

func (c *cluster) post(path, body string) {
	c.t.Helper()
	_, err := c.call(http.MethodPost, path, body)
	must.OK(c.t, err)
}

func (c *cluster) label(node, label string) {
	c.t.Helper()
	c.post("nodes/"+c.nodes[node]+"/replace-labels?user.name=yarn&labels="+label, "")
}

func (c *cluster) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(c.t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (c *cluster) read(path string) string {
	text, err := os.ReadFile(path)
	must.OK(c.t, err)
	return string(text)
}
