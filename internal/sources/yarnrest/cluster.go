// Package yarnrest reads a running YARN cluster through the REST API of its ResourceManager.
package yarnrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
)

// Config says where the cluster is.
type Config struct {
	URLs []string // of every ResourceManager
	User string   // for simple authentication; "" to be anonymous
	// RecoveryTime is how long after becoming active a ResourceManager may still be waiting for its nodes.
	RecoveryTime time.Duration
	// LogIsFollowed leaves it to the log to say which containers did not survive a restart.
	LogIsFollowed bool

	Transport http.RoundTripper // nil for the default
	Now       func() time.Time  // nil for the system's clock
}

// Cluster is a sources.Scheduler. It is not safe for concurrent use.
type Cluster struct {
	config   Config
	managers []*manager
	last     recorded
}

// recorded is the last snapshot that reached the ledger. It makes ends prompter and more exact; nothing depends on it.
type recorded struct {
	time      time.Time
	startedOn integer
	nodes     map[string]bool
	held      []sources.Container
}

const requestTimeout = time.Minute

// New returns a cluster that has not been contacted yet.
func New(config Config) (*Cluster, error) {
	if len(config.URLs) == 0 {
		return nil, errors.New("no ResourceManager is given")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	client := &http.Client{
		Transport: config.Transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	c := &Cluster{config: config}
	for _, address := range config.URLs {
		base, err := baseURL(address)
		if err != nil {
			return nil, err
		}
		c.managers = append(c.managers, &manager{base, config.User, client})
	}
	return c, nil
}

// reading is a snapshot in the making.
type reading struct {
	*sources.Snapshot
	manager       *manager
	info          clusterInfo
	last          *recorded
	units         units
	logIsFollowed bool // and so has the word on the calculator and on restarts

	queuePaths map[string]string // by the last part of the path
	running    map[string]bool   // nodes
	onNodes    int               // containers, as the nodes count them
	apps       []appInfo
}

// Snapshot reads the whole cluster from whichever ResourceManager is active.
func (c *Cluster) Snapshot(ctx context.Context) (*sources.Snapshot, error) {
	m, info, err := c.active(ctx)
	if err != nil {
		return nil, err
	}
	r := &reading{
		Snapshot: &sources.Snapshot{Time: c.config.Now()},
		manager:  m, info: info, last: &c.last, units: units{}, logIsFollowed: c.config.LogIsFollowed,
		queuePaths: map[string]string{}, running: map[string]bool{},
	}
	r.Complete = sources.Complete{Nodes: true, Shares: true, Pending: true, Reserved: true, Allocated: true, ExceptApps: map[string]bool{}}
	recovering := r.Time.Sub(info.StartedOn.time()) < c.config.RecoveryTime
	if recovering {
		r.last = &recorded{startedOn: c.last.startedOn, nodes: c.last.nodes, held: c.last.held}
	}
	for _, step := range []func(context.Context) error{r.readScheduler, r.readLabels, r.readNodes, r.readApps} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if after, err := m.info(ctx); err != nil || after != info {
		return nil, fmt.Errorf("the ResourceManager did not stay active while it was read: %w", cmp.Or(err, errors.New("it restarted")))
	}
	r.checkCounts()
	next := recorded{r.Time, info.StartedOn, r.running, slices.Clone(r.Containers)}
	if recovering {
		next.held = append(next.held, r.allowForRecovery()...)
	}
	r.Recorded = func() { c.last = next }
	r.withholdDemands()
	return r.Snapshot, nil
}

func (r *reading) warn(message string) {
	if !slices.Contains(r.Warnings, message) {
		r.Warnings = append(r.Warnings, message)
	}
}
