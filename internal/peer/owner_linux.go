package peer

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

const (
	loopbackInterface = 1
	// unmappedUID is how a user namespace shows every user whom it does not map.
	unmappedUID = 65534
)

var errNoUser = errors.New("the connection comes from another machine, or its caller has closed it")

// connectedStates are those of a socket that has connected and is still being read. After shutdown(2) it is in the last two.
var connectedStates = []uint8{unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_FIN_WAIT1, unix.BPF_TCP_FIN_WAIT2}

// socketID, socketQuery and socketInfo are inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg of sock_diag(7).
type socketID struct {
	LocalPort, RemotePort [2]byte
	LocalIP, RemoteIP     [16]byte
	Interface             uint32
	Cookie                uint64
}

type socketQuery struct {
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     socketID
}

type socketInfo struct {
	_, State, _, _ uint8
	ID             socketID
	_, _, _        uint32
	UID, Inode     uint32
}

func owner(conn *net.TCPConn) (uid uint32, err error) {
	socket, err := findSocket(conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr))
	switch {
	case errors.Is(err, unix.ENOENT):
		return 0, errNoUser
	case err != nil:
		return 0, fmt.Errorf("asking the kernel: %w", err)
	// A closed socket has no inode, and may show the id of root. If it is gone, the kernel may give a listener on its port.
	// After a reset, its port may even be in another user's connection, so ours must still stand once the kernel has answered.
	case socket.Inode == 0 || !slices.Contains(connectedStates, socket.State) || !isConnected(conn):
		return 0, errNoUser
	case socket.UID == unmappedUID && !mapsEveryUser():
		return 0, fmt.Errorf("in this user namespace, the id %d stands for many users", unmappedUID)
	}
	return socket.UID, nil
}

// findSocket looks up one socket by both its addresses. A listing would take longer with every socket on the machine.
// IPv4 addresses also find an IPv6 socket that has them mapped, as Java's are.
func findSocket(local, remote *net.TCPAddr) (socket socketInfo, err error) {
	query := socketQuery{
		Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: math.MaxUint32,
		ID: socketID{Interface: loopbackInterface, Cookie: math.MaxUint64}, // That cookie means none.
	}
	if local.IP.To4() != nil {
		query.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(query.ID.LocalPort[:], uint16(local.Port))
	binary.BigEndian.PutUint16(query.ID.RemotePort[:], uint16(remote.Port))
	copy(query.ID.LocalIP[:], local.AddrPort().Addr().Unmap().AsSlice())
	copy(query.ID.RemoteIP[:], remote.AddrPort().Addr().Unmap().AsSlice())
	request := netlink.Message{Header: netlink.Header{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: netlink.Request}}
	if request.Data, err = binary.Append(nil, binary.NativeEndian, query); err != nil {
		return socket, err
	}
	kernel, err := netlink.Dial(unix.NETLINK_SOCK_DIAG, nil)
	if err != nil {
		return socket, err
	}
	defer kernel.Close()
	answers, err := kernel.Execute(request)
	if err != nil || len(answers) != 1 {
		return socket, cmp.Or(err, error(unix.ENOENT))
	}
	_, err = binary.Decode(answers[0].Data, binary.NativeEndian, &socket)
	return socket, err
}

func isConnected(conn *net.TCPConn) (connected bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { // If this is not called, the answer stays no.
			_, err := unix.Getpeername(int(descriptor))
			connected = err == nil
		})
	}
	return connected
}

func mapsEveryUser() bool {
	ranges, err := os.ReadFile("/proc/self/uid_map")
	return errors.Is(err, os.ErrNotExist) || slices.Equal(strings.Fields(string(ranges)), []string{"0", "0", "4294967295"})
}
