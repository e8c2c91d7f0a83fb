package local

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
)

// Ports come from below the range that systems give to outgoing
// connections, so that none of those takes one while its server restarts.
const firstPort, portCount = 20000, 12000

const loopbackHost = "127.0.0.1"

func loopback(port int) string { return net.JoinHostPort(loopbackHost, strconv.Itoa(port)) }

// choosePort returns the port remembered in the file if it is free, and else remembers another.
func choosePort(path string) (int, error) {
	if port, err := readNumber(path); err == nil && port > 0 && isFree(port) {
		return port, nil
	}
	for range 100 {
		if port := firstPort + rand.IntN(portCount); isFree(port) {
			return port, os.WriteFile(path, []byte(strconv.Itoa(port)+"\n"), 0o600)
		}
	}
	return 0, errors.New("found no free port on " + loopbackHost)
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", loopback(port))
	return err == nil && listener.Close() == nil
}
