package peer_test

import (
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/allocledger/allocledger/internal/peer"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

const nobody = 65534

// as runs work on a thread whose new sockets belong to a user. The thread ends with it.
func as(t *testing.T, uid int, work func() (net.Conn, error)) *net.TCPConn {
	t.Helper()
	if uid != os.Geteuid() {
		testenv.NeedRoot(t)
	}
	var conn net.Conn
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Setfsuid(uid)
		if err == nil {
			conn, err = work()
		}
		done <- err
	}()
	must.OK(t, <-done)
	t.Cleanup(func() { conn.Close() })
	return conn.(*net.TCPConn)
}

type server struct {
	t *testing.T
	*net.TCPListener
}

func listen(t *testing.T, address string) server {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	t.Cleanup(func() { listener.Close() })
	return server{t, listener.(*net.TCPListener)}
}

func (s server) accept() *net.TCPConn {
	conn := must.Get(s.AcceptTCP())(s.t)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

// connect returns both ends of a connection, from an address or from any.
func (s server) connect(uid int, from net.Addr) (caller, accepted *net.TCPConn) {
	caller = as(s.t, uid, func() (net.Conn, error) { return (&net.Dialer{LocalAddr: from}).Dial("tcp", s.Addr().String()) })
	return caller, s.accept()
}

func refused(t *testing.T, conn *net.TCPConn, words string) {
	t.Helper()
	if err := peer.Check(conn); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func TestOwnUserGetsIn(t *testing.T) {
	must.OK(t, peer.Available())
	for _, address := range []string{"127.0.0.1:0", "127.0.0.2:0", "[::1]:0"} {
		caller, conn := listen(t, address).connect(os.Geteuid(), nil)
		must.OK(t, peer.Check(conn))
		must.OK(t, caller.CloseWrite()) // as nc does
		must.Get(io.ReadAll(conn))(t)
		must.OK(t, peer.Check(conn))
	}
}

func TestOtherUserIsRefusedEvenAfterClosing(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		caller, conn := listen(t, address).connect(nobody, nil)
		refused(t, conn, "user with id 65534")
		must.OK(t, caller.Close())
		must.Get(io.ReadAll(conn))(t)
		refused(t, conn, "has closed it")
	}
}

func TestIPv6SocketWithAnIPv4Address(t *testing.T) {
	s := listen(t, "127.0.0.1:0")
	connect := func() (net.Conn, error) {
		socket, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		file := os.NewFile(uintptr(socket), "socket")
		defer file.Close()
		err = unix.Connect(socket, &unix.SockaddrInet6{Addr: netip.MustParseAddr("::ffff:127.0.0.1").As16(), Port: s.Addr().(*net.TCPAddr).Port})
		if err != nil {
			return nil, err
		}
		return net.FileConn(file)
	}
	as(t, os.Geteuid(), connect)
	must.OK(t, peer.Check(s.accept()))
	as(t, nobody, connect)
	refused(t, s.accept(), "user with id 65534")
}

func TestCallersWithOnePortAreToldApartByAddress(t *testing.T) {
	s := listen(t, "127.0.0.1:0")
	caller, own := s.connect(os.Geteuid(), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 3)})
	_, other := s.connect(nobody, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 4), Port: caller.LocalAddr().(*net.TCPAddr).Port})
	must.OK(t, peer.Check(own))
	refused(t, other, "user with id 65534")
}

func TestLaterUserOfAPortDoesNotVouchForAnEarlierOne(t *testing.T) {
	s := listen(t, "127.0.0.1:0")
	caller, earlier := s.connect(nobody, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 5)})
	must.OK(t, caller.SetLinger(0))
	must.OK(t, caller.Close())
	_, _ = io.ReadAll(earlier) // It ends with the reset.
	refused(t, earlier, "has closed it")

	onItsPort := listen(t, caller.LocalAddr().String())
	refused(t, earlier, "has closed it")
	must.OK(t, onItsPort.Close())

	_, later := s.connect(os.Geteuid(), caller.LocalAddr())
	must.OK(t, peer.Check(later))
	refused(t, earlier, "has closed it")
}

func BenchmarkCheck(b *testing.B) {
	listener := must.Get(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(b)
	defer listener.Close()
	defer must.Get(net.Dial("tcp", listener.Addr().String()))(b).Close()
	conn := must.Get(listener.AcceptTCP())(b)
	defer conn.Close()
	for b.Loop() {
		must.OK(b, peer.Check(conn))
	}
}
