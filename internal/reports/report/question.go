package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/ledger"
)

// Groups of parameters that reports take together.
const (
	Filters       = "cluster label node container app user queue team tag end-reason without exact "
	Window        = "from to month "
	RecordFilters = "name import type source id sequence "
	Clocks        = " as-of known-at now wait tz"
)

// Question holds the parameters that reports share. A report's own parameters are a struct that embeds it.
type Question struct {
	Clusters  []string `param:"cluster,NAME" help:"only this cluster; may be repeated"`
	Label     *string  `param:"label,NAME,heading" help:"only this label; <default> is the default one"`
	Node      string   `param:"node,NAME,heading" help:"only this node; a host matches it on any port"`
	Container string   `param:"container,ID,heading" help:"only this container"`
	Name      string   `param:"name,TEXT,heading" help:"only containers whose name contains this"`
	App       string   `param:"app,ID,heading" help:"only this application"`
	User      string   `param:"user,NAME,heading" help:"only this user"`
	Queue     string   `param:"queue,NAME,heading" help:"only this queue and its children"`
	Team      string   `param:"team,NAME,heading" help:"only what was this team's at the time; <unassigned> is no team's"`
	Tags      Tags     `param:"tag,NAME=VALUE,heading" help:"only containers with this tag; may be repeated"`
	EndReason string   `param:"end-reason,REASON,heading" help:"only containers that ended for this reason, such as node_lost, node_fail, evicted or preempted"`
	Without   []string `param:"without,KEY,heading,list" help:"only containers with no app, user, queue, node, end_reason or tag.NAME; may be repeated"`
	Exact     []string `param:"exact,KEY,heading,list" help:"take this filter to the letter, as a row of usage does: a queue without its children, a node without its ports, <none> as a name"`

	Import   string         `param:"import,ID,heading" help:"only what this import sent"`
	Type     events.Type    `param:"type,TYPE,heading" help:"only events of this type"`
	Source   string         `param:"source,NAME,heading" help:"only events from this source"`
	ID       string         `param:"id,ID,heading" help:"only events with this id"`
	Sequence int64          `param:"sequence,N,heading,positive" help:"only the record with this sequence"`
	Outcome  ledger.Outcome `param:"outcome,OUTCOME,heading" help:"only records with this outcome"`

	At    time.Time `param:"at,TIME" help:"the instant to report on (default now)"`
	From  time.Time `param:"from,TIME" help:"the window's start: RFC 3339, 2026-03-10 03:12, a date, now or -24h"`
	To    time.Time `param:"to,TIME" help:"the window's end, which is not part of it"`
	Month string    `param:"month,YYYY-MM" help:"a calendar month as the window"` // Decode turns it into From and To.

	AsOf    *int64    `param:"as-of,SEQUENCE" help:"answer from the records up to this one"`
	KnownAt time.Time `param:"known-at,TIME" help:"answer from what had been recorded by this time"`
	// Present is only how the parameter is declared: Decode puts it in Now.
	Present time.Time `param:"now,TIME,heading" help:"count as if it were this earlier time; with as-of, it repeats an answer about a window that has not ended"`
	Wait    bool      `param:"wait" help:"first wait until all that is in the log now is in the reports"`
	Zone    string    `param:"tz,ZONE" help:"the IANA zone of times that are read and shown (default: the billing zone, or else UTC)"`

	// Now is when it was asked, in its zone.
	Now time.Time
	// Visible holds the only clusters that the answer may tell of, whatever the filters. Nil is for all.
	Visible []string
	// VisibleTeams is the same for teams.
	VisibleTeams []string
	// Lags says that the log has records that are not in the reports. It is known only to a report that awaits the log.
	Lags bool
	// Nones holds the keys in Without that were given as None.
	Nones []string
}

// Params is a struct that embeds a Question.
type Params interface{ Shared() Question }

// Shared returns the question within a report's parameters.
func (q Question) Shared() Question { return q }

func (q *Question) shared() *Question { return q }

