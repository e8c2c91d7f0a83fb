// Package events defines what the ledger records: CloudEvents 1.0 JSON objects, one per Kafka record.
// Decode is the one judge of what is valid, and Encode writes only what Decode accepts.
package events

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/allocledger/allocledger/resources"
)

// The values of Data.Calculator.
const (
	CalculatorDominant = "dominant"
	CalculatorMemory   = "memory"
)

// ReasonPreempted is the reason that makes a release count the container's usage as preempted.
const ReasonPreempted = "preempted"

// The reasons of containers that their cluster ended, beside ReasonPreempted. They change nothing in the books.
const (
	ReasonEvicted  = "evicted"
	ReasonNodeLost = "node_lost"
	ReasonNodeFail = "node_fail" // Slurm's word
)

// ReasonLost marks the removal of a node that its scheduler had not heard from for long.
const ReasonLost = "lost"

// ReasonLastSeen marks the inferred release of a container that was still there when its source last looked.
const ReasonLastSeen = "last seen"

// Event is one thing that happened to one cluster. Source and ID identify it within the cluster.
type Event struct {
	ID      string
	Source  string // who reports
	Cluster string // the CloudEvents subject
	Type    Type
	Time    time.Time // when it happened; kept to the millisecond
	Data    Data
	Fact    Fact // the rest of the data, for a type that posts nothing

	Import   string // the run that sent the event, if any
	Inferred bool   // Time is a guess

	// Extensions holds every other attribute. They are kept and ignored.
	Extensions map[string]json.RawMessage
	// Needs is set by Decode where the first rules would refuse the record: the oldest that accept it.
	Needs Rules
}

// Data holds the fields of the types that make the books. A nil pointer or map is a field that was not given,
// which differs from one given as empty.
type Data struct {
	Node      string
	Container string
	Name      string // a container's name for people
	Reason    string

	Resources *resources.Resources
	Label     *string
	App       *string
	User      *string
	Queue     *string
	Tags      map[string]string

	Active     *bool
	Exclusive  *bool
	Share      json.Number // a fraction from 0 to 1, kept to 18 decimal places
	Calculator string

	Source string // with ID, the event to void
	ID     string
}

// SameContent reports whether two decoded events have the same type, time and data.
func SameContent(a, b *Event) bool {
	return a.Type == b.Type && a.Time.Equal(b.Time) && bytes.Equal(a.DataJSON(), b.DataJSON())
}

// NormalizeLabel trims a label's name and turns the spellings of the default label into "".
func NormalizeLabel(name string) string {
	name = strings.TrimSpace(name)
	if name == "<default>" || name == "<DEFAULT_PARTITION>" {
		return ""
	}
	return name
}
