package report

import (
	"encoding/json"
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
}

// Result is the answer of every reading command.
type Result[Row any] struct {
	Frame
	Rows []Row `json:"rows" nullable:"false"`
	// Clusters holds the sum of each cluster's rows, in labels and headroom.
	Clusters []Row  `json:"clusters,omitempty" nullable:"false"`
	Next     string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// Books is what a label or node holds at an instant.
type Books struct {
	Capacity      Amounts `json:"capacity"`
	Allocated     Amounts `json:"allocated"`
	Reserved      Amounts `json:"reserved"`
	Available     Amounts `json:"available"`
	Overcommitted Amounts `json:"overcommitted"`
	// Load is allocated over capacity by the cluster's calculator, and 0 with no capacity.
	Load float64 `json:"load"`
}

// Label is a row of labels.
type Label struct {
	Cluster     string `json:"cluster"`
	Label       string `json:"label"`
	Exclusive   bool   `json:"exclusive"`
	ActiveNodes int64  `json:"active_nodes"`
	Books
	Pending Amounts `json:"pending"`
}

// Node is a row of nodes: one that is present, or that has containers though it is not.
type Node struct {
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Label   string `json:"label"`
	Present bool   `json:"present"`
	Active  bool   `json:"active"`
	// Size is the capacity that the node has when it is active.
	Size       Amounts   `json:"size"`
	Since      time.Time `json:"since,omitzero" doc:"When its label, size or activity last changed."`
	Containers int64     `json:"containers" doc:"How many are allocated on it."`
	Books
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

// Container is a row of containers. At an instant it is the container's state then. Over a window it is the
// container's last state that matches the filters, with its part of the window's usage.
type Container struct {
	Cluster   string `json:"cluster"`
	Container string `json:"container"`
	Name      string `json:"name"`
	State     string `json:"state" enum:"pending,reserved,allocated"`
	Node      string `json:"node"`
	Label     string `json:"label"`
	Owner
	OwnLabel  bool      `json:"own_label" doc:"Whether it has a label of its own, rather than its node's."`
	Resources Amounts   `json:"resources"`
	Since     time.Time `json:"since" doc:"When it last changed state, place, owner or size."`
	Start     time.Time `json:"start" doc:"When it entered this state."`
	End       time.Time `json:"end,omitzero" doc:"Over a window: when this state ended, if it has."`
	*Seconds
}

// Queue is a row of queues: one queue, with its children, on one label.
type Queue struct {
	Cluster    string      `json:"cluster"`
	Label      string      `json:"label"`
	Queue      string      `json:"queue"`
	Share      json.Number `json:"share" doc:"The guaranteed fraction of the label. Unless configured, the sum of the children's."`
	Configured bool        `json:"configured" doc:"Whether an event gave this queue its share."`
	Guaranteed Amounts     `json:"guaranteed"`
	Used       Amounts     `json:"used"`
	Reserved   Amounts     `json:"reserved"`
	Pending    Amounts     `json:"pending"`
	// UsedCapacityPercent is used over guaranteed, and AbsoluteUsedCapacityPercent used over the label's capacity.
	UsedCapacityPercent         float64 `json:"used_capacity_percent"`
	AbsoluteUsedCapacityPercent float64 `json:"absolute_used_capacity_percent"`
}

// App is an application's usage report. There is one row for each cluster that knows the id.
type App struct {
	Cluster             string    `json:"cluster"`
	App                 string    `json:"app"`
	User                string    `json:"user"`
	Queue               string    `json:"queue"`
	Labels              []string  `json:"labels" nullable:"false" doc:"The labels that it uses or has used."`
	Start               time.Time `json:"start"`
	End                 time.Time `json:"end,omitzero" doc:"When its last container ended, if none is left."`
	Containers          int64     `json:"containers" doc:"How many it has had."`
	UsedContainers      int64     `json:"used_containers"`
	ReservedContainers  int64     `json:"reserved_containers"`
	PendingContainers   int64     `json:"pending_containers"`
	Used                Amounts   `json:"used"`
	Reserved            Amounts   `json:"reserved"`
	Needed              Amounts   `json:"needed" doc:"Used plus reserved."`
	Pending             Amounts   `json:"pending"`
	QueueUsagePercent   float64   `json:"queue_usage_percent"`
	ClusterUsagePercent float64   `json:"cluster_usage_percent"`
	Seconds
}

// Headroom is a row of headroom.
type Headroom struct {
	Cluster           string      `json:"cluster"`
	Label             string      `json:"label"`
	Exclusive         bool        `json:"exclusive"`
	PendingContainers int64       `json:"pending_containers"`
	ActiveCores       json.Number `json:"active_cores" doc:"The cpu capacity."`
	NormalizedPending float64     `json:"normalized_pending" doc:"Pending containers times the multiplier."`
	Available         Amounts     `json:"available"`
	Fits              *int64      `json:"fits,omitempty" doc:"How many of the request fit, counted node by node."`
	FitsPooled        *int64      `json:"fits_pooled,omitempty" doc:"How many would fit if all that is available were on one node."`
	FitsBorrowed      *int64      `json:"fits_borrowed,omitempty" doc:"On the default label: how many more fit on non-exclusive labels."`
}

// Diff is a row of diff: how a label's books changed between two instants, and through whom.
type Diff struct {
	Cluster     string   `json:"cluster"`
	Label       string   `json:"label"`
	ActiveNodes int64    `json:"active_nodes"`
	Capacity    Amounts  `json:"capacity"`
	Allocated   Amounts  `json:"allocated"`
	Reserved    Amounts  `json:"reserved"`
	Pending     Amounts  `json:"pending"`
	Changes     []Change `json:"changes" nullable:"false"`
}

// Change is one node's or container's signed part in a Diff.
type Change struct {
	Book      string  `json:"book"`
	Node      string  `json:"node"`
	Container string  `json:"container"`
	Count     int64   `json:"count" doc:"1 if it entered the book, -1 if it left, 0 if it was resized."`
	Resources Amounts `json:"resources"`
}
