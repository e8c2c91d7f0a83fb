package server

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/api"
	"github.com/allocledger/allocledger/projections"
)

// Migrate brings a database to this version's schema, and reports the progress if that takes a replay.
func Migrate(ctx context.Context, postgresURL string, progress func(report.Progress)) error {
	store, err := projections.Open(ctx, postgresURL, progress)
	if err == nil {
		store.Close()
	}
	return err
}

// logUpgrade logs each stage of an upgrade, and its progress now and then.
func logUpgrade(ctx context.Context, logger *slog.Logger) func(report.Progress) {
	var stage string
	var logged time.Time
	return func(progress report.Progress) {
		if progress.Stage != stage || time.Since(logged) >= 10*time.Second {
			stage, logged = progress.Stage, time.Now()
			logger.InfoContext(ctx, "upgrading the database", "stage", stage, "done", progress.Done, "total", progress.Total)
		}
	}
}

// gate answers through the API once there is one. Until then it says that the process is alive, or a supervisor would
// kill every long upgrade before its end.
type gate struct{ api atomic.Pointer[http.Handler] }

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if ready := g.api.Load(); ready != nil {
		(*ready).ServeHTTP(w, r)
	} else {
		api.Upgrading(w, r)
	}
}
