package property

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/test/model"
)

// check is one way to compare the ledger with the model.
type check struct {
	name    string
	invent  func(asker) model.Query
	compare func(in *installation, books *model.Ledger, q question) (difference string)
}

type question struct {
	check *check
	model.Query
	asOf    *int64
	knownAt time.Time
	limit   int
}

func (q question) values() url.Values {
	values := q.Values()
	if q.asOf != nil {
		values.Set("as-of", fmt.Sprint(*q.asOf))
	}
	if !q.knownAt.IsZero() {
		values.Set("known-at", q.knownAt.Format(time.RFC3339Nano))
	}
	if q.limit > 0 {
		values.Set("limit", fmt.Sprint(q.limit))
	}
	return values
}

func (q question) String() string {
	parameters, _ := url.QueryUnescape(q.values().Encode())
	return q.check.name + " " + parameters
}

// pin returns the part of the log that the question is about.
func (q question) pin(books *model.Ledger) *model.Ledger {
	switch {
	case q.asOf != nil:
		return books.AsOf(*q.asOf)
	case !q.knownAt.IsZero():
		return books.KnownAt(q.knownAt)
	}
	return books
}

// asker invents questions about the first records of a case.
type asker struct {
	model.Dice
	model.Case
	sent int
	// Filters and times chosen blindly mostly find nothing, so a question is built around one of the holders.
	holders []usage.Container
	aim     usage.Container
}

func newAsker(dice model.Dice, generated model.Case) asker {
	always := model.Query{From: time.Unix(0, 0), To: generated.Instants[len(generated.Instants)-1].Add(time.Hour)}
	holders := model.Replay(generated.Records).Parts(always)
	return asker{Dice: dice, Case: generated, sent: len(generated.Records), holders: holders}
}

// aimed is like sometimes, but mostly returns what the aim has, or nothing if it has none.
func (a asker) aimed(percent int, aim string, choices ...string) string {
	if a.Chance(10) {
		return a.sometimes(percent, choices...)
	}
	return a.sometimes(percent, aim)
}

func (a asker) finalQuestions() []question {
	all := []question{{check: history}, {check: anomalies, Query: model.Query{All: true}}}
	return slices.Concat(all, a.questions(220), a.wholeLogQuestions())
}

func (a asker) wholeLogQuestions() []question {
	var all []question
	for _, c := range wholeLogChecks {
		all = append(all, question{check: c, Query: c.invent(a)})
	}
	return all
}

func (a asker) questions(count int) []question {
	var all []question
	for range count {
		q := question{check: model.Pick(a.Dice, reportChecks...)}
		if len(a.holders) > 0 {
			a.aim = model.Pick(a.Dice, a.holders...)
		}
		q.Query = q.check.invent(a)
		known := a.sent
		switch roll := a.IntN(100); {
		case roll < 25:
			known = max(a.IntN(a.sent+1), a.IntN(a.sent+1))
			q.asOf = new(int64(known))
		case roll < 35:
			known, q.knownAt = 0, time.UnixMilli(a.Records[a.IntN(a.sent)].Time-a.Int64N(2)).UTC()
		}
		if q.check == usageCheck && a.Chance(20) {
			q.Since = new(int64(a.IntN(known + 1)))
		}
		if q.check == history {
			q.limit = model.Pick(a.Dice, 0, 11, 40)
		}
		all = append(all, q)
	}
	return all
}

// sometimes returns one of the choices in so many cases of a hundred, and otherwise nothing.
func (a asker) sometimes(percent int, choices ...string) string {
	if a.Chance(percent) {
		return model.Pick(a.Dice, choices...)
	}
	return ""
}

// instant favours the events' own times and their neighbours, and the edges of hours, days and months.
func (a asker) instant() time.Time {
	t := model.Pick(a.Dice, a.Instants...)
	month := time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
	return model.Pick(a.Dice, t, t, t, t.Add(-time.Millisecond), t.Add(time.Millisecond), t.Truncate(time.Hour), t.Truncate(24*time.Hour),
		t.Add(time.Duration(a.IntN(100_000_000))*time.Millisecond), model.Pick(a.Dice, month, month.AddDate(0, 1, 0), month.AddDate(1, 1, 0)))
}

func (a asker) label() string {
	return a.aimed(20, cmp.Or(a.aim.Label, model.DefaultLabel), append([]string{model.DefaultLabel}, model.Labels[1:]...)...)
}

