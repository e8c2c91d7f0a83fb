package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// killAndRestart kills at a random moment of work or, one time in five, also at one of the start.
func (s *site) killAndRestart(in *instance, times int) {
	for range times {
		s.load.awaitWrites(in, 1)
		s.dawdle(500 * time.Millisecond)
		in.kill()
		if s.dice.Chance(20) {
			in.launch()
			s.dawdle(300 * time.Millisecond)
			in.kill()
			times++
		}
		in.start()
	}
	s.t.Logf("%d kills", times)
}

func killLedger(t *testing.T, times int) {
	s := newSite(t, begin(t))
	s.killAndRestart(s.serve(1), times)
	s.finish()
}

func TestKillingTheLedger(t *testing.T) { killLedger(t, 5) }

func TestKillingTheLedgerAroundACommit(t *testing.T) {
	s := newSite(t, begin(t))
	relay, postgres := s.relayPostgres()
	in := s.run(s.add(s.kafka.Brokers, postgres))
	for _, statement := range []string{"COPY ", "commit"} {
		s.awaitProgress(in)
		await(t, relay.on(projectorSends(statement), in.kill), statement)
		in.start()
	}
	s.finish()
}

func TestKillingTheFirstMigration(t *testing.T) {
	s := newSite(t, begin(t))
	relay, postgres := s.relayPostgres()
	in := s.add(s.kafka.Brokers, postgres)
	for _, statement := range []string{"CREATE SCHEMA", "CREATE TABLE records", "CREATE OR REPLACE VIEW allocledger.", "commit"} {
		launched := make(chan struct{})
		killed := relay.on(sends(statement), func() {
			<-launched
			in.kill()
		})
		in.launch()
		close(launched)
		await(t, killed, statement)
	}
	s.run(in)
	s.finish()
}

// sendSlowly returns once the server has begun a write whose body is still to come. The function sends the body.
func (in *instance) sendSlowly() (finish func() (code int, err error)) {
	body, feed := io.Pipe()
	begun := make(chan struct{})
	ctx := httptrace.WithClientTrace(context.Background(), &httptrace.ClientTrace{Got100Continue: func() { close(begun) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, in.api().Server+"/v1/events?wait=true", body)
	must.OK(in.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Expect": {"100-continue"}}
	var code int
	answered := make(chan error, 1)
	go func() {
		response, err := web.Do(request)
		if err == nil {
			code, err = response.StatusCode, response.Body.Close()
		}
		answered <- err
	}()
	await(in.t, begun, "the server to ask for the body")
	return func() (int, error) {
		_, err := io.WriteString(feed, spareEvent)
		err = errors.Join(err, feed.Close(), <-answered)
		return code, err
	}
}

// terminate demands that a write in progress is taken and projected, that no new connection is, and that the exit is clean.
func (in *instance) terminate() {
	in.t.Helper()
	address, finish := strings.TrimPrefix(in.api().Server, "http://"), in.sendSlowly()
	in.withdraw()
	in.process.Signal(syscall.SIGTERM)
	must.Eventually(in.t, func() error {
		if conn, err := net.Dial("tcp", address); err == nil {
			return errors.Join(fmt.Errorf("%s still takes connections", address), conn.Close())
		}
		return nil
	})
	if code, err := finish(); err != nil || code != http.StatusOK {
		in.t.Fatalf("the write in progress ended with %d, %v", code, err)
	}
	in.process.Wait().Succeeds()
}

func TestSIGTERMDrains(t *testing.T) {
	s := newSite(t, begin(t))
	in := s.serve(1)
	earlier := len(in.process.Output())
	in.terminate()
	if said := in.process.Output()[earlier:]; strings.Contains(said, "level=ERROR") {
		t.Errorf("a clean stop logged an error:\n%s", said)
	}
	in.start()
	s.finish()
	s.expectNoFailures()
}
