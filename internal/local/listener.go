package local

import (
	"errors"
	"log"
	"net"
	"time"

	"github.com/allocledger/allocledger/internal/peer"
)

// guardedListener is all the login that the broker has: it hangs up on every user but its own and root.
type guardedListener struct {
	net.Listener
	openToAll bool
	loggedAt  time.Time
}

func (l *guardedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			// The broker stops listening for good after any error, even a passing lack of descriptors.
			time.Sleep(pollInterval)
		case l.openToAll || l.admits(conn):
			return &guardedConn{Conn: conn}, nil
		default:
			conn.Close()
		}
	}
}

func (l *guardedListener) admits(conn net.Conn) bool {
	err := peer.Check(conn.(*net.TCPConn))
	if err != nil && time.Since(l.loggedAt) > time.Minute { // More often, and another user could fill the disk.
		l.loggedAt = time.Now()
		log.Print("only the user who runs the ledger, and root, may use the broker, but ", err)
	}
	return err == nil
}
