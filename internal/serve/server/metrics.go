package server

import (
	"maps"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/resources"
)

const (
	// Anyone who can send an event can name a resource, so only this many get a count of their own.
	maxClampedResources = 64
	otherResources      = "<other>"
)

var latencyBuckets = []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

// metrics counts only what the live projector commits, so a rebuild inflates nothing.
type metrics struct {
	handler                  http.Handler
	outcomes, raised, clamps *prometheus.CounterVec
	replicaReads             *prometheus.CounterVec
	clampedResources         map[string]bool
	batches                  prometheus.Histogram
	requests                 *prometheus.HistogramVec
}

func newMetrics(version string, gauges prometheus.Collector) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	with.NewGauge(prometheus.GaugeOpts{
		Name: "allocledger_build_info", Help: "Always 1, with this instance's version.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	m := &metrics{
		handler:          promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		outcomes:         counter("allocledger_records_total", "Records that this instance has projected, by outcome.", "outcome"),
		raised:           counter("allocledger_anomalies_total", "Anomalies that this instance has raised, by kind.", "kind"),
		clamps:           counter("allocledger_clamps_total", "Times that a resource would have gone below zero and stopped there.", "resource"),
		clampedResources: map[string]bool{},
		replicaReads: with.NewCounterVec(prometheus.CounterOpts{
			Name: "allocledger_replica_reads_total", Help: "Reports that were put to a replica, by whether it answered or was passed over.",
		}, []string{"replica", "outcome"}),
		batches: with.NewHistogram(prometheus.HistogramOpts{
			Name: "allocledger_batch_duration_seconds", Help: "Time to apply the rules to a batch and commit it.", Buckets: latencyBuckets,
		}),
		requests: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "allocledger_http_request_duration_seconds", Help: "Time to answer a request, by route and status.", Buckets: latencyBuckets,
		}, []string{"route", "code"}),
	}
	// A counter that first appears at 1 shows no increase.
	for _, outcome := range ledger.Outcomes() {
		m.outcomes.WithLabelValues(string(outcome))
	}
	for _, kind := range ledger.Kinds() {
		m.raised.WithLabelValues(string(kind))
	}
	for _, resource := range []string{resources.CPU, resources.Memory, resources.GPU} {
		m.clampsOf(resource)
	}
	return m
}

// count is called by one goroutine at a time.
func (m *metrics) count(commit projections.Commit) {
	m.batches.Observe(commit.Took.Seconds())
	for outcome, count := range commit.Outcomes {
		m.outcomes.WithLabelValues(string(outcome)).Add(float64(count))
	}
	for kind, count := range commit.Raised {
		m.raised.WithLabelValues(string(kind)).Add(float64(count))
	}
	for _, resource := range slices.Sorted(maps.Keys(commit.Clamps)) {
		m.clampsOf(resource).Add(float64(commit.Clamps[resource]))
	}
}

func (m *metrics) clampsOf(resource string) prometheus.Counter {
	if !m.clampedResources[resource] && len(m.clampedResources) == maxClampedResources {
		return m.clamps.WithLabelValues(otherResources)
	}
	m.clampedResources[resource] = true
	return m.clamps.WithLabelValues(resource)
}

// timed labels a request with the pattern that it matched, never its path, so that callers cannot add series.
func (m *metrics) timed(routes http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.requests, routes, promhttp.WithLabelFromRequest("route", func(request *http.Request) string {
		switch request.Pattern {
		case "GET /{$}", "GET /console/{file...}":
			return "console"
		case "", "/":
			return "unknown"
		}
		if request.Method == http.MethodConnect {
			return "unknown" // When the mux redirects one of these, it gives the path as the pattern.
		}
		return request.Pattern
	}))
}
