package model

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// DefaultLabel is how a filter names the default label.
const DefaultLabel = "<default>"

// Query holds the parameters of every report. A zero field is one that is not given.
// The model has no clock: a report needs its At, or its From and To, and usage does not stop at now.
type Query struct {
	Cluster, Label, Node, Container, App, User, Queue, EndReason string
	Tags                                                         map[string]string
	Without, Exact                                               []string

	At, From, To time.Time
	Zone         string

	Calculator, MinimumAllocation, Request string
	Multiplier                             float64
	OlderThan                              time.Duration
	State                                  string

	By               []string
	Step, RankBy     string
	Top              int
	Since            *int64
	Book, Above, Per string

	Kind                              string
	All                               bool
	Type, Source, ID, Import, Outcome string
}

// Values returns the query as the API takes it.
func (q Query) Values() url.Values {
	values := url.Values{"without": q.Without, "exact": q.Exact}
	for name, value := range map[string]string{
		"cluster": q.Cluster, "label": q.Label, "node": q.Node, "container": q.Container, "app": q.App, "user": q.User,
		"queue": q.Queue, "tz": q.Zone, "calculator": q.Calculator, "minimum-allocation": q.MinimumAllocation,
		"request": q.Request, "state": q.State, "by": strings.Join(q.By, ","), "step": q.Step, "rank-by": q.RankBy,
		"end-reason": q.EndReason, "book": q.Book, "above": q.Above, "per": q.Per,
		"kind": q.Kind, "type": q.Type, "source": q.Source, "import": q.Import, "outcome": q.Outcome,
		"multiplier": unlessZero(q.Multiplier), "top": unlessZero(q.Top), "all": unlessZero(q.All), "older-than": unlessZero(q.OlderThan), "id": q.ID,
	} {
		if value != "" {
			values.Set(name, value)
		}
	}
	for name, value := range map[string]time.Time{"at": q.At, "from": q.From, "to": q.To} {
		if !value.IsZero() {
			values.Set(name, value.Format(time.RFC3339Nano))
		}
	}
	for _, name := range sortedKeys(q.Tags) {
		values.Add("tag", name+"="+q.Tags[name])
	}
	if q.Since != nil {
		values.Set("since", fmt.Sprint(*q.Since))
	}
	return values
}

func unlessZero[Value comparable](value Value) string {
	if value == *new(Value) {
		return ""
	}
	return fmt.Sprint(value)
}

func (l *Ledger) clusters(q Query) []string {
	return slices.DeleteFunc(sortedKeys(l.books()), func(cluster string) bool { return !passes(q.Cluster, cluster) })
}

// covers is for the reports in which each end of the window is an optional filter.
func (q Query) covers(t time.Time) bool {
	return !t.Before(q.From) && (q.To.IsZero() || t.Before(q.To))
}

func passes(filter, value string) bool { return filter == "" || filter == value }

func (q Query) hasLabel(label string) bool {
	return passes(q.Label, label) || (q.Label == DefaultLabel && label == "")
}

func (q Query) hasNode(name string) bool {
	port, onHost := strings.CutPrefix(name, q.Node+":")
	return passes(q.Node, name) || (onHost && !slices.Contains(q.Exact, "node") && port != "" && strings.Trim(port, "0123456789") == "")
}

func (q Query) hasQueue(queue string) bool {
	return passes(q.Queue, queue) || (isWithin(queue, q.Queue) && !slices.Contains(q.Exact, "queue"))
}

func isWithin(queue, ancestor string) bool { return strings.HasPrefix(queue+".", ancestor+".") }

// onlyContainers reports whether the filters ask for something that no node has.
func (q Query) onlyContainers() bool {
	return q.Container+q.App+q.User+q.Queue+q.EndReason != "" || len(q.Tags)+len(q.Without) > 0
}

func (q Query) matches(h holding) bool {
	for name, value := range q.Tags {
		if h.owner.Tags[name] != value {
			return false
		}
	}
	if slices.ContainsFunc(q.Without, func(key string) bool { return h.value("", key) != "" }) || (h.book == capacity && q.onlyContainers()) {
		return false
	}
	return q.hasLabel(h.label) && q.hasNode(h.node) && q.hasQueue(h.owner.Queue) &&
		passes(q.Container, h.container) && passes(q.App, h.owner.App) && passes(q.User, h.owner.User) && passes(q.EndReason, h.endReason)
}

// value is the holding's value of a grouping key.
func (h holding) value(cluster, key string) string {
	if name, isTag := strings.CutPrefix(key, report.TagPrefix); isTag {
		return h.owner.Tags[name]
	}
	return map[string]string{
		"cluster": cluster, "label": h.label, "node": h.node, "app": h.owner.App, "user": h.owner.User, "queue": h.owner.Queue, "end_reason": h.endReason,
	}[key]
}

func (q Query) calculatorOf(s *moment) string {
	if q.Calculator != "" {
		return q.Calculator
	}
	return s.calculator
}

// parseAmounts reads a list that a test wrote, so a bad one is a fault of that test.
func parseAmounts(list string) amounts {
	parsed, err := resources.Parse(list)
	if err != nil {
		panic(err)
	}
	return amountsOf(&parsed)
}
