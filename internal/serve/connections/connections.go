// Package connections bounds how many connections an HTTP server has, in such a way that silent ones keep nobody out.
package connections

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// Limit returns a listener with at most so many open connections. At the limit, a new one takes the place of the one
// whose client has been silent for longest. If the server is working for all of them, the new one is closed.
func Limit(listener *net.TCPListener, limit int) net.Listener {
	return &limited{TCPListener: listener, limit: limit, open: map[*Conn]bool{}}
}

type limited struct {
	*net.TCPListener
	limit int
	clock atomic.Int64 // ticks whenever a client is heard from

	mutex sync.Mutex
	open  map[*Conn]bool
}

func (l *limited) Accept() (net.Conn, error) {
	accepted, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	conn := &Conn{TCPConn: accepted, listener: l}
	conn.hear()
	if excess := l.add(conn); excess != nil {
		_ = excess.Close() // The server finds out from its next read or write.
	}
	return conn, nil
}

// add returns the connection that must go, if there are too many.
func (l *limited) add(conn *Conn) (excess *Conn) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.open[conn] = true; len(l.open) <= l.limit {
		return nil
	}
	excess = conn
	for other := range l.open {
		if other.work.Load() <= 0 && other.heardAt.Load() < excess.heardAt.Load() {
			excess = other
		}
	}
	return excess
}

// Conn is a connection of a limited listener.
type Conn struct {
	*net.TCPConn
	listener *limited
	heardAt  atomic.Int64
	work     atomic.Int32
}

// Working keeps the connection from being replaced until done is called.
func (c *Conn) Working() (done func()) {
	c.work.Add(1)
	return func() { c.work.Add(-1) }
}

// WaitingForClient suspends Working until done is called.
func (c *Conn) WaitingForClient() (done func()) {
	c.work.Add(-1)
	return func() { c.work.Add(1) }
}

func (c *Conn) hear() { c.heardAt.Store(c.listener.clock.Add(1)) }

func (c *Conn) Read(buffer []byte) (int, error) {
	defer c.hear()
	return c.TCPConn.Read(buffer)
}

func (c *Conn) Write(text []byte) (int, error) {
	defer c.hear()
	return c.TCPConn.Write(text)
}

// Close frees the connection's place.
func (c *Conn) Close() error {
	c.listener.mutex.Lock()
	delete(c.listener.open, c)
	c.listener.mutex.Unlock()
	return c.TCPConn.Close()
}

type contextKey struct{}

// Context is the ConnContext of a server on a limited listener, with or without TLS.
func Context(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, contextKey{}, conn)
}

// Of returns the connection of a request to such a server.
func Of(request *http.Request) *Conn { return request.Context().Value(contextKey{}).(*Conn) }
