package local

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestTheBrokerHangsUpOnOtherProtocols(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stack := start(t, Options{Dir: dir, SkipPostgres: true})
	pid := lockHolder(filepath.Join(dir, "kafka.lock"))
	for name, input := range map[string]string{
		"unknown API key": "\x00\x00\x00\x0a\x7f\x00\x00\x00\x00\x00\x00\x01\xff\xff",
		"huge frame":      "\xff\xff\xff\xff\x00\x03",
		"empty frame":     "\x00\x00\x00\x00\x00\x00",
		"HTTP":            "GET / HTTP/1.1\r\n\r\n",
	} {
		conn, err := net.Dial("tcp", stack.Kafka)
		must.OK(t, err)
		must.OK(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, input)
		must.OK(t, err)
		if answer, err := io.ReadAll(conn); len(answer) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got %q, %v", name, answer, err)
		}
		conn.Close()
	}
	createTopic(t, stack)
	same(t, lockHolder(filepath.Join(dir, "kafka.lock")), pid)
}

func TestTheBrokerNeverSweeps(t *testing.T) {
	t.Parallel()
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "0", ConfigNames: []string{"log.cleaner.backoff.ms"},
	}}
	options := Options{Dir: t.TempDir(), SkipPostgres: true}
	for range 2 {
		stack := start(t, options)
		response, err := request.RequestWith(t.Context(), kafkaClient(t, stack))
		must.OK(t, err)
		same(t, *response.Resources[0].Configs[0].Value, "3153600000000")
		must.OK(t, stack.Close())
	}
}

// brokerFolder returns a stopped broker's folder whose log has the segments 0, 2 and 4 of two batches each.
func brokerFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	stack := start(t, Options{Dir: dir, SkipPostgres: true, Throwaway: true})
	createTopic(t, stack, kmsg.CreateTopicsRequestTopicConfig{Name: "segment.bytes", Value: new("100")})
	for _, value := range strings.Fields("v0 v1 v2 v3 v4 v5") {
		produce(t, stack, value)
	}
	must.OK(t, stack.Close())
	return dir
}

type edit struct {
	file   string
	change func([]byte) []byte // nil deletes the file
}

func (e edit) onCopyOf(t *testing.T, original string) (dir, path string) {
	t.Helper()
	dir = t.TempDir()
	must.OK(t, os.CopyFS(dir, os.DirFS(original)))
	path = filepath.Join(dir, "kafka", "partitions", topic+"-0", e.file)
	content, err := os.ReadFile(path)
	must.OK(t, err)
	if e.change == nil {
		must.OK(t, os.Remove(path))
	} else {
		must.OK(t, os.WriteFile(path, e.change(content), 0o600))
	}
	return dir, path
}

func flip(at int) func([]byte) []byte {
	return func(content []byte) []byte {
		content[(at+len(content))%len(content)] ^= 1
		return content
	}
}

func TestDamageToAcknowledgedRecordsIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	original := brokerFolder(t)
	for name, damage := range map[string]edit{
		"an early value":       {"0.dat", flip(-2)},
		"the very last value":  {"4.dat", flip(-2)},
		"a length":             {"4.dat", flip(lengthAt + 1)},
		"an offset":            {"2.dat", flip(6)},
		"a shortened segment":  {"4.dat", func(content []byte) []byte { return content[:len(content)/2] }},
		"an early unsound end": {"2.dat", func(content []byte) []byte { return append(content, 1) }},
		"a lost segment":       {"2.dat", nil},
		"a lost last segment":  {"4.dat", nil},
		"a lost topic list":    {"../../topics.json", nil},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := damage.onCopyOf(t, original)
			before, _ := os.ReadFile(path)
			_, err := Start(t.Context(), Options{Dir: dir, SkipPostgres: true})
			failsWith(t, err, "damaged", path)
			after, _ := os.ReadFile(path)
			same(t, bytes.Equal(before, after), true)
		})
	}
}

func TestWhatACrashLeavesIsMended(t *testing.T) {
	t.Parallel()
	original := brokerFolder(t)
	for name, crash := range map[string]edit{
		"half a header":       {"4.dat", func(content []byte) []byte { return append(content, content[:20]...) }},
		"half a batch":        {"4.dat", func(content []byte) []byte { return append(content, content[:batchHeaderBytes+2]...) }},
		"no index entry":      {"4.idx", func(content []byte) []byte { return content[:indexEntryBytes] }},
		"half an index entry": {"4.idx", func(content []byte) []byte { return content[:indexEntryBytes+3] }},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := crash.onCopyOf(t, original)
			stack := start(t, Options{Dir: dir, SkipPostgres: true})
			same(t, produce(t, stack, "v6"), 6)
			same(t, strings.Join(consume(t, stack, 7), " "), "v0 v1 v2 v3 v4 v5 v6")
			index, err := os.ReadFile(filepath.Join(filepath.Dir(path), "4.idx"))
			must.OK(t, err)
			same(t, len(index), 2*indexEntryBytes)
		})
	}
}
