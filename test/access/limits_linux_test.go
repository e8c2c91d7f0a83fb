package access

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// requestLimit is far above what a refusal takes, so that a busy machine fails no test.
const requestLimit = 90 * time.Second

// served is a server that is called over plain HTTP.
type served struct{ *testenv.Server }

// serveCapped starts a server that fails the test if it takes more memory than it is given.
func serveCapped(t *testing.T, memoryMiB int, variables ...string) *served {
	t.Helper()
	return &served{testenv.NewShell(t).WithinMiB(memoryMiB).With("GOMAXPROCS=2").With(variables...).Serve(testenv.Installation(t)...)}
}

// call is a GET if there is no body. It tries again for as long as the server says that it is busy.
func (s *served) call(path string, body func() io.Reader, headers ...string) (status int, text string) {
	for {
		request, err := http.NewRequest(http.MethodGet, s.URL+path, nil)
		if body != nil {
			request, err = http.NewRequest(http.MethodPost, s.URL+path, body())
		}
		if err != nil {
			return 0, err.Error()
		}
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := (&http.Client{Timeout: requestLimit}).Do(request)
		if err != nil {
			return 0, err.Error()
		}
		answer, _ := io.ReadAll(response.Body) // What is missing fails the caller's check.
		if _ = response.Body.Close(); !bytes.Contains(answer, []byte("has been busy")) {
			return response.StatusCode, string(answer)
		}
	}
}

func (s *served) expect(status int, words, path string, body func() io.Reader, headers ...string) {
	s.T.Helper()
	began := time.Now()
	got, text := s.call(path, body, headers...)
	if got != status || !strings.Contains(text, words) {
		s.T.Errorf("%.80s: got %d, want %d and %q: %.300s", path, got, status, words, text)
	}
	s.T.Logf("%d %q after %s", status, words, time.Since(began).Round(time.Millisecond))
}

func sized(text string) func() io.Reader { return func() io.Reader { return strings.NewReader(text) } }

func chunked(text string) func() io.Reader {
	return func() io.Reader { return io.MultiReader(strings.NewReader(text)) }
}

// gibibyteOfSpaces is about a mebibyte of gzip.
func gibibyteOfSpaces() string {
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, _ = writer.Write(bytes.Repeat([]byte(" "), 1<<20))
	_ = writer.Close()
	return strings.Repeat(member.String(), 1<<10)
}

func allocation(id int, data string) string {
	return fmt.Sprintf(`{"specversion":"1.0","id":"%d","source":"rm1","subject":"prod","type":"container.allocated",`+
		`"time":"2020-01-01T00:00:00Z","data":{"container":"c%[1]d","user":"u%[1]d","resources":{"cpu":1}}%s}`+"\n", id, data)
}

func allocations(count int) string {
	var text strings.Builder
	for id := range count {
		text.WriteString(allocation(id, ""))
	}
	return text.String()
}

func TestOversizedRequestsAreRefused(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, 512)
	const events, tooLarge = "/v1/events", http.StatusRequestEntityTooLarge
	full := allocation(0, "") + strings.Repeat(" ", report.MaxRequestBytes-len(allocation(0, "")))
	s.expect(tooLarge, "32 MiB", events, sized(full+" "))
	s.expect(tooLarge, "32 MiB", events, chunked(full+" "))
	s.expect(tooLarge, "32 MiB", events, sized(gibibyteOfSpaces()), "Content-Encoding", "gzip")
	s.expect(tooLarge, "50000 events", events, sized(strings.Repeat("{}", 10<<20)))
	s.expect(http.StatusBadRequest, "depth", events, sized(strings.Repeat("[", 30<<20)))
	s.expect(http.StatusBadRequest, "32 deep", events, sized(allocation(0, `,"x":`+strings.Repeat("[", 33)+strings.Repeat("]", 33))))
	s.expect(http.StatusBadRequest, "limit of 65536", events, sized(allocation(0, `,"x":"`+strings.Repeat("x", 30<<20)+`"`)))
	s.expect(http.StatusBadRequest, "limit of 40", "/v1/usage?by=user"+strings.Repeat(",user", 40), nil)
	s.expect(http.StatusBadRequest, "longer step", "/v1/usage?from=1900-01-01&to=2900-01-01&step=hour", nil)
	s.expect(http.StatusRequestHeaderFieldsTooLarge, "Too Large", "/v1/labels?cluster="+strings.Repeat("x", 80<<10), nil)
	s.expect(http.StatusOK, `"sequence":0`, "/v1/status?wait=true", nil)

	s.expect(http.StatusOK, `"accepted":1`, events, sized(full))
	s.expect(http.StatusOK, `"stands":false`, events+"/check", sized(allocations(report.MaxRequestEvents)))
	s.expect(http.StatusOK, "rows", "/v1/usage?by=user"+strings.Repeat(",user", 39), nil)
}

