package local

import (
	"encoding/binary"
	"errors"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	minFrameBytes = 10        // API key, version, correlation id and the client id's length
	maxFrameBytes = 100 << 20 // Apache Kafka's default limit
)

var errNotKafka = errors.New("not a Kafka request")

// guardedConn hangs up on whatever is not Kafka's protocol, such as a browser or a port scanner.
// The broker would panic on an unknown API key, and allocate whatever size a frame claims.
type guardedConn struct {
	net.Conn
	start     [6]byte // a frame's size and API key
	checked   []byte  // the part of start that is not yet handed on
	restBytes int     // of the frame, after start
}

func (c *guardedConn) Read(buffer []byte) (int, error) {
	if len(c.checked) == 0 && c.restBytes == 0 {
		if err := c.checkNextFrame(); err != nil {
			return 0, err
		}
	}
	if len(c.checked) > 0 {
		count := copy(buffer, c.checked)
		c.checked = c.checked[count:]
		return count, nil
	}
	count, err := c.Conn.Read(buffer[:min(len(buffer), c.restBytes)])
	c.restBytes -= count
	return count, err
}

func (c *guardedConn) checkNextFrame() error {
	if _, err := io.ReadFull(c.Conn, c.start[:]); err != nil {
		return err
	}
	size, key := binary.BigEndian.Uint32(c.start[:]), int16(binary.BigEndian.Uint16(c.start[4:]))
	if size < minFrameBytes || size > maxFrameBytes || kmsg.RequestForKey(key) == nil {
		return errNotKafka
	}
	c.checked, c.restBytes = c.start[:], int(size)-2
	return nil
}
