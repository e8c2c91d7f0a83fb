package api

import (
	"cmp"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// CollectorHandler gives a collector's metrics to those whom the guard lets read its cluster.
func CollectorHandler(guard Guard, cluster string, metrics http.Handler) http.Handler {
	a := &API{Guard: guard, spools: spoolSpaces{memory: semaphore.NewWeighted(spoolMemoryBytes)}}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.guarded(readers, func(c *call) error {
		if err := cmp.Or(c.caller.checkCluster(cluster), c.refuseBody()); err != nil {
			return err
		}
		metrics.ServeHTTP(c.out, c.Request)
		return nil
	}))
	return mux
}
