package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/allocledger/allocledger/internal/kafkalog"
	"github.com/allocledger/allocledger/internal/query"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections"
)

const scrapeLimit = 3 * time.Second

// metrics counts only what the live projector commits, so a rebuild inflates nothing.
type metrics struct {
	handler          http.Handler
	outcomes, raised *prometheus.CounterVec
}

func newMetrics(store *projections.Store, log *kafkalog.Topic, projector *projections.Projector) *metrics {
	m := &metrics{
		outcomes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "allocledger_records_total", Help: "Records that this instance has projected, by outcome.",
		}, []string{"outcome"}),
		raised: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "allocledger_anomalies_total", Help: "Anomalies that this instance has raised, by kind.",
		}, []string{"kind"}),
	}
	for _, outcome := range ledger.Outcomes() {
		m.outcomes.WithLabelValues(string(outcome))
	}
	for _, kind := range ledger.Kinds() {
		m.raised.WithLabelValues(string(kind))
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.outcomes, m.raised, &probes{store, log, projector},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

func (m *metrics) count(commit projections.Commit) {
	for outcome, count := range commit.Outcomes {
		m.outcomes.WithLabelValues(string(outcome)).Add(float64(count))
	}
	for kind, count := range commit.Raised {
		m.raised.WithLabelValues(string(kind)).Add(float64(count))
	}
}

// probes asks Postgres and Kafka at each scrape. What cannot be found out is left out, rather than given as zero.
type probes struct {
	store     *projections.Store
	log       *kafkalog.Topic
	projector *projections.Projector
}

var (
	upGauge       = prometheus.NewDesc("allocledger_dependency_up", "Whether Postgres or Kafka answered this scrape.", []string{"dependency"}, nil)
	leadingGauge  = prometheus.NewDesc("allocledger_projector_leading", "Whether this instance is the one that projects.", nil, nil)
	brokenGauge   = prometheus.NewDesc("allocledger_log_broken", "Whether the log in Kafka no longer matches the books.", nil, nil)
	sequenceGauge = prometheus.NewDesc("allocledger_sequence", "The last sequence in the reports.", nil, nil)
	lagGauge      = prometheus.NewDesc("allocledger_lag_records", "Kafka offsets that are not yet in the reports.", nil, nil)
	strayGauge    = prometheus.NewDesc("allocledger_stray_records", "Records on added partitions, which are not in the books.", nil, nil)
	openGauge     = prometheus.NewDesc("allocledger_open_anomalies", "Open anomalies, by kind.", []string{"kind"}, nil)
)

func (*probes) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{upGauge, leadingGauge, brokenGauge, sequenceGauge, lagGauge, strayGauge, openGauge} {
		out <- gauge
	}
}

func (p *probes) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	flag := func(desc *prometheus.Desc, on bool, labels ...string) {
		gauge(desc, map[bool]int64{true: 1}[on], labels...)
	}
	health := p.projector.Health()
	flag(leadingGauge, health.Leading)
	flag(brokenGauge, health.Broken != nil)

	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	nextOffset, postgresErr := query.Read(ctx, p.store, query.NoParams(), func(q *query.Question) (int64, error) {
		open, err := query.OpenAnomalies(q)
		if err != nil {
			return 0, err
		}
		for _, kind := range ledger.Kinds() {
			var count int64
			for _, byKind := range open {
				count += byKind[string(kind)]
			}
			gauge(openGauge, count, string(kind))
		}
		gauge(sequenceGauge, q.Snapshot().Sequence)
		return q.Snapshot().NextOffset, nil
	})
	flag(upGauge, postgresErr == nil, "postgres")

	ctx, cancel = context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	_, end, kafkaErr := p.log.Bounds(ctx)
	if flag(upGauge, kafkaErr == nil, "kafka"); kafkaErr != nil {
		return
	}
	if postgresErr == nil && end >= nextOffset {
		gauge(lagGauge, end-nextOffset)
	}
	if stray, err := p.log.StrayRecords(ctx); err == nil {
		gauge(strayGauge, stray)
	}
}
