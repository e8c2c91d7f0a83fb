package events

// AnomalyAcknowledged marks an anomaly as seen. Its subject is the anomaly's cluster, or AllClusters.
const AnomalyAcknowledged Type = "anomaly.acknowledged"

// Acknowledgement is the data of AnomalyAcknowledged.
type Acknowledgement struct{ Anomaly string }

var anomalyAcknowledged = fact(
	withReason(Definition{Type: AnomalyAcknowledged, since: 2, Help: "Someone has seen an anomaly. It stays open."}),
	required("anomaly", aName, func(a *Acknowledgement) *string { return &a.Anomaly }, "the anomaly's id"),
)

func (*Acknowledgement) check() error { return nil }

// Index implements Indexed.
func (a *Acknowledgement) Index() Index { return Index{Key: a.Anomaly} }