func (a asker) node() string {
	host, _, _ := strings.Cut(a.aim.Node, ":")
	return a.aimed(20, model.Pick(a.Dice, a.aim.Node, host), model.Nodes...)
}

func (a asker) queue() string {
	parent := a.aim.Queue[:max(0, strings.LastIndex(a.aim.Queue, "."))]
	return a.aimed(30, model.Pick(a.Dice, a.aim.Queue, parent), model.Queues...)
}

// aimedInstant is often one at which the aim holds something.
func (a asker) aimedInstant() time.Time {
	if a.aim.Since.IsZero() || a.Chance(40) {
		return a.instant()
	}
	return a.aim.Since
}

func (a asker) cluster() model.Query {
	return model.Query{Cluster: a.aimed(30, a.aim.Cluster, model.Clusters...), Zone: a.sometimes(60, a.Zone)}
}

func (a asker) atInstant() model.Query {
	q := a.cluster()
	q.At, q.Label, q.Calculator = a.aimedInstant(), a.label(), a.sometimes(20, "dominant", "memory")
	return q
}

func (a asker) minimumAllocation() string {
	return a.sometimes(50, "cpu=1,memory=1Gi", "memory=1536Mi", "cpu=0.3,gpu=1")
}

func (a asker) filtered() model.Query {
	q := a.cluster()
	q.Label, q.Node = a.label(), a.node()
	if a.Chance(55) {
		return q
	}
	q.Container, q.App = a.aimed(15, a.aim.Container, a.Containers...), a.aimed(25, a.aim.App, model.Apps...)
	q.User, q.Queue = a.aimed(25, a.aim.User, model.Users...), a.queue()
	for _, name := range model.Tags {
		if value := a.aimed(25, a.aim.Tags[name], "a", "b"); value != "" {
			if q.Tags == nil {
				q.Tags = map[string]string{}
			}
			q.Tags[name] = value
		}
	}
	q.EndReason = a.sometimes(10, "node_lost", "preempted", "finished")
	q.Exact = strings.Fields(a.sometimes(30, "queue", "node", "queue node"))
	q.Without = strings.Fields(a.sometimes(20, "app", "user", "queue", "node", "tag.team", "node tag.cost.centre", "end_reason"))
	return q
}

func (a asker) window() model.Query {
	q := a.filtered()
	q.From, q.To = a.instant(), a.instant()
	if a.Chance(30) {
		q.From = a.Instants[0].Truncate(24 * time.Hour)
	}
	for range 4 {
		if !q.To.After(a.aim.Since) {
			q.To = a.instant()
		}
	}
	if q.To.Before(q.From) {
		q.From, q.To = q.To, q.From
	} else if q.To.Equal(q.From) {
		q.To = q.To.Add(time.Millisecond)
	}
	return q
}

// openWindow may lack either end.
func (a asker) openWindow() model.Query {
	q, window := a.cluster(), a.window()
	q.From, q.To = model.Pick(a.Dice, window.From, q.From, q.From), model.Pick(a.Dice, window.To, q.To, q.To)
	return q
}

func (a asker) usage() model.Query {
	q := a.window()
	keys := append([]string{"tag.team", "tag.cost.centre"}, report.GroupKeys...)
	if a.Chance(25) {
		keys = []string{"cluster", "label", "node"}
	}
	for _, i := range a.Perm(len(keys))[:model.Pick(a.Dice, 0, 1, 1, 2, 3, len(keys))] {
		q.By = append(q.By, keys[i])
	}
	// A window has at most some fifty steps, which keeps the model quick.
	const day = 24 * time.Hour
	q.Step = a.sometimes(55, "hour", "day", "week", "month", "5m")
	if longest := map[string]time.Duration{"5m": 4 * time.Hour, "hour": 2 * day, "day": 45 * day, "week": 300 * day}[q.Step]; longest > 0 && q.To.Sub(q.From) > longest {
		middle := a.aimedInstant()
		q.From, q.To = time.UnixMilli(max(0, middle.Add(-longest/2).UnixMilli())).UTC(), middle.Add(longest/2)
	}
	if len(q.By) > 0 && a.Chance(25) {
		q.Top, q.RankBy = 1+a.IntN(3), a.sometimes(50, "cpu", "memory", "gpu")
	}
	return q
}
