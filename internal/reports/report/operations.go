package report

import (
	"net/http"
	"time"

	"github.com/allocledger/allocledger/events"
)

// SenderHeader is where a client without a token may say who it is. The journal marks such a name as unverified.
const SenderHeader = "Allocledger-User"

// MaxRequestBytes and MaxRequestEvents limit one request of events, after decompression.
const (
	MaxRequestBytes  = 32 << 20
	MaxRequestEvents = 50_000
)

// Problem is the body of every error answer (RFC 9457).
type Problem struct { //nolint:errname // The RFC's name, which the OpenAPI document shows.
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return p.Detail }

// NewProblem returns an error with its HTTP status.
func NewProblem(status int, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

// SendOptions are the parameters of POST /v1/events.
type SendOptions struct {
	Wait      bool `param:"wait" help:"also wait until the events are in the reports, and give their outcomes; 202 if that times out"`
	SkipKnown bool `param:"skip-known" help:"leave out the events that already stand with the same content"`
}

// Sent is the answer of POST /v1/events.
type Sent struct {
	Accepted int `json:"accepted" doc:"How many events Kafka acknowledged."`
	Known    int `json:"known" doc:"How many were left out because they already stand."`
	// Applied is false if the request did not wait, or the wait timed out.
	Applied bool      `json:"applied" doc:"Whether the events are known to be in the reports."`
	Rows    []Receipt `json:"rows" nullable:"false" doc:"One for each event, in order."`
}

// Receipt says what became of one event.
type Receipt struct {
	Known     bool      `json:"known,omitempty"`
	Offset    *int64    `json:"offset,omitempty"`
	Sequence  int64     `json:"sequence,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Anomalies []Anomaly `json:"anomalies,omitempty" nullable:"false" doc:"Those that the event raised or resolved."`
}

// Standing is a row of POST /v1/events/check: what the ledger knows of an event's source, id and content.
type Standing struct {
	Stands      bool           `json:"stands"`
	Sequence    int64          `json:"sequence,omitempty" doc:"Of the record that stands."`
	CancelledBy []Cancellation `json:"cancelled_by,omitempty" nullable:"false"`
}

// Cancellation names a void that cancelled an event of the same content, or the event that such a one conflicted with.
type Cancellation struct {
	Source   string `json:"source"`
	ID       string `json:"id"`
	Conflict bool   `json:"conflict,omitempty"`
}

// Voided is the answer of POST /v1/void.
type Voided struct {
	Sequence int64            `json:"sequence"`
	Zone     string           `json:"zone" doc:"Of its times and months."`
	Done     bool             `json:"done" doc:"False when the request only asked what would be voided."`
	Events   int64            `json:"events"`
	Types    map[string]int64 `json:"types" doc:"The events by type."`
	Rows     []Record         `json:"rows" nullable:"false" doc:"The newest of the events, at most 20."`

	Withdrawn    bool          `json:"withdrawn,omitempty" doc:"A whole import was named, and it stood."`
	Restored     int64         `json:"restored,omitempty" doc:"How many events of other imports stand again, or follow anew from them."`
	Unended      string        `json:"unended,omitempty" doc:"The container that loses its end and keeps its start."`
	Usage        []MonthChange `json:"usage,omitempty" doc:"The change in allocated usage, for each month that has one."`
	ClosedMonths []string      `json:"closed_months,omitempty" doc:"The closed months that it touches, which the next statement adjusts."`
}

// MonthChange is a change in one month's allocated usage.
type MonthChange struct {
	Month   string  `json:"month" doc:"Such as 2026-03."`
	Seconds Amounts `json:"allocated_seconds"`
}

// Lease is a line of the answer of POST /v1/imports/lock. The lock is given up when the answer ends.
type Lease struct {
	Held bool `json:"held" doc:"False while another import or void has the lock."`
}

// Status is the answer of GET /v1/status.
type Status struct {
	Version    string    `json:"version"`
	Sequence   int64     `json:"sequence"`
	HeadHash   string    `json:"head_hash"`
	RecordedAt time.Time `json:"recorded_at,omitzero" doc:"Of the last record."`
	Lag        *int64    `json:"lag,omitempty" doc:"Kafka offsets not yet in the reports; absent if unknown."`
	Projector  string    `json:"projector" enum:"active,standby,halted" doc:"This instance's role."`
	// Problems is empty when all is well.
	Problems    []string        `json:"problems" nullable:"false"`
	Kafka       string          `json:"kafka,omitempty" doc:"In local mode, the broker's address."`
	Postgres    string          `json:"postgres,omitempty" doc:"In local mode, the database's URL."`
	BillingZone string          `json:"billing_zone,omitempty" doc:"Once billing is configured."`
	Closed      *Closed         `json:"closed,omitempty" doc:"The months that statements stand for."`
	Token       *Token          `json:"token,omitempty" doc:"The caller's, if the ledger has tokens."`
	Rules       Rules           `json:"rules"`
	Topics      Topics          `json:"topics"`
	Clusters    []ClusterStatus `json:"clusters" nullable:"false"`
}

// Token says who the caller is, and what it may do.
type Token struct {
	Name     string   `json:"name"`
	Role     string   `json:"role" enum:"read,write,admin"`
	Clusters []string `json:"clusters,omitempty" nullable:"false" doc:"If it is for only these."`
	Teams    []string `json:"teams,omitempty" nullable:"false" doc:"If it is for only these."`
}

// Rules gives versions of the rules by which records are judged.
type Rules struct {
	Log     events.Rules `json:"log" doc:"What the log has adopted."`
	Program events.Rules `json:"program" doc:"The latest that this instance knows."`
	Unknown events.Rules `json:"unknown,omitempty" doc:"The newest that a record tried to adopt and this instance does not know."`
}

// Topics names the ledger's Kafka topics.
type Topics struct {
	Events    string `json:"events"`
	Anomalies string `json:"anomalies"`
}

// ClusterStatus says what the ledger has heard of one cluster.
type ClusterStatus struct {
	Cluster       string           `json:"cluster"`
	Calculator    string           `json:"calculator" enum:"dominant,memory"`
	FirstTime     time.Time        `json:"first_time,omitzero" doc:"The earliest time of any event applied, voids apart."`
	LastTime      time.Time        `json:"last_time,omitzero" doc:"The latest."`
	OpenAnomalies map[string]int64 `json:"open_anomalies"`
	Sources       []SourceStatus   `json:"sources" nullable:"false"`
}

// SourceStatus describes a source's last record.
type SourceStatus struct {
	Source     string    `json:"source"`
	Records    int64     `json:"records"`
	Sequence   int64     `json:"sequence"`
	Time       time.Time `json:"time"`
	RecordedAt time.Time `json:"recorded_at"`
}

// ReplayLine is one line of the answer of POST /v1/rebuild or /v1/verify. The last has a result or a problem.
type ReplayLine struct {
	Progress *Progress `json:"progress,omitempty"`
	Result   *Replay   `json:"result,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
}

// Progress says how far a replay has come.
type Progress struct {
	Stage string `json:"stage" enum:"replaying,comparing,switching"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Replay is the result of a rebuild or a verify.
type Replay struct {
	Sequence int64  `json:"sequence" doc:"Where the replay and the live tables were compared."`
	HeadHash string `json:"head_hash" doc:"The replay's hash at that sequence."`
	Switched bool   `json:"switched"`
	// Differences holds the first difference of each table that has one, that of the records first.
	Differences []Difference `json:"differences" nullable:"false"`
}

// Difference is a disagreement between the log and what Postgres holds or the user expects.
type Difference struct {
	Table  string `json:"table"`
	Detail string `json:"detail"`
}
