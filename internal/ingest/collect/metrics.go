package collect

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

type metrics struct {
	polls, invalid     prometheus.Counter
	failures, events   *prometheus.CounterVec
	lastGood, complete prometheus.Gauge
	gap                *prometheus.GaugeVec
	gapSeries          map[[3]string]bool
}

func newMetrics(registry prometheus.Registerer, cluster string) *metrics {
	options := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Name: "allocledger_collector_" + name, Help: help, ConstLabels: prometheus.Labels{"cluster": cluster}}
	}
	counter := func(name, help string) prometheus.CounterOpts { return prometheus.CounterOpts(options(name, help)) }
	gauge := func(name, help string) prometheus.GaugeOpts { return prometheus.GaugeOpts(options(name, help)) }
	with := promauto.With(registry)
	m := &metrics{
		polls:    with.NewCounter(counter("polls_total", "Snapshots of the scheduler that were recorded.")),
		invalid:  with.NewCounter(counter("invalid_events_total", "Events that the ledger would refuse, and records that cannot be read.")),
		failures: with.NewCounterVec(counter("failures_total", "Failed attempts, by the part that failed."), []string{"part"}),
		events:   with.NewCounterVec(counter("events_total", "New events that the ledger took."), []string{"type", "inferred"}),
		lastGood: with.NewGauge(gauge("last_success_timestamp_seconds", "When the last snapshot that was recorded was taken.")),
		complete: with.NewGauge(gauge("snapshot_complete", "1 if that snapshot listed every node and allocated container.")),
		gap: with.NewGaugeVec(gauge("gap", "The scheduler's own total less the ledger's, in cores, bytes or devices."),
			[]string{"label", "book", "resource"}),
	}
	for _, part := range []string{"scheduler", "feed", "ledger"} {
		m.failures.WithLabelValues(part)
	}
	return m
}

func (m *metrics) sent(event *events.Event) {
	m.events.WithLabelValues(string(event.Type), strconv.FormatBool(event.Inferred)).Inc()
}

func (m *metrics) observe(snapshot *sources.Snapshot) {
	m.polls.Inc()
	m.lastGood.Set(float64(snapshot.Time.UnixMilli()) / 1000)
	complete := 0.0
	if snapshot.Complete.Nodes && snapshot.Complete.Allocated && len(snapshot.Complete.ExceptApps) == 0 {
		complete = 1
	}
	m.complete.Set(complete)
}

// setGaps replaces the series one by one, so that a scrape never finds them all missing.
func (m *metrics) setGaps(gaps []Gap) {
	series := map[[3]string]bool{}
	for _, gap := range gaps {
		amount, _ := gap.Amount.Float64()
		m.gap.WithLabelValues(gap.Label, gap.Book, gap.Resource).Set(amount)
		series[[3]string{gap.Label, gap.Book, gap.Resource}] = true
	}
	for old := range m.gapSeries {
		if !series[old] {
			m.gap.DeleteLabelValues(old[:]...)
		}
	}
	m.gapSeries = series
}
