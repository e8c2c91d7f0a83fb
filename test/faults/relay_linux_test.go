package faults

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// relay stands between an instance and one of the test's servers, where the network would.
type relay struct {
	t        *testing.T
	listener net.Listener
	server   string
	read     func(io.Reader) ([]byte, error)
	rewrite  func(response []byte) []byte

	mutex sync.Mutex
	links []*link
	down  bool
	trap  *trap
}

// link is one connection through a relay.
type link struct {
	client, server   net.Conn
	stalled, cutting atomic.Bool
	opening          []byte // the start of what the client has sent
}

type matcher func(l *link, request []byte) bool

// trap springs once, on a request that matches.
type trap struct {
	matches       matcher
	before, after func(*link) // the request is passed on
	sprung        chan struct{}
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	r := &relay{t: t, listener: listener, server: server}
	t.Cleanup(func() {
		_ = listener.Close()
		r.setDown(true)
	})
	return r
}

// relayPostgres also returns the database's URL through the relay.
func (s *site) relayPostgres() (*relay, string) {
	address, err := url.Parse(s.postgres)
	must.OK(s.t, err)
	r := newRelay(s.t, address.Host)
	r.read = func(from io.Reader) ([]byte, error) {
		chunk := make([]byte, 16<<10)
		count, err := from.Read(chunk)
		return chunk[:count], err
	}
	go r.accept()
	address.Host = r.listener.Addr().String()
	return r, address.String()
}

// relayKafka puts its own port in the broker's answers, or clients would go round it.
func (s *site) relayKafka() (*relay, []string) {
	if len(s.kafka.Brokers) > 1 || !strings.HasPrefix(s.kafka.Brokers[0], "127.0.0.1:") {
		testenv.Missing(s.t, "this case needs one broker, at 127.0.0.1")
	}
	r := newRelay(s.t, s.kafka.Brokers[0])
	own := r.listener.Addr().String()
	onWire := func(address string) []byte {
		host, digits, _ := strings.Cut(address, ":")
		port, err := strconv.ParseUint(digits, 10, 16)
		must.OK(s.t, err)
		return binary.BigEndian.AppendUint32([]byte(host), uint32(port))
	}
	advertised, relayed := onWire(r.server), onWire(own)
	r.read, r.rewrite = readFrame, func(response []byte) []byte { return bytes.ReplaceAll(response, advertised, relayed) }
	go r.accept()
	return r, []string{own}
}

func readFrame(from io.Reader) ([]byte, error) {
	size := make([]byte, 4)
	if _, err := io.ReadFull(from, size); err != nil {
		return nil, err
	}
	frame := slices.Concat(size, make([]byte, binary.BigEndian.Uint32(size)))
	_, err := io.ReadFull(from, frame[4:])
	return frame, err
}

func (r *relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		if l := r.connect(client); l != nil {
			go r.carry(l, l.client, l.server)
			go r.carry(l, l.server, l.client)
		}
	}
}

func (r *relay) connect(client net.Conn) *link {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.down {
		if server, err := net.Dial("tcp", r.server); err == nil {
			r.links = append(r.links, &link{client: client, server: server})
			return r.links[len(r.links)-1]
		}
	}
	_ = client.Close()
	return nil
}

// carry passes nothing on once the link is stalled, not even that one end has closed.
func (r *relay) carry(l *link, from, to net.Conn) {
	for {
		message, err := r.read(from)
		if l.stalled.Load() {
			return
		}
		if err != nil || l.cutting.Load() {
			l.cut()
			return
		}
		var sprung *trap
		if from == l.client {
			sprung = r.spring(l, message)
		} else if r.rewrite != nil {
			message = r.rewrite(message)
		}
		if sprung != nil {
			sprung.before(l)
		}
		_, _ = to.Write(message) // The next read meets the same failure.
		if sprung != nil {
			sprung.after(l)
			close(sprung.sprung)
		}
	}
}

func (r *relay) spring(l *link, request []byte) (sprung *trap) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(l.opening) < 32<<10 {
		l.opening = append(l.opening, request...)
	}
	if r.trap != nil && r.trap.matches(l, request) {
		sprung, r.trap = r.trap, nil
	}
	return sprung
}

func (r *relay) set(matches matcher, before, after func(*link)) <-chan struct{} {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.trap = &trap{matches, before, after, make(chan struct{})}
	return r.trap.sprung
}

func (r *relay) disarm() { r.set(func(*link, []byte) bool { return false }, nil, nil) }

// on acts just before the server gets a request. The channel is closed once it has.
func (r *relay) on(matches matcher, act func()) <-chan struct{} {
	return r.set(matches, func(*link) { act() }, func(*link) {})
}

// stallAfter lets the server get a request, and then leaves its connection open and silent for ever.
func (r *relay) stallAfter(matches matcher) {
	r.t.Helper()
	await(r.t, r.set(matches, (*link).stall, func(*link) {}), "a request to stall")
}

// cutAfter lets the server get a request and answer it, and closes the connection in place of passing the answer on.
func (r *relay) cutAfter(matches matcher) {
	r.t.Helper()
	await(r.t, r.set(matches, func(l *link) { l.cutting.Store(true) }, func(*link) {}), "a request to cut")
}

// stallAll is a firewall that forgets the connections that are open. New ones work.
func (r *relay) stallAll() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, l := range r.links {
		l.stall()
	}
}

func (l *link) stall() { l.stalled.Store(true) }

func (l *link) cut() {
	_ = l.client.Close()
	_ = l.server.Close()
}

func (r *relay) setDown(down bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.down = down; down {
		for _, l := range r.links {
			l.cut()
		}
		r.links = nil
	}
}

func kafkaRequest(key kmsg.Key, topic string) matcher {
	return func(_ *link, request []byte) bool {
		return kmsg.Key(binary.BigEndian.Uint16(request[4:])) == key && bytes.Contains(request, []byte(topic))
	}
}

func sends(statement string) matcher {
	return func(_ *link, request []byte) bool { return bytes.Contains(request, []byte(statement)) }
}

func (l *link) isProjectorsWriter() bool {
	return bytes.Contains(l.opening, []byte("pg_try_advisory_lock"))
}

func projectorSends(statement string) matcher {
	return func(l *link, request []byte) bool {
		return l.isProjectorsWriter() && bytes.Contains(request, []byte(statement))
	}
}

// projectorLooksUp knows the projector's second connection by its prepared statements, which reports do not use.
func projectorLooksUp(l *link, _ []byte) bool {
	return bytes.Contains(l.opening, []byte("stmtcache_")) && !l.isProjectorsWriter()
}
