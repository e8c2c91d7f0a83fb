package server

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// Names come from events, so the number of series that they can make is capped.
const (
	maxLabelSeries   = 10_000
	maxClusterSeries = 500
)

var (
	nodesGauge    = gaugeDesc("label_active_nodes", "Nodes that add to a label's capacity.", "cluster", "label")
	openGauge     = gaugeDesc("open_anomalies", "Open anomalies, by kind.", "kind")
	unseenGauge   = gaugeDesc("unacknowledged_anomalies", "Open anomalies that nobody has acknowledged, by kind.", "kind")
	coveredGauge  = gaugeDesc("cluster_covered_until_timestamp_seconds", "The latest time that a source of a cluster has covered.", "cluster")
	recordedGauge = gaugeDesc("cluster_last_record_timestamp_seconds", "When a cluster's last event was recorded.", "cluster")
	omittedGauge  = gaugeDesc("omitted_series", "Series that this scrape left out, because there are too many clusters, labels or resources.")

	availableGauge = newBookGauge("available", "What is free on a label's nodes, where that is known", func(l *state.Label) report.Amounts { return state.Known(l.Available) })
	bookGauges     = []bookGauge{
		newBookGauge("capacity", "What a label's active nodes have", func(l *state.Label) report.Amounts { return l.Capacity }),
		newBookGauge("allocated", "What a label's allocated containers hold", func(l *state.Label) report.Amounts { return l.Allocated }),
		newBookGauge("reserved", "What is reserved on a label", func(l *state.Label) report.Amounts { return l.Reserved }),
		newBookGauge("pending", "What a label's waiting containers ask for", func(l *state.Label) report.Amounts { return l.Pending }),
		availableGauge,
		newBookGauge("overcommitted", "Allocated less capacity, or 0", func(l *state.Label) report.Amounts { return l.Overcommitted }),
	}
)

type bookGauge struct {
	desc    *prometheus.Desc
	amounts func(*state.Label) report.Amounts
}

func newBookGauge(book, help string, amounts func(*state.Label) report.Amounts) bookGauge {
	return bookGauge{gaugeDesc("label_"+book, help+", in cores, bytes or devices.", "cluster", "label", "resource"), amounts}
}

// labels gives each label whole or not at all, those with the most nodes first, and returns how many series it left out.
// A resource that is in any of a label's books has a series in all of them, so that ratios have both their sides.
func (s scrape) labels(labels []state.Label) (omitted int) {
	slices.SortStableFunc(labels, func(a, b state.Label) int { return cmp.Compare(b.ActiveNodes, a.ActiveNodes) })
	seriesLeft := maxLabelSeries
	for i := range labels {
		label, named := &labels[i], report.Amounts{}
		for _, book := range bookGauges {
			maps.Copy(named, book.amounts(label))
		}
		series := 1 + len(named)*len(bookGauges)
		if series > seriesLeft {
			omitted += series
			continue
		}
		seriesLeft -= series
		name := render.LabelName(label.Label) // Prometheus takes "" for no label at all.
		s.gauge(nodesGauge, float64(label.ActiveNodes), label.Cluster, name)
		for _, book := range bookGauges {
			if book.desc == availableGauge.desc && label.Available == nil {
				continue
			}
			for resource := range named {
				amount, _ := book.amounts(label).Rat(resource).Float64()
				s.gauge(book.desc, amount, label.Cluster, name, resource)
			}
		}
	}
	return omitted
}

// clusters returns how many series it left out.
func (s scrape) clusters(clusters []report.ClusterStatus) (omitted int) {
	given := 0
	for _, cluster := range clusters {
		var last time.Time
		for _, source := range cluster.Sources {
			if source.RecordedAt.After(last) {
				last = source.RecordedAt
			}
		}
		if last.IsZero() {
			continue // Only rejected records have named it.
		}
		if given++; given <= maxClusterSeries {
			s.gauge(recordedGauge, float64(last.UnixMilli())/1000, cluster.Cluster)
		}
	}
	return max(0, given-maxClusterSeries)
}

func (s scrape) anomalies(clusters []report.ClusterStatus) {
	for _, kind := range ledger.Kinds() {
		var open int64
		for _, cluster := range clusters {
			open += cluster.OpenAnomalies[string(kind)]
		}
		s.gauge(openGauge, float64(open), string(kind))
	}
}

func (s scrape) unacknowledged(counts []query.AnomalyCount) {
	byKind := map[string]int64{}
	for _, count := range counts {
		byKind[count.Values[0]] = count.Count
	}
	for _, kind := range ledger.Kinds() {
		s.gauge(unseenGauge, float64(byKind[string(kind)]), string(kind))
	}
}

// coverage returns how many series it left out.
func (s scrape) coverage(clusters []query.ClusterCoverage) (omitted int) {
	clusters = slices.DeleteFunc(clusters, func(c query.ClusterCoverage) bool { return c.Until.IsZero() })
	for _, c := range clusters[:min(len(clusters), maxClusterSeries)] {
		s.gauge(coveredGauge, float64(c.Until.UnixMilli())/1000, c.Cluster)
	}
	return max(0, len(clusters)-maxClusterSeries)
}
