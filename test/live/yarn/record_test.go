//go:build long && unix

package yarn_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources/yarnrest"
	"github.com/allocledger/allocledger/internal/sources/yarnrest/yarntest"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

var record = flag.Bool("record", false, "save the replies and the log as the test data of internal/sources/yarnrest and yarnlog")

const sourcesDir = "../../../internal/sources"

func (c *cluster) recordReplies(stage string) {
	if !*record {
		return
	}
	recording := yarntest.Recording{Time: time.Now().UTC()}
	reader, err := yarnrest.New(yarnrest.Config{URLs: []string{c.url}, Transport: recording.Through(http.DefaultTransport)})
	must.OK(c.t, err)
	_, err = reader.Snapshot(c.t.Context())
	must.OK(c.t, err)
	recording.Totals, err = c.totals()
	must.OK(c.t, err)
	must.OK(c.t, recording.Save(filepath.Join(sourcesDir, "yarnrest/testdata", "hadoop-"+hadoopVersion, stage+".json.gz")))
}

// The recorded log keeps the lines of the ResourceManager's own classes, less those that tell of the machine.
var (
	keptLine    = regexp.MustCompile(`^\S+ \S+ \w+ org\.apache\.hadoop\.yarn\.(server\.resourcemanager|nodelabels)\.`)
	droppedLine = regexp.MustCompile(`^STARTUP_MSG: +(host|classpath|build|java|args)|^\tat |recovery\.|\.security\.|Store|OPERATION=Get |update max app related`)
)

func (c *cluster) recordLog() {
	if !*record {
		return
	}
	whole := c.read(c.logPath())
	rotated, _ := filepath.Glob(c.logPath() + ".*")
	for number := range rotated {
		whole = c.read(fmt.Sprint(c.logPath(), ".", number+1)) + whole
	}
	var kept strings.Builder
	keeping := false
	for line := range strings.Lines(whole) {
		if strings.HasPrefix(line, "20") {
			keeping = keptLine.MatchString(line) && !droppedLine.MatchString(line)
		}
		if keeping && !droppedLine.MatchString(line) && !strings.Contains(line, c.dir) && !strings.Contains(line, c.jars) {
			kept.WriteString(line)
		}
	}
	must.OK(c.t, os.WriteFile(filepath.Join(sourcesDir, "yarnlog/testdata", "resourcemanager-"+hadoopVersion+".log"), []byte(kept.String()), 0o644))
}
