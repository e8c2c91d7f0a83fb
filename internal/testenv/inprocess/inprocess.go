// Package inprocess runs a ledger inside the test binary, where the race detector sees it and no command need be built.
// It stands apart from testenv, which the tests of the server's own parts import.
package inprocess

import (
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Server is a running ledger, and a Shell that calls it.
type Server struct {
	testenv.Shell
	URL    string
	Client *client.Client
	Config server.Config // starts another instance of the same ledger
	Stop   func()        // may be called again
}

// Serve starts a ledger that stops with the test. Unless the configuration says otherwise it has new topics,
// a new database and a free port, and its warnings go to the test's log.
func Serve(t testing.TB, config server.Config) *Server {
	t.Helper()
	if config.Kafka.Brokers == nil {
		config.Kafka = testenv.Kafka(t)
	}
	if config.Postgres == "" {
		config.Postgres = testenv.Postgres(t)
	}
	if config.Listen == "" {
		config.Listen = "127.0.0.1:0"
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	running := must.Get(server.Start(t.Context(), config))(t)
	stop := sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections() // The server would wait for any that has not carried a request.
		if err := running.Close(); err != nil {
			t.Error("stopping the server:", err)
		}
	})
	t.Cleanup(stop)
	url := running.URL()
	return &Server{testenv.NewShell(t).Against(url), url, &client.Client{Server: url}, config, stop}
}