// The bodies add up to more than twice the memory that the server may have.
func TestCrowdOfLargeBodiesWaitsItsTurn(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, 768)
	full, inflating := allocation(0, "")+strings.Repeat(" ", report.MaxRequestBytes-1000), gibibyteOfSpaces()
	var senders sync.WaitGroup
	for range 18 {
		senders.Go(func() { s.expect(http.StatusOK, `"accepted":1`, "/v1/events", sized(full)) })
		senders.Go(func() { s.expect(http.StatusOK, `"accepted":1`, "/v1/events", chunked(full)) })
		senders.Go(func() {
			s.expect(http.StatusRequestEntityTooLarge, "32 MiB", "/v1/events", sized(inflating), "Content-Encoding", "gzip")
		})
	}
	s.expect(http.StatusOK, `"accepted":1`, "/v1/events", sized(allocation(1, "")))
	senders.Wait()
}

// Decoded, an event with all the tags it may have takes several times its bytes. The server lets garbage grow to more than
// that difference, so GOGC holds the peak close to what is in use.
func TestCrowdOfLongBatchesIsDecodedInParts(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, 300, "GOGC=25")
	tags := make([]string, 32)
	for i := range tags {
		tags[i] = fmt.Sprintf(`"%d":"x"`, i)
	}
	batch := strings.ReplaceAll(allocations(report.MaxRequestEvents), `"resources"`, `"tags":{`+strings.Join(tags, ",")+`},"resources"`)
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() { s.expect(http.StatusOK, `"stands":false`, "/v1/events/check", sized(batch)) })
	}
	senders.Wait()
}

func TestOversizedAnswerIsRefused(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, 1536)
	s.expect(http.StatusOK, `"applied":true`, "/v1/events?wait=true", sized(allocations(1000)))
	s.expect(http.StatusUnprocessableEntity, "500000 rows", "/v1/usage?by=user&step=hour&from=2020-01-01&to=2025-01-01", nil)
	s.expect(http.StatusOK, `"user":"u999"`, "/v1/usage?by=user&step=month&from=2020-01-01&to=2021-01-01", nil)
	s.expect(http.StatusOK, `"user":"u999"`, "/v1/usage?by=user&step=hour&from=2020-02-01&to=2020-02-21T19:00:00Z", nil) // 499,000 rows
}

func TestStalledRequestsAreEnded(t *testing.T) {
	t.Parallel()
	s := serveCapped(t, 512)
	const head = " HTTP/1.1\r\nHost: localhost\r\n"
	var senders sync.WaitGroup
	for request, want := range map[string]int{
		"POST /v1/events" + head + "Content-Length: 33554432\r\n\r\n[":                      http.StatusRequestTimeout,
		"POST /v1/events" + head + "Transfer-Encoding: chunked\r\n\r\n1\r\n[\r\n":           http.StatusRequestTimeout,
		"POST /v1/events" + head + "Content-Encoding: gzip\r\nContent-Length: 100\r\n\r\n":  http.StatusRequestTimeout,
		"POST /v1/rebuild" + head + "Content-Length: 100\r\n\r\n":                           http.StatusRequestTimeout,
		"POST /v1/events" + head + "Origin: http://other.test\r\nContent-Length: 9\r\n\r\n": http.StatusForbidden,
		"GET /healthz" + head: 0,
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		must.OK(t, err)
		defer conn.Close()
		must.OK(t, conn.SetDeadline(time.Now().Add(requestLimit)))
		_, err = io.WriteString(conn, request)
		must.OK(t, err)
		senders.Go(func() {
			text, err := io.ReadAll(conn)
			status := 0
			if response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(text)), nil); err == nil {
				status, _ = response.StatusCode, response.Body.Close()
			}
			if err != nil || status != want {
				t.Errorf("%q: got %d and %v, want %d and a closed connection", request, status, err, want)
			}
		})
	}
	s.expect(http.StatusOK, `"accepted":1`, "/v1/events", sized(allocation(1, "")))
	senders.Wait()
}
