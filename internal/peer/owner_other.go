//go:build !linux

package peer

import (
	"errors"
	"net"
)

func owner(*net.TCPConn) (uid uint32, err error) { return 0, errors.New("only Linux can") }
