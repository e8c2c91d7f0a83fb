package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/internal/serve/connections"
)

const (
	headerLimit = 10 * time.Second
	idleLimit   = 2 * time.Minute

	// These two bound the memory of requests that wait.
	maxHeaderBytes = 64 << 10
	maxConnections = 4096
	// A collector is called only by scrapers.
	maxCollectorConnections = 64
)

func listen(ctx context.Context, address string, limit int, security *tls.Config) (net.Listener, error) {
	plain, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	listener := connections.Limit(plain.(*net.TCPListener), limit)
	if security != nil {
		listener = tls.NewListener(listener, security)
	}
	return listener, nil
}

func newHTTPServer(ctx context.Context, handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: headerLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: connections.Context,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}

// CollectorMetrics says where a collector's metrics are served, and to whom.
type CollectorMetrics struct {
	Listen    string
	TokenFile string
	Insecure  bool
}

// Serve returns once it listens. Unlike a ledger, a collector starts even where no scraper could get in,
// since what it misses while it is stopped may be lost.
func (m CollectorMetrics) Serve(ctx context.Context, cluster string, metrics http.Handler, logger *slog.Logger) (stop func(), err error) {
	access := Access{TokenFile: m.TokenFile}
	guard := api.Guard{
		Insecure: m.Insecure, Hosts: access.hosts(m.Listen), Advice: "others need a token, and a collector that was started with --metrics-tokens",
	}
	if guard.Tokens, err = access.openTokens("--metrics-tokens", logger); err != nil {
		return nil, err
	}
	ownerOnly := guard.Tokens == nil && !guard.Insecure
	guard.Hosts.All = !ownerOnly
	listener, err := listen(ctx, m.Listen, maxCollectorConnections, nil)
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	server := newHTTPServer(ctx, api.CollectorHandler(guard, cluster, metrics), logger)
	go func() { _ = server.Serve(listener) }() // It ends only when it is stopped.
	logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	if ownerOnly && !api.IsLoopback(m.Listen) {
		logger.Warn("other users and other machines are refused the metrics; give --metrics-tokens to let a scraper in")
	}
	return func() { _ = server.Close() }, nil
}
