package report

import "slices"

// Param is a query parameter of the API and, with dashes before it, a flag of the command line.
type Param struct {
	Name        string
	Placeholder string // what its value is, as in help; "" for a switch, whose value is true or false
	Help        string
	Repeats     bool
}

// Spec describes one reading command and its route, GET /v1/<Name>.
type Spec struct {
	Name    string
	Summary string
	Params  []Param
}

// Wait is the parameter of every reading route that makes it see all that was recorded before it.
var Wait = Param{Name: "wait", Help: "first wait until all that is in the log now is in the reports"}

var (
	cluster   = Param{Name: "cluster", Placeholder: "NAME", Help: "only this cluster"}
	label     = Param{Name: "label", Placeholder: "NAME", Help: "only this label; <default> is the default one"}
	node      = Param{Name: "node", Placeholder: "NAME", Help: "only this node; a host matches it on any port"}
	container = Param{Name: "container", Placeholder: "ID", Help: "only this container"}
	name      = Param{Name: "name", Placeholder: "TEXT", Help: "only containers whose name contains this"}
	app       = Param{Name: "app", Placeholder: "ID", Help: "only this application"}
	user      = Param{Name: "user", Placeholder: "NAME", Help: "only this user"}
	queue     = Param{Name: "queue", Placeholder: "NAME", Help: "only this queue and its children"}
	tag       = Param{Name: "tag", Placeholder: "NAME=VALUE", Help: "only containers with this tag; may be repeated", Repeats: true}
	without   = Param{Name: "without", Placeholder: "KEY", Repeats: true,
		Help: "only containers with no app, user, queue, node or tag.NAME; may be repeated"}
	importID = Param{Name: "import", Placeholder: "ID", Help: "only what this import sent"}

	at         = Param{Name: "at", Placeholder: "TIME", Help: "the instant to report on (default now)"}
	calculator = Param{Name: "calculator", Placeholder: "NAME", Help: "dominant or memory, in place of the cluster's calculator"}
	zone       = Param{Name: "tz", Placeholder: "ZONE", Help: "the IANA zone of times that are read and shown (default UTC)"}

	filters = []Param{cluster, label, node, container, app, user, queue, tag, without}
	window  = []Param{
		{Name: "from", Placeholder: "TIME", Help: "the window's start: RFC 3339, 2026-03-10 03:12, a date, now or -24h"},
		{Name: "to", Placeholder: "TIME", Help: "the window's end, which is not part of it"},
		{Name: "month", Placeholder: "YYYY-MM", Help: "a calendar month as the window"},
	}
	recordFilters = []Param{
		name, importID,
		{Name: "type", Placeholder: "TYPE", Help: "only events of this type"},
		{Name: "source", Placeholder: "NAME", Help: "only events from this source"},
		{Name: "id", Placeholder: "ID", Help: "only events with this id"},
		{Name: "sequence", Placeholder: "N", Help: "only the record with this sequence"},
	}
	clocks = []Param{
		{Name: "as-of", Placeholder: "SEQUENCE", Help: "answer from the records up to this one"},
		{Name: "known-at", Placeholder: "TIME", Help: "answer from what had been recorded by this time"},
		Wait,
		zone,
	}
	minimumAllocation = Param{Name: "minimum-allocation", Placeholder: "RESOURCES",
		Help: "round guarantees down to multiples of this, such as cpu=1,memory=1Gi"}
)

// The reading commands.
var (
	Labels = spec("labels", "Show each label's capacity, allocation and load", []Param{cluster, label, at, calculator})
	Nodes  = spec("nodes", "Show each node's capacity and allocation", []Param{cluster, label, node, at, calculator})
	Queues = spec("queues", "Show each queue's guarantee and use, label by label",
		[]Param{cluster, label, queue, at, calculator, minimumAllocation})
	Apps = spec("app", "Show an application's usage report",
		[]Param{{Name: "app", Placeholder: "ID", Help: "the application (required)"}, cluster, at, calculator, minimumAllocation})
	Containers = spec("containers", "List the containers at an instant, or each one's part of a window's usage",
		filters, window, []Param{
			name, at,
			{Name: "state", Placeholder: "STATE", Help: "at an instant, only those pending, reserved or allocated"},
			{Name: "older-than", Placeholder: "DURATION", Help: "at an instant, only those in their state for longer than this, such as 36h or 7d"},
		})
	Usages = spec("usage", "Add up resource-seconds over a window", filters, window, []Param{
		{Name: "by", Placeholder: "KEYS", Repeats: true, Help: "group by any of cluster,label,queue,user,app,node,tag.NAME"},
		{Name: "step", Placeholder: "STEP", Help: "a row for each hour, day, week or month of the zone's calendar"},
		{Name: "top", Placeholder: "N", Help: "keep the N largest groups and sum the rest in one row"},
		{Name: "rank-by", Placeholder: "RESOURCE", Help: "the resource that top ranks by (default cpu, or memory if there is none)"},
		{Name: "since", Placeholder: "SEQUENCE", Help: "also show what was reported as of this sequence, and the adjustment"},
	})
	Headrooms = spec("headroom", "Show pending demand, what is available, and how many of a request fit", []Param{
		cluster, label, at, calculator,
		{Name: "request", Placeholder: "RESOURCES", Help: "count how many containers of this size fit, such as cpu=2,memory=8Gi"},
		{Name: "multiplier", Placeholder: "NUMBER", Help: "what the pending count is multiplied by to normalise it (default 1)"},
	})
	History = spec("history", "List the log's records with the postings and anomalies that they caused",
		filters, window, recordFilters, []Param{
			{Name: "outcome", Placeholder: "OUTCOME", Help: "only records with this outcome"},
			{Name: "limit", Placeholder: "N", Help: "the most records in a page (default 1000)"},
			{Name: "cursor", Placeholder: "CURSOR", Help: "go on after an earlier page; a sequence is a cursor too"},
		})
	Diffs     = spec("diff", "Show what changed between two instants, and which nodes and containers did it", filters, window)
	Anomalies = spec("anomalies", "List the open anomalies", filters, window, []Param{
		importID,
		{Name: "kind", Placeholder: "KIND", Help: "only anomalies of this kind"},
		{Name: "all", Help: "add the resolved ones"},
	})
	Imports = spec("imports", "List past imports", []Param{cluster, importID})
)

// VoidParams are the parameters of POST /v1/void.
var VoidParams = slices.Concat(filters, window, recordFilters, []Param{
	zone,
	{Name: "reason", Placeholder: "TEXT", Help: "why, for the audit trail (required)"},
	{Name: "yes", Help: "void the events, rather than only show them"},
})

func spec(name, summary string, params ...[]Param) Spec {
	return Spec{name, summary, slices.Concat(append(params, clocks)...)}
}
