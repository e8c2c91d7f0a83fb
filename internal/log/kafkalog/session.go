package kafkalog

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
)

// dial makes kafka-go's connections.
func (config Config) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if config.TLS != nil {
		dial = (&tls.Dialer{Config: config.TLS}).DialContext
	}
	conn, err := dial(ctx, network, address)
	if err != nil || config.SASL == nil {
		return conn, err
	}
	return &session{Conn: conn, mechanism: config.SASL, renewAt: time.Now()}, nil
}

// A session logs in ahead of a request whenever that is due. kafka-go logs in only once, and a broker with
// connections.max.reauth.ms hangs up on the first request that comes too late, which leaves a write's outcome unknown.
// kafka-go sends one request at a time and reads its answer, so a write that follows a read starts a request.
type session struct {
	net.Conn
	mechanism  sasl.Mechanism
	renewAt    time.Time // zero if the login lasts
	midRequest bool
}

func (s *session) Read(into []byte) (int, error) {
	s.midRequest = false
	return s.Conn.Read(into)
}

func (s *session) Write(request []byte) (int, error) {
	if !s.midRequest && !s.renewAt.IsZero() && !time.Now().Before(s.renewAt) {
		if err := s.logIn(); err != nil {
			return 0, fmt.Errorf("SASL login with %s: %w", s.mechanism.Name(), err)
		}
	}
	s.midRequest = true
	return s.Conn.Write(request)
}

// logIn runs under the deadline of the request that it precedes.
func (s *session) logIn() error {
	const version = 1 // the first that tells how long a login lasts
	response, err := protocol.RoundTrip(s.Conn, version, 0, clientID, &saslhandshake.Request{Mechanism: s.mechanism.Name()})
	if err != nil {
		return err
	}
	exchange, message, err := s.mechanism.Start(context.Background())
	err = cmp.Or(brokerError(response.(*saslhandshake.Response).ErrorCode), err)
	for done := false; err == nil && !done; {
		if response, err = protocol.RoundTrip(s.Conn, version, 0, clientID, &saslauthenticate.Request{AuthBytes: message}); err != nil {
			return err
		}
		answer := response.(*saslauthenticate.Response)
		if s.renewAt = (time.Time{}); answer.SessionLifetimeMs > 0 {
			// Kafka refuses two logins within a second.
			s.renewAt = time.Now().Add(max(time.Second, time.Duration(answer.SessionLifetimeMs)*time.Millisecond/2))
		}
		if err = brokerError(answer.ErrorCode); err == nil {
			done, message, err = exchange.Next(context.Background(), answer.AuthBytes)
		}
	}
	return err
}
