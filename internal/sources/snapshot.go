package sources

import (
	"context"
	"encoding/json"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

// Scheduler is a running scheduler, read without changing it.
type Scheduler interface {
	// Snapshot returns what the scheduler says now. After an error nothing is concluded, and it is asked again later.
	Snapshot(ctx context.Context) (*Snapshot, error)
}

// Archive is a scheduler's record of all that has run, beside a Scheduler that lists only its nodes.
type Archive interface {
	// Runs returns the runs that were waiting or running at some time in a window, each whole and as it is now.
	// With apps, it returns only theirs.
	Runs(ctx context.Context, from, to time.Time, apps []string) (*Runs, error)
}

// Runs is what an Archive has of a window.
type Runs struct {
	From, To   time.Time
	List       []Run
	Unreadable []error // as in Snapshot
}

// Feed is a stream of ready events beside a Scheduler, such as its tailed log. A feed owns starts and ends: each snapshot
// is held back for a grace period and then repairs only what the feed has not delivered, with every end marked as inferred.
type Feed interface {
	// Next returns the complete events that have appeared since the last call, in order and a few thousand at most.
	// It does not wait for more: none means that it has caught up. The collector keeps a batch until the ledger has it,
	// and leaves out events that already stand, so a feed may begin again from its start after a restart.
	// Events returned with an error are sent too.
	Next(ctx context.Context) ([]*events.Event, error)
	// Began returns the time from which it has given all that happened, or the zero time if that is not known.
	Began() time.Time
}

// Snapshot is what a scheduler says at one moment. It uses the names that the scheduler's importer uses.
type Snapshot struct {
	// Time is when the reading began. Changes that have no time of their own get this one, as inferred, and nothing
	// that the ledger dates later is contradicted.
	Time time.Time

	Calculator string // as in events.Data; "" if not known
	Labels     []Label
	Shares     []Share
	Nodes      []Node
	Containers []Container // those that exist, and those known to have ended
	Demands    []Demand

	Runs *Runs // of an Archive; the collector adds them
	// Gone names containers that have ended at some time since they were last listed, even if the list is not complete.
	Gone []string

	Complete Complete
	Totals   []Total
	// Warnings say what was left out, or why a part is not complete. Each is logged once for as long as it lasts.
	Warnings []string
	// Unreadable says which records were left out, and why. They count as invalid.
	Unreadable []error

	// Recorded, if set, is called once the ledger holds all of the snapshot, so that the scheduler can forget what has ended.
	Recorded func()
}

// Complete says which parts list all that exists, so that what they lack has ended. In the zero value absence means nothing,
// which is right for a partial reply and for the time after a failover in which nodes are still registering.
// What a snapshot does list is recorded either way.
type Complete struct {
	Nodes, Shares                bool
	Pending, Reserved, Allocated bool // containers and demands, by stage
	// ExceptApps names applications whose containers could not be read.
	ExceptApps map[string]bool
}

// Moment is a time as a scheduler gives it. The zero value is a time that is not known.
type Moment struct {
	Time     time.Time
	Inferred bool // it is a guess, such as now less an uptime
}

// Exactly returns a time that the scheduler stated. The zero time stays unknown.
func Exactly(t time.Time) Moment { return Moment{Time: t} }

// Around returns a time that had to be guessed.
func Around(t time.Time) Moment { return Moment{Time: t, Inferred: true} }

// Known reports whether there is a time, stated or guessed.
func (m Moment) Known() bool { return !m.Time.IsZero() }

// Or returns m if it is known, else the guess.
func (m Moment) Or(guess time.Time) Moment {
	if m.Known() {
		return m
	}
	return Around(guess)
}

// Label is a partition that the scheduler has configured.
type Label struct {
	Name      string
	Exclusive bool
}

// Share is the fraction of a label's whole capacity, from 0 to 1, that a queue is guaranteed.
type Share struct {
	Queue, Label string
	Fraction     json.Number
}

// Node is a node that is present, or with Removed one that is known to have gone.
type Node struct {
	Name     string
	Label    string
	Capacity resources.Resources
	Inactive bool
	// Added is when it joined. If that is not known it joins at the snapshot's time, or at the collector's --nodes-since.
	Added Moment
	// Removed ends the node even if the list is not complete. Only Name is needed with it.
	Removed Moment
	Reason  string // why it was removed, such as "lost"
}

// Stage is how far a container has come.
type Stage int

// The stages, in their order.
const (
	Pending Stage = iota + 1
	Reserved
	Allocated
)

// Owner says whose a container is. An empty field, and a nil map, is not known and leaves what the ledger has.
type Owner struct {
	App, User, Queue string
	Tags             map[string]string
}

// Container is a container that exists, or with Ended one that is known to have ended.
type Container struct {
	ID string
	// IDIsReused says that ID names a place, such as a Storm worker's port. Whatever the ledger holds there for
	// the same App is this container; otherwise it is a new one, and its start time is appended to its id.
	IDIsReused bool

	Name string
	// Stage is the furthest that it has come. With Ended it may be zero, if only the end is known.
	Stage     Stage
	Node      string
	Label     *string // nil to follow the node's
	Resources resources.Resources
	Owner

	// Requested is when a reserved or allocated container was first asked for, if that is known, and on which label.
	Requested      Moment
	RequestedLabel *string

	Started Moment // when it entered Stage
	Ended   Moment
	Reason  string // why it ended, such as events.ReasonPreempted
	Pause   Pause
}

// Pause is a guess at when a container held nothing. With no To it has not resumed. The zero value is no pause.
type Pause struct{ From, To time.Time }

// Run is one stretch of an application, all of whose events the scheduler states. No two of one application overlap.
type Run struct {
	App                       string
	Submitted, Started, Ended time.Time // each the zero time if it has not happened
	// Containers is not empty. The first two may have one id, for a wait whose size is not that of the allocation.
	Containers []Container
}

// Demand is a number of like containers that have no ids, such as an application's outstanding requests.
// The collector makes up ids from Key and keeps that many in the ledger, releasing the newest first.
type Demand struct {
	Key   string // the same from one snapshot to the next, and unique in each: say the application, priority and size
	Count int
	Stage Stage // Pending or Reserved
	Label *string
	Each  resources.Resources
	Owner
}

// Total is what the scheduler itself adds up, to compare with the ledger. A nil amount is one that it does not state.
type Total struct {
	Label               *string // nil for the whole cluster
	Capacity, Allocated *resources.Resources
	Only                string // the one resource that it adds up, if not all
}
