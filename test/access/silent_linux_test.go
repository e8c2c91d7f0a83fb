package access

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// begin sends the start of a request, and returns once the server has answered it with a status.
func begin(s *testenv.Server, start string, status int) net.Conn {
	s.T.Helper()
	conn := must.Get(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(s.T)
	s.T.Cleanup(func() { conn.Close() })
	must.OK(s.T, conn.SetDeadline(time.Now().Add(must.Patience)))
	must.Get(io.WriteString(conn, start))(s.T)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must.OK(s.T, err)
	defer response.Body.Close()
	if text := must.Get(io.ReadAll(response.Body))(s.T); response.StatusCode != status {
		s.T.Fatalf("%.100q: got %s, want %d: %s", start, response.Status, status, text)
	}
	return conn
}

// The short query timeout is also how long a request waits for a permit, so one that is kept waiting gets 503.
func TestSilentSendersKeepNoWriteWaiting(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t, "--query-timeout", "1s")
	for _, framing := range []string{"Content-Length: 1048576", "Content-Length: 33554432", "Content-Encoding: gzip\r\nContent-Length: 200000"} {
		for _, sent := range []int{0, 1, 100_000} {
			for range 70 {
				conn := begin(s, "POST /v1/events/check HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"+framing+"\r\n\r\n", http.StatusContinue)
				must.Get(io.WriteString(conn, strings.Repeat(" ", sent)))(t)
			}
		}
	}
	for _, padding := range []int{0, 500 << 10, 20 << 20} {
		body := allocation(1, "") + strings.Repeat(" ", padding)
		begin(s, "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: "+strconv.Itoa(len(body))+"\r\n\r\n"+body, http.StatusOK)
	}
}

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t)
	const request, limit = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", 4096
	var conns []net.Conn
	for range limit + 10 {
		conns = append(conns, begin(s, request, http.StatusOK))
	}
	s.Run(addNode...).Succeeds()
	if _, err := conns[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest connection gives %v", err)
	}
	// Had the others only waited until the idle ones timed out, this one would be closed too.
	must.Get(io.WriteString(conns[limit/2], request))(t)
	must.Get(conns[limit/2].Read(make([]byte, 1)))(t)
}
