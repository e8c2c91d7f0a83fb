package api

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/allocledger/allocledger/internal/serve/connections"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func randomBytes(count int) []byte {
	text := make([]byte, count)
	rand.Read(text)
	return text
}

func TestSpoolGivesBackItsBytesAndItsSpace(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const piece = spoolPieceBytes
	space := &spoolSpace{memory: semaphore.NewWeighted(2 * piece)}
	for size, onDisk := range map[int]int64{0: 0, 1: 0, piece: 0, piece + 1: 0, 3 * piece: 0, 3*piece + 1: piece, 9*piece + 7: 7 * piece} {
		text, s := randomBytes(size), spool{space: space}
		must.OK(t, s.fill(bytes.NewReader(text)))
		if !bytes.Equal(must.Get(io.ReadAll(s.reader()))(t), text) || s.size() != int64(size) || space.onDisk.Load() != onDisk {
			t.Errorf("%d bytes came back changed, or as %d with %d on disk", size, s.size(), space.onDisk.Load())
		}
		if left := must.Get(os.ReadDir(dir))(t); len(left) > 0 {
			t.Errorf("a kill would leave %v", left)
		}
		s.discard()
	}
}

// echo is a server with one report, which repeats its body once for each byte of the query string. Its spools have memory for two pieces.
type echo struct {
	t       *testing.T
	api     *API
	url     string
	headers http.Header
}

func startEcho(t *testing.T, guard Guard) echo {
	a := &API{Guard: guard, lanes: newLanes(time.Second), spools: spoolSpaces{memory: semaphore.NewWeighted(2 * spoolPieceBytes)}}
	server := &http.Server{ConnContext: connections.Context, Handler: a.guarded(readers, func(c *call) error {
		text, err := a.readBody(c)
		if err != nil {
			return err
		}
		if err := a.beginReport(c); err != nil {
			return err
		}
		return c.send(plainText, bytes.Repeat(text, len(c.URL.RawQuery)))
	})}
	listener := connections.Limit(must.Get(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t), 100)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return echo{t, a, "http://" + listener.Addr().String(), http.Header{}}
}

// ask has the text repeated. It returns with the answer unread.
func (e echo) ask(text []byte, times, status int) io.Reader {
	e.t.Helper()
	request := must.Get(http.NewRequest(http.MethodPost, e.url+"?"+strings.Repeat("x", times), bytes.NewReader(text)))(e.t)
	request.Header = e.headers
	response, err := http.DefaultClient.Do(request)
	must.OK(e.t, err)
	e.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != status {
		e.t.Fatalf("got %s, want %d: %.200s", response.Status, status, must.Get(io.ReadAll(response.Body))(e.t))
	}
	return response.Body
}

func (e echo) expect(answer io.Reader, want []byte) {
	e.t.Helper()
	if got := must.Get(io.ReadAll(answer))(e.t); !bytes.Contains(got, want) {
		e.t.Errorf("%d bytes were answered, without the %d that are wanted: %.200q", len(got), len(want), got)
	}
}

func TestUnreadAnswersHoldNoPermits(t *testing.T) {
	e, text := startEcho(t, Guard{}), randomBytes(16<<10)
	const times = 1 << 10 // more than the sockets take
	for range maxReports {
		e.ask(text, times, http.StatusOK)
	}
	e.expect(e.ask(text, times, http.StatusOK), bytes.Repeat(text, times))
}

func TestFullSpoolsRefuseOnlyTheirOwnToken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.json")
	slow := must.Get(tokens.Add(file, tokens.Token{Name: "slow", Role: tokens.Read}))(t)
	quick := must.Get(tokens.Add(file, tokens.Token{Name: "quick", Role: tokens.Read}))(t)
	e := startEcho(t, Guard{Tokens: must.Get(tokens.Open(file, nil))(t)})
	e.api.spools.of("slow").onDisk.Store(spoolDiskBytes)
	e.headers.Set("Authorization", "Bearer "+slow)
	large := randomBytes(4 * spoolPieceBytes)
	e.expect(e.ask(large, 1, http.StatusServiceUnavailable), []byte("2 GiB"))
	e.expect(e.ask(nil, 1, http.StatusServiceUnavailable), []byte("2 GiB"))

	e.headers.Set("Authorization", "Bearer "+quick)
	e.expect(e.ask(large, 1, http.StatusOK), large)
}

func TestWithoutATemporaryFolderAnswersStillComeWhole(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	e, text := startEcho(t, Guard{}), randomBytes(spoolPieceBytes-1)
	e.expect(e.ask(text, 10, http.StatusOK), bytes.Repeat(text, 10))
	e.expect(e.ask(bytes.Repeat(text, 4), 1, http.StatusServiceUnavailable), []byte("temporary folder"))
}
