package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/projections"
	"github.com/allocledger/allocledger/projections/query"
)

// scrapeLimit is for each of Postgres and Kafka, so that a scrape ends within Prometheus's default of 10 s.
const scrapeLimit = 4 * time.Second

var (
	upGauge          = gaugeDesc("dependency_up", "Whether Postgres or Kafka answered this scrape.", "dependency")
	leadingGauge     = gaugeDesc("projector_leading", "Whether this instance is the one that projects.")
	brokenGauge      = gaugeDesc("log_broken", "Whether the log in Kafka no longer matches the books.")
	unsafeGauge      = gaugeDesc("topic_unsafe", "Whether writes are refused because the events topic is not known to keep every record.")
	sequenceGauge    = gaugeDesc("sequence", "The last sequence in the reports.")
	lagGauge         = gaugeDesc("lag_records", "Kafka offsets that are not yet in the reports.")
	lagSecondsGauge  = gaugeDesc("lag_seconds", "How long ago the oldest record that is not yet in the reports was recorded.")
	strayGauge       = gaugeDesc("stray_records", "Records on added partitions, which are not in the books.")
	unpublishedGauge = gaugeDesc("unpublished_anomalies", "Raisings and resolvings that are not yet on the anomalies topic.")
)

func gaugeDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("allocledger_"+name, help, labels, nil)
}

// scrape takes the gauges of one scrape.
type scrape chan<- prometheus.Metric

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) flag(desc *prometheus.Desc, on bool, labels ...string) {
	s.gauge(desc, map[bool]float64{true: 1}[on], labels...)
}

// probes asks Postgres and Kafka at each scrape. What cannot be found out is left out, rather than given as zero.
type probes struct {
	store     *projections.Store
	log       *kafkalog.Topic
	projector *projections.Projector
	leader    *leader
	budgets   budgetCache
}

// Describe names nothing, since which gauges there are depends on what answers.
func (*probes) Describe(chan<- *prometheus.Desc) {}

func (p *probes) Collect(metrics chan<- prometheus.Metric) {
	out, health := scrape(metrics), p.projector.Health()
	out.flag(leadingGauge, health.Leading)
	out.flag(brokenGauge, health.Broken != nil)
	books, err := p.askPostgres(out)
	out.flag(upGauge, err == nil, "postgres")
	out.flag(upGauge, p.askKafka(out, books) == nil, "kafka")
}

func (p *probes) askPostgres(out scrape) (*query.Head, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	published := p.leader.published.Load()
	return projections.Ask(ctx, p.store, report.Question{}, func(v *query.View) (*query.Head, error) {
		out.gauge(sequenceGauge, float64(v.Head.Sequence))
		if published != nil {
			unpublished, err := v.CountAnomalyChanges(*published)
			if err != nil {
				return nil, err
			}
			out.gauge(unpublishedGauge, float64(unpublished))
		}
		labels, err := state.Labels.Answer(v, state.Params{})
		if err != nil {
			return nil, err
		}
		clusters, err := v.Statuses()
		if err != nil {
			return nil, err
		}
		unseen, err := v.CountAnomalies(query.AnomalyFilter{Unacknowledged: true}, "kind")
		if err != nil {
			return nil, err
		}
		coverage, err := v.Coverage()
		if err != nil {
			return nil, err
		}
		out.anomalies(clusters)
		out.unacknowledged(unseen)
		out.gauge(omittedGauge, float64(out.labels(labels.Rows)+out.clusters(clusters)+out.coverage(coverage)+p.budgets.collect(v, out)))
		return &v.Head, nil
	})
}

func (p *probes) askKafka(out scrape, books *query.Head) error {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	end, err := p.log.End(ctx)
	if err != nil {
		return err
	}
	if err := p.log.CheckSafe(ctx); ctx.Err() == nil {
		out.flag(unsafeGauge, err != nil)
	}
	if stray, err := p.log.StrayRecords(ctx); err == nil {
		out.gauge(strayGauge, float64(stray))
	}
	if books != nil && end >= books.NextOffset {
		out.gauge(lagGauge, float64(end-books.NextOffset))
		if waited, err := p.waited(ctx, books, end); err == nil {
			out.gauge(lagSecondsGauge, waited.Seconds())
		}
	}
	return nil
}

// waited is the age of the first record that the books lack. On an idle ledger it is zero, however old the last one is.
func (p *probes) waited(ctx context.Context, books *query.Head, end int64) (time.Duration, error) {
	if end == books.NextOffset {
		return 0, nil
	}
	stamp, found, err := p.log.FirstTime(ctx, books.NextOffset)
	if !found {
		return 0, err
	}
	return max(0, time.Since(time.UnixMilli(max(stamp, books.RecordedAt.UnixMilli())))), nil
}
