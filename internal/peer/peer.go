// Package peer asks the kernel which user is at the other end of a TCP connection within this machine.
package peer

import (
	"fmt"
	"net"
	"os"
	"sync"
)

// Check refuses a connection unless its other end is open, and belongs to this process's user or to root.
func Check(conn *net.TCPConn) error {
	uid, err := owner(conn)
	if err == nil && uid != 0 && uid != uint32(os.Geteuid()) {
		return fmt.Errorf("the connection belongs to the user with id %d", uid)
	}
	return err
}

// Available says why Check would refuse every connection on this system. It tries one of its own.
var Available = sync.OnceValue(func() error {
	if err := checkOwnConnection(); err != nil {
		return fmt.Errorf("this system cannot say which user a connection belongs to (%w)", err)
	}
	return nil
})

func checkOwnConnection() error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	caller, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	defer caller.Close()
	conn, err := listener.AcceptTCP()
	if err != nil {
		return err
	}
	defer conn.Close()
	return Check(conn)
}
