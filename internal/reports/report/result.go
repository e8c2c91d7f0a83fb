package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// Frame says which question a report answers.
type Frame struct {
	Sequence int64     `json:"sequence" doc:"The last record that the answer takes in."`
	Zone     string    `json:"zone"`
	At       time.Time `json:"at,omitzero" doc:"The instant, in a report on one."`
	From     time.Time `json:"from,omitzero" doc:"The window's start, in a report on one."`
	To       time.Time `json:"to,omitzero" doc:"The window's end, which is not part of it."`
	Since    *int64    `json:"since,omitempty" doc:"The sequence that the answer is compared with."`

	Unfinished bool `json:"unfinished,omitempty" doc:"The window has not ended, so the figures may still grow."`
	// LastSeen is given only where the question has no instant of its own.
	LastSeen  map[string]time.Time `json:"last_seen,omitempty" doc:"The clusters that are shown as their last input saw them, and when that was taken."`
	Uncovered []Gap                `json:"uncovered,omitempty" doc:"The stretches of the window that no source covers, in the clusters that have coverage."`
}

// Gap is a stretch of time of which a cluster's data may be missing.
type Gap struct {
	Cluster string    `json:"cluster"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
}

// Result is the answer of every reading command.
type Result[Row any] struct {
	Frame
	Money
	Rows []Row `json:"rows" nullable:"false"`
	// Clusters holds the sum of each cluster's rows, in labels and headroom.
	Clusters []Row `json:"clusters,omitempty" nullable:"false"`
	// Totals holds the rows of all groups together, where that is not their sum.
	Totals  []Row  `json:"totals,omitempty" nullable:"false"`
	Next    string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
	Failure string `json:"failure,omitempty" doc:"Why the command exits with 1."`
}

// Err returns the failure that a whole and true answer reports, if any.
func (r *Result[Row]) Err() error {
	if r.Failure == "" {
		return nil
	}
	return errors.New(r.Failure)
}

// NewResult returns an answer with some rows.
func NewResult[Row any](frame Frame, rows []Row) *Result[Row] {
	return &Result[Row]{Frame: frame, Rows: OrEmpty(rows)}
}

// OrEmpty keeps null out of JSON.
func OrEmpty[Item any](items []Item) []Item {
	if items == nil {
		return []Item{}
	}
	return items
}

// Owner says whose a container is.
type Owner struct {
	App   string `json:"app"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	Tags  Tags   `json:"tags"`
}

// Seconds is each book integrated over a window.
type Seconds struct {
	Allocated Amounts `json:"allocated_seconds"`
	Reserved  Amounts `json:"reserved_seconds"`
	Pending   Amounts `json:"pending_seconds"`
	Preempted Amounts `json:"preempted_seconds"`
}

// SecondsFields names the JSON fields of Seconds, each after a space.
const SecondsFields = " allocated_seconds reserved_seconds pending_seconds preempted_seconds"

// The kinds of refusal.
var (
	ErrInvalid  = errors.New("the question cannot be answered as it was asked")
	ErrNotFound = errors.New("what the question is about does not exist")
	ErrConflict = errors.New("the ledger is not in a state that allows this")
	ErrTooLarge = errors.New("the answer would be too large")
)

// RefusalError tells the asker why a question has no answer. Kind is one of the errors above.
type RefusalError struct {
	Kind   error
	Detail string
}

func (r *RefusalError) Error() string { return r.Detail }

func (r *RefusalError) Unwrap() error { return r.Kind }

// Refuse returns a refusal of some kind.
func Refuse(kind error, format string, arguments ...any) error {
	return &RefusalError{kind, fmt.Sprintf(format, arguments...)}
}

// Invalid refuses a request as it was made.
func Invalid(detail string) error { return &RefusalError{ErrInvalid, detail} }

// Wrong refuses a request for one of its parameters.
func Wrong(param, format string, arguments ...any) error {
	return Invalid(param + ": " + fmt.Sprintf(format, arguments...))
}

// Stream writes the result's JSON a row at a time, so that its text is never held whole.
func (r *Result[Row]) Stream(w io.Writer) error {
	rest := *r
	rest.Rows = []Row{}
	text, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	const opening = `"rows":[`
	before, after, _ := bytes.Cut(text, []byte(opening))
	out := bufio.NewWriterSize(w, 32<<10)
	_, _ = out.WriteString(string(before) + opening) // Flush has the error too.
	for i := range r.Rows {
		if text, err = json.Marshal(&r.Rows[i]); err != nil {
			return err
		} else if i > 0 {
			_ = out.WriteByte(',')
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	_, _ = out.Write(append(after, '\n'))
	return out.Flush()
}
