package query

import (
	"cmp"
	"encoding/json"
	"math/big"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/planner"
)

// Settings is the configuration in force at an instant. Its keys are a cluster and a label.
type Settings struct {
	Named       map[Key]bool                // the labels that an event has named
	Shared      map[Key]bool                // those that are not exclusive
	Shares      map[Key]map[string]*big.Rat // by queue
	Calculators map[string]string           // by cluster, where one was set
}

// Settings returns that of the question's clusters.
func (v *View) Settings(at int64) (*Settings, error) {
	all := &Settings{map[Key]bool{}, map[Key]bool{}, map[Key]map[string]*big.Rat{}, map[string]string{}}
	var label Key
	var kind, queue, value string
	s := v.statement()
	where := append(s.inCluster("cluster"), "time <= "+number(at), "sequence <= "+number(v.asOf), v.voidedBy("s.sequence")+" IS NULL")
	return all, s.each(`SELECT DISTINCT ON (cluster, kind, label, queue) cluster, kind, label, queue, value FROM settings s
		WHERE `+where.String()+` ORDER BY cluster, kind, label, queue, time DESC, sequence DESC`,
		[]any{&label.Cluster, &kind, &label.Label, &queue, &value}, func() error {
			switch kind {
			case "calculator":
				all.Calculators[label.Cluster] = value
				return nil
			case "exclusive":
				all.Shared[label] = value == "false"
			case "share":
				if all.Shares[label] == nil {
					all.Shares[label] = map[string]*big.Rat{}
				}
				all.Shares[label][queue], _ = new(big.Rat).SetString(value)
			}
			all.Named[label] = true
			return nil
		})
}

// NodeLabels returns the label that the events of each of some nodes had last given it. An absent node has no posting that could tell.
func (v *View) NodeLabels(nodes []Key, at int64) (map[Key]string, error) {
	s, labels := v.statement(), map[Key]string{}
	if len(nodes) == 0 {
		return labels, nil
	}
	names, clusters := report.Map(nodes, func(k Key) string { return k.Node }), report.Map(nodes, func(k Key) string { return k.Cluster })
	var node Key
	var label string
	return labels, s.each(`SELECT cluster, name, given.label FROM unnest(`+s.texts(names)+`, `+s.texts(clusters)+`) k (name, cluster)
		JOIN nodes n USING (name, cluster), LATERAL (
			SELECT label FROM `+planner.Fenced(`SELECT `+eventAt("j.sequence")+` -> 'data' ->> 'label' AS label FROM `+planner.Fenced(`
				SELECT sequence FROM journal j WHERE j.node = n.id AND j.time <= `+number(at)+` AND `+v.stands("j")+`
				ORDER BY j.time DESC, j.sequence DESC`)+` j`)+` latest WHERE label IS NOT NULL LIMIT 1) given`, []any{&node.Cluster, &node.Node, &label}, func() error {
		labels[node] = events.NormalizeLabel(label)
		return nil
	})
}

// Facts returns, in log order, a cluster's standing events of some types that post nothing, after a sequence.
func (v *View) Facts(cluster string, after int64, types ...events.Type) ([]recall.Entry, error) {
	s := v.statement()
	return s.factsOfAll("f.cluster = "+s.text(cluster)+" AND f.sequence > "+number(after), types...)
}

// Statuses says what the ledger has heard of each cluster, whatever the filters.
func (v *View) Statuses() ([]report.ClusterStatus, error) {
	configured, err := v.Settings(v.Now.UnixMilli())
	if err != nil {
		return nil, err
	}
	clusters := []report.ClusterStatus{}
	var cluster report.ClusterStatus
	var source report.SourceStatus
	var open json.RawMessage
	err = v.statement().each(`SELECT cluster, min(first_time) OVER own, max(last_time) OVER own, coalesce(open.kinds, '{}'),
			source, records, sequence, j.time, j.recorded_at
		FROM (
			SELECT cluster, source, min(first_time) AS first_time, max(last_time) AS last_time, sum(records) AS records, max(last_sequence) AS sequence
			FROM origins WHERE NOT of_facts GROUP BY cluster, source
		) sources JOIN journal j USING (sequence) LEFT JOIN (
			SELECT cluster, jsonb_object_agg(kind, anomalies) AS kinds
			FROM (SELECT cluster, kind, count(*) AS anomalies FROM anomalies an WHERE `+v.isOpen()+` GROUP BY cluster, kind) counts GROUP BY cluster
		) open USING (cluster)
		WINDOW own AS (PARTITION BY cluster) ORDER BY cluster, source`,
		[]any{
			&cluster.Cluster, v.asTime(&cluster.FirstTime), v.asTime(&cluster.LastTime), &open,
			&source.Source, &source.Records, &source.Sequence, v.asTime(&source.Time), v.asTime(&source.RecordedAt),
		}, func() error {
			if len(clusters) == 0 || clusters[len(clusters)-1].Cluster != cluster.Cluster {
				cluster.Calculator, cluster.Sources = cmp.Or(configured.Calculators[cluster.Cluster], events.CalculatorDominant), []report.SourceStatus{}
				clusters = append(clusters, cluster)
			}
			last := &clusters[len(clusters)-1]
			if source.Source != "" { // Rejected records have none.
				last.Sources = append(last.Sources, source)
			}
			return json.Unmarshal(open, &last.OpenAnomalies)
		})
	return clusters, err
}
