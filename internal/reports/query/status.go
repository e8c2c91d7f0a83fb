package query

import (
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Clusters says what the ledger has heard of each cluster.
func Clusters(q *Question) ([]report.ClusterStatus, error) {
	configured, err := q.settingsAt(q.now.UnixMilli())
	if err != nil {
		return nil, err
	}
	open, err := OpenAnomalies(q)
	if err != nil {
		return nil, err
	}
	clusters := []report.ClusterStatus{}
	var cluster string
	var source report.SourceStatus
	var first, last *int64
	var at, recordedAt int64
	err = q.statement().each(`SELECT cluster, min(first_time) OVER own, max(last_time) OVER own, source, records, sequence, j.time, j.recorded_at
		FROM (
			SELECT cluster, source, min(first_time) AS first_time, max(last_time) AS last_time, sum(records) AS records, max(last_sequence) AS sequence
			FROM origins WHERE NOT of_facts GROUP BY cluster, source
		) sources JOIN journal j USING (sequence)
		WINDOW own AS (PARTITION BY cluster) ORDER BY cluster, source`,
		[]any{&cluster, &first, &last, &source.Source, &source.Records, &source.Sequence, &at, &recordedAt}, func() error {
			if len(clusters) == 0 || clusters[len(clusters)-1].Cluster != cluster {
				status := report.ClusterStatus{
					Cluster: cluster, Calculator: configured.calculatorName(cluster),
					OpenAnomalies: map[string]int64{}, Sources: []report.SourceStatus{},
				}
				if first != nil && last != nil {
					status.FirstTime, status.LastTime = q.time(*first), q.time(*last)
				}
				if open[cluster] != nil {
					status.OpenAnomalies = open[cluster]
				}
				clusters = append(clusters, status)
			}
			// Rejected records have no source.
			if status := &clusters[len(clusters)-1]; source.Source != "" {
				source.Time, source.RecordedAt = q.time(at), q.time(recordedAt)
				status.Sources = append(status.Sources, source)
			}
			return nil
		})
	return clusters, err
}

// OpenAnomalies counts the open anomalies by cluster and kind.
func OpenAnomalies(q *Question) (map[string]map[string]int64, error) {
	open := map[string]map[string]int64{}
	var cluster, kind string
	var count int64
	return open, q.statement().each(`SELECT cluster, kind, count(*) FROM anomalies an WHERE `+q.isOpen()+` GROUP BY cluster, kind`,
		[]any{&cluster, &kind, &count}, func() error {
			if open[cluster] == nil {
				open[cluster] = map[string]int64{}
			}
			open[cluster][kind] = count
			return nil
		})
}
