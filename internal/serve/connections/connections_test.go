package connections

import (
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestNewConnectionReplacesTheLongestSilent(t *testing.T) {
	listener := Limit(must.Get(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t), 3)
	defer listener.Close()
	var conns []*Conn
	connect := func(wantOpen ...int) {
		t.Helper()
		client := must.Get(net.Dial("tcp", listener.Addr().String()))(t)
		t.Cleanup(func() { client.Close() })
		must.Get(client.Write([]byte("x")))(t)
		conns = append(conns, must.Get(listener.Accept())(t).(*Conn))
		var open []int
		for i, conn := range conns {
			if !errors.Is(conn.SetDeadline(time.Time{}), net.ErrClosed) {
				open = append(open, i)
			}
		}
		if !slices.Equal(open, wantOpen) {
			t.Fatalf("the open connections are %v, want %v", open, wantOpen)
		}
	}
	connect(0)
	connect(0, 1)
	connect(0, 1, 2)
	conns[0].Working()
	must.Get(conns[1].Read(make([]byte, 1)))(t)
	connect(0, 1, 3)

	conns[1].Working()
	done := conns[3].Working()
	connect(0, 1, 3)
	conns[1].WaitingForClient()
	connect(0, 3, 5)
	done()
	connect(0, 5, 6)
	must.OK(t, conns[6].Close())
	connect(0, 5, 7)
}
