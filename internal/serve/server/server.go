// Package server runs a ledger: the projector, the publisher of anomalies and the HTTP API.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/allocledger/allocledger/internal/log/archive"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/projections"
)

const drainLimit = 20 * time.Second

// Config says what a server connects to and where it listens.
type Config struct {
	Kafka    kafkalog.Config
	Postgres string
	Replicas []string // standbys of Postgres that may answer reports
	Listen   string
	Access   Access
	Local    bool // Kafka and Postgres are local mode's, so status shows their addresses
	Version  string
	Logger   *slog.Logger
	// QueryTimeout is that of api.API.
	QueryTimeout time.Duration
	// BatchRecords and TakeoverAfter are those of projections.Projector.
	BatchRecords  int
	TakeoverAfter time.Duration
}

// Server is a running ledger.
type Server struct {
	access   *loadedAccess
	listener net.Listener
	http     *http.Server
	gate     gate
	store    *projections.Store
	replicas *projections.Replicas
	kafka    *kafkalog.Client
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start returns once the server answers. The context bounds only the start; the server runs until Close.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	access, err := config.Access.load(config.Listen, config.Logger)
	if err != nil {
		return nil, err
	}
	s := &Server{access: access, kafka: kafkalog.Open(config.Kafka)}
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	if s.listener, err = listen(ctx, config.Listen, maxConnections, access.tls); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	var lifetime context.Context
	lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.http = newHTTPServer(lifetime, &s.gate, config.Logger)
	// The server answers once the API is ready, or as soon as an upgrade begins.
	answer := sync.OnceFunc(func() { s.running.Go(func() { s.answer(lifetime, config.Logger) }) })
	logProgress := logUpgrade(ctx, config.Logger)
	s.store, err = projections.Open(ctx, config.Postgres, func(progress report.Progress) {
		answer()
		logProgress(progress)
	})
	if err != nil {
		return nil, err
	}
	if s.replicas, err = s.store.OpenReplicas(lifetime, config.Replicas); err != nil {
		return nil, err
	}
	if err := s.prepareTopics(ctx, config.Logger); err != nil {
		return nil, err
	}
	s.run(ctx, lifetime, config)
	answer()
	return s, nil
}

func (s *Server) answer(ctx context.Context, logger *slog.Logger) {
	if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		logger.ErrorContext(ctx, "the HTTP server stopped", "error", err)
	}
}

// prepareTopics refuses a topic that would lose records. A ledger that has books starts without Kafka, so that they
// can be read and exported, and never makes a new events topic, which would be a log with no start.
func (s *Server) prepareTopics(ctx context.Context, logger *slog.Logger) error {
	nextOffset, err := s.store.NextOffset(ctx)
	if err != nil {
		return err
	}
	hasBooks := nextOffset > 0
	if err = s.kafka.Events().Ensure(ctx, !hasBooks); err == nil && !hasBooks {
		err = archive.CheckFinished(ctx, s.kafka.Events())
	}
	if err == nil {
		err = s.kafka.Anomalies().Ensure(ctx, true)
	} else if isUnsafe(err) {
		if other := s.kafka.Anomalies().CheckSafe(ctx); isUnsafe(other) {
			err = errors.Join(err, other) // One refusal gives all that is to be done.
		}
	}
	if err == nil || isUnsafe(err) || !hasBooks {
		return err
	}
	logger.WarnContext(ctx, "a Kafka topic cannot be checked: reports and export work, but nothing is written to it until it passes", "error", err)
	return nil
}

func isUnsafe(err error) bool {
	_, unsafe := errors.AsType[*kafkalog.UnsafeTopicError](err)
	return unsafe
}

func (s *Server) run(start, ctx context.Context, config Config) {
	projector := &projections.Projector{
		Store: s.store, Log: s.kafka.Events(), Logger: config.Logger, BatchRecords: config.BatchRecords, TakeoverAfter: config.TakeoverAfter,
	}
	leader := newLeader(s.store, s.kafka, config.Logger)
	metrics := newMetrics(config.Version, &probes{store: s.store, log: s.kafka.Events(), projector: projector, leader: leader})
	projector.Lead = leader.run
	projector.Committed = func(commit projections.Commit) {
		metrics.count(commit)
		leader.committed(commit)
	}
	s.replicas.Tried = func(replica string, reason error) {
		outcome := "answered"
		if reason != nil {
			outcome = "passed_over"
			config.Logger.WarnContext(ctx, "a replica was passed over, and the primary answered", "replica", replica, "reason", reason)
		}
		metrics.replicaReads.WithLabelValues(replica, outcome).Inc()
	}
	// No write is taken before the log is known not to be broken.
	_ = projector.CheckLog(start)
	s.running.Go(func() { projector.Run(ctx) })
	s.running.Go(func() { leader.watchPublishing(ctx) })

	stopping := make(chan struct{})
	handler := &api.API{
		Store: s.store, Replicas: s.replicas, Kafka: s.kafka, Projector: projector, Metrics: metrics.handler, Logger: config.Logger,
		Version: config.Version, Guard: s.access.guard, QueryTimeout: config.QueryTimeout, Stopping: stopping,
		PublishingProblem: leader.publishingProblem,
	}
	if config.Local {
		handler.LocalKafka, handler.LocalPostgres = strings.Join(config.Kafka.Brokers, ","), config.Postgres
	}
	s.gate.api.Store(new(metrics.timed(handler.Handler())))
	s.http.RegisterOnShutdown(sync.OnceFunc(func() { close(stopping) }))
}

// URL returns the address of the API.
func (s *Server) URL() string { return s.access.scheme() + "://" + s.listener.Addr().String() }

// Close lets the requests in progress finish, for a while, and then stops everything.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainLimit)
	defer cancel()
	err := s.http.Shutdown(ctx)
	s.stop()
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.http.Close()
	}
	s.running.Wait()
	s.release()
	return err
}

func (s *Server) release() {
	s.kafka.Close()
	if s.listener != nil {
		s.stop()
		_ = s.http.Close()
		_ = s.listener.Close() // The HTTP server has closed it, if it ran.
	}
	if s.replicas != nil {
		s.replicas.Close()
	}
	if s.store != nil {
		s.store.Close()
	}
}
