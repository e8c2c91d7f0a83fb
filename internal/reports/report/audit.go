package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/ledger"
)

// Record is a row of history: one record of the log and what it did.
type Record struct {
	Cluster    string          `json:"cluster"`
	Sequence   int64           `json:"sequence"`
	Offset     int64           `json:"offset" doc:"The record's Kafka offset."`
	RecordedAt time.Time       `json:"recorded_at"`
	Sender     string          `json:"sender"`
	Hash       string          `json:"hash"`
	Time       time.Time       `json:"time"`
	Type       string          `json:"type"`
	Source     string          `json:"source"`
	ID         string          `json:"id"`
	Import     string          `json:"import"`
	Inferred   bool            `json:"inferred"`
	Data       json.RawMessage `json:"data" doc:"As it was sent."`
	Outcome    string          `json:"outcome" enum:"applied,duplicate,conflict,rejected,stays_void,nothing_to_void,superseded"`
	Voids      int64           `json:"voids,omitempty" doc:"The sequence of the event that this one cancelled."`
	VoidedBy   int64           `json:"voided_by,omitempty" doc:"The sequence of the void that cancelled this event."`
	Bytes      []byte          `json:"bytes,omitempty" doc:"A rejected record, whole."`
	Postings   []Posting       `json:"postings" nullable:"false"`
	// Anomalies are those that the record raised or resolved, as they stood just after it.
	Anomalies []Anomaly `json:"anomalies" nullable:"false"`
}

// Event returns that of a record which was not rejected, without its other attributes.
func (r *Record) Event() (*events.Event, error) {
	text, err := json.Marshal(map[string]any{
		"specversion": "1.0", "id": r.ID, "source": r.Source, "subject": r.Cluster, "type": r.Type, "time": r.Time.UTC(), "data": r.Data,
	})
	if err != nil {
		return nil, err
	}
	return events.Decode(text)
}

// Posting is a signed change to one book at one instant.
type Posting struct {
	Time      time.Time `json:"time"`
	Book      string    `json:"book" enum:"capacity,allocated,reserved,pending,preempted"`
	Label     string    `json:"label"`
	Node      string    `json:"node"`
	Container string    `json:"container"`
	Owner
	Count     int64   `json:"count" doc:"The change in the number of nodes or containers in the book."`
	Resources Amounts `json:"resources"`
}

// Cause names the record behind an anomaly.
type Cause struct {
	Source   string `json:"source"`
	ID       string `json:"id"`
	Sequence int64  `json:"sequence"`
}

// Anomaly is a row of anomalies, and the data of a record on the anomalies topic.
type Anomaly struct {
	ID               string    `json:"id"`
	Cluster          string    `json:"cluster"`
	Kind             string    `json:"kind"`
	Time             time.Time `json:"time"`
	Resolved         bool      `json:"resolved"`
	Cause            Cause     `json:"cause"`
	RaisedSequence   int64     `json:"raised_sequence"`
	ResolvedSequence int64     `json:"resolved_sequence,omitempty"`
	Node             string    `json:"node,omitempty"`
	Container        string    `json:"container,omitempty"`
	Requested        Amounts   `json:"requested,omitzero"`
	Applied          Amounts   `json:"applied,omitzero"`
	Shortfall        Amounts   `json:"shortfall,omitzero"`
	Lost             Amounts   `json:"lost,omitzero" doc:"What a container held when its node was removed."`
	Reason           string    `json:"reason,omitempty" doc:"Why a record was rejected."`
	Acknowledged     bool      `json:"acknowledged,omitempty" doc:"Someone has marked it as seen."`
	Sentence         string    `json:"sentence,omitempty" doc:"What happened, for people. Its wording may change."`
}

// Explain says what an anomaly means.
func (a Anomaly) Explain() string {
	holder := "container " + a.Container
	if a.Container == "" {
		holder = "node " + a.Node
	}
	switch ledger.Kind(a.Kind) {
	case ledger.Clamped:
		return fmt.Sprintf("Asked to take %s from %s, which could give %s: short by %s.",
			a.Requested.describe(false, a.Shortfall), holder, cmp.Or(a.Applied.describe(false, a.Shortfall), "none of it"), a.Shortfall.Describe())
	case ledger.Overcommitted:
		return fmt.Sprintf("Node %s has more allocated than its capacity, by %s.", a.Node, a.Shortfall.Describe())
	case ledger.UnknownNode:
		return fmt.Sprintf("Node %s was not present, so no capacity changed.", a.Node)
	case ledger.UnknownContainer:
		return fmt.Sprintf("Container %s had not begun, so the books did not change.", a.Container)
	case ledger.AlreadyReleased:
		return fmt.Sprintf("Container %s had already been released, so the books did not change.", a.Container)
	case ledger.NodeLost:
		return fmt.Sprintf("Container %s (%s) stopped counting when node %s was removed.", a.Container, cmp.Or(a.Lost.Describe(), "empty"), a.Node)
	case ledger.Conflict:
		return fmt.Sprintf("Source %s sent id %s again with other content; the first stands.", a.Cause.Source, a.Cause.ID)
	case ledger.Rejected:
		return fmt.Sprintf("The record was refused: %s.", a.Reason)
	default:
		return fmt.Sprintf("It concerns %s.", holder)
	}
}

// Import is a row of imports: what one run sent to one cluster.
type Import struct {
	Import        string           `json:"import"`
	Cluster       string           `json:"cluster"`
	Sources       []string         `json:"sources" nullable:"false"`
	Sender        string           `json:"sender"`
	RecordedAt    time.Time        `json:"recorded_at"`
	FirstSequence int64            `json:"first_sequence"`
	LastSequence  int64            `json:"last_sequence"`
	FirstTime     time.Time        `json:"first_time,omitzero"`
	LastTime      time.Time        `json:"last_time,omitzero"`
	Records       int64            `json:"records"`
	Outcomes      map[string]int64 `json:"outcomes"`
	Voided        int64            `json:"voided" doc:"How many of its events have since been voided."`
	OpenAnomalies map[string]int64 `json:"open_anomalies" doc:"By kind, those that its records raised."`
	// Unplaced is given only when one import is asked for, and none of it is voided.
	Unplaced Fractions `json:"unplaced,omitempty" doc:"The share of its allocated usage with no node, or on one that never had capacity."`

	// The rest is absent if the events only carry an import's id, and nothing else is on record of it.
	State    string            `json:"state,omitempty" enum:"standing,unfinished,voided"`
	Files    []ImportFile      `json:"files,omitempty" nullable:"false"`
	Settings map[string]string `json:"settings,omitempty" doc:"The flags that decided how the files were read."`
	TakenAt  time.Time         `json:"taken_at,omitzero" doc:"When its input was taken."`
}

// ImportFile is a file that an import read.
type ImportFile struct {
	Name    string `json:"name"`
	Format  string `json:"format"`
	SHA256  string `json:"sha256"`
	Invalid int64  `json:"invalid,omitempty" doc:"How many lines were left out."`
	Skipped string `json:"skipped,omitempty" doc:"Those lines, as in 3,7-9."`
}