// settle checks the parameters against each other, and gives each thing that can be said in two ways one form.
func (q *Question) settle(zone *time.Location, now time.Time) error {
	if q.Now = now.In(zone); q.Label != nil {
		*q.Label = events.NormalizeLabel(*q.Label)
	}
	if at := slices.Index(q.Without, TeamKey); at >= 0 && q.Team != "" {
		return Wrong("without", "team cannot be given with the filter team")
	} else if at >= 0 || q.Team == None {
		q.Team, q.Without = events.Unassigned, slices.DeleteFunc(q.Without, func(key string) bool { return key == TeamKey })
	}
	q.takeNones()
	for param, keys := range map[string][]string{"without": q.Without, "exact": q.Exact} {
		if at := slices.IndexFunc(keys, func(key string) bool { return !IsGroupKey(key) || key == "cluster" || key == "label" }); at >= 0 {
			return Wrong(param, "%q is not app, user, queue, node, end_reason or tag.NAME", keys[at])
		}
	}
	month, err := time.Parse("2006-01", q.Month)
	switch {
	case q.AsOf != nil && !q.KnownAt.IsZero():
		return Wrong("known-at", "cannot be given with as-of")
	case q.Month == "" && !q.To.IsZero() && q.From.After(q.To):
		return Wrong("from", "%s is after to, %s", q.From.Format(time.RFC3339), q.To.Format(time.RFC3339))
	case q.Month == "":
		return nil
	case err != nil || !isLikelyYear(month):
		return Wrong("month", "%q is not a month, such as 2026-03", q.Month)
	case q.HasWindow():
		return Wrong("month", "sets the window, so from and to cannot be given with it")
	}
	q.From, q.To = calendar.StartOfDay(month.Year(), month.Month(), 1, zone), calendar.StartOfDay(month.Year(), month.Month()+1, 1, zone)
	q.Month = ""
	return nil
}

// A table's words for a missing value, and for the label with no name.
const (
	None         = "<none>"
	DefaultLabel = "<default>"
)

// takeNones lets None be pasted back as a filter.
func (q *Question) takeNones() {
	for key, value := range map[string]*string{"app": &q.App, "user": &q.User, "queue": &q.Queue, "node": &q.Node, EndReason: &q.EndReason} {
		if *value == None && !q.IsExact(key) {
			*value, q.Nones = "", append(q.Nones, key)
		}
	}
	for name, value := range q.Tags {
		if value == None && !q.IsExact(TagPrefix+name) {
			delete(q.Tags, name)
			q.Nones = append(q.Nones, TagPrefix+name)
		}
	}
	q.Without = append(q.Without, q.Nones...)
}

// IsExact reports whether the filter on a grouping key is to be taken to the letter.
func (q *Question) IsExact(key string) bool { return slices.Contains(q.Exact, key) }

// ByOwner reports whether the filters ask for something that only a container has, besides its id and name.
func (q *Question) ByOwner() bool {
	return q.App != "" || q.User != "" || q.Queue != "" || q.EndReason != "" || q.ByTeam() || len(q.Tags) > 0 || len(q.Without) > 0
}

// ByTeam reports whether some teams are left out.
func (q *Question) ByTeam() bool { return q.Team != "" || q.VisibleTeams != nil }

// HasTeam reports whether a team passes the filter, and is one that the caller may see.
func (q *Question) HasTeam(team string) bool {
	return (q.Team == "" || q.Team == cmp.Or(team, events.Unassigned)) && (q.VisibleTeams == nil || slices.Contains(q.VisibleTeams, team))
}

// OnlyContainers reports whether no node can match.
func (q *Question) OnlyContainers() bool { return q.ByOwner() || q.Container != "" || q.Name != "" }

// HasWindow reports whether either bound was given.
func (q *Question) HasWindow() bool { return !q.From.IsZero() || !q.To.IsZero() }

// Instant returns the instant to report on. Like every time that the books are asked about, it is in Unix milliseconds.
func (q *Question) Instant() int64 { return cmp.Or(q.At, q.Now).UnixMilli() }

// Bounds returns the window. Where it was not given, it begins at first and ends now.
func (q *Question) Bounds(first int64) (from, to int64) {
	to = cmp.Or(q.To, q.Now).UnixMilli()
	if from = min(first, to); !q.From.IsZero() {
		from = q.From.UnixMilli()
	}
	return from, max(from, to)
}

// Time returns an instant in the question's zone, or in UTC where RFC 3339 cannot write that zone's offset.
func (q *Question) Time(milliseconds int64) time.Time {
	instant := time.UnixMilli(milliseconds).In(q.Now.Location())
	if _, offset := instant.Zone(); offset%60 != 0 {
		return instant.UTC()
	}
	return instant
}

// TagPrefix begins a grouping key that names a tag.
const TagPrefix = "tag."

// GroupKeys lists what usage can be grouped by, apart from tags.
var GroupKeys = []string{"cluster", "label", "queue", "user", TeamKey, "app", "node", EndReason}

// TeamKey is the key for whose some usage was at its time, by the terms.
const TeamKey = "team"

// EndReason is the key for why a container ended.
const EndReason = "end_reason"

// IsGroupKey reports whether usage can be grouped by key.
func IsGroupKey(key string) bool {
	return slices.Contains(GroupKeys, key) || (strings.HasPrefix(key, TagPrefix) && key != TagPrefix)
}
