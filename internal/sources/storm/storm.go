// Package storm reads a Storm cluster through its UI's REST API: supervisors are nodes, workers are containers,
// and topologies are applications.
package storm

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

// Source is the collector's default source.
const Source = "storm"

// settling is how long a new leader may take to load the assignments and hear from the supervisors.
const settling = time.Minute

// UI is a sources.Scheduler. It is not safe for concurrent use.
type UI struct {
	base   *url.URL
	client *http.Client

	leader      string
	leaderSince time.Time // when it was seen to take over from another
}

// New returns a reader of the UI at a URL such as http://storm-ui:8080.
func New(base *url.URL, client *http.Client) *UI { return &UI{base: base, client: client} }

// Snapshot makes three requests, and one more for each topology.
func (ui *UI) Snapshot(ctx context.Context) (*sources.Snapshot, error) {
	r := &reading{Snapshot: &sources.Snapshot{Time: time.Now()}, nodes: map[string]string{}}
	r.Complete = sources.Complete{Nodes: true, Pending: true, Allocated: true, ExceptApps: map[string]bool{}}
	nimbuses, err := list[nimbus](ctx, ui, "nimbus/summary", "nimbuses")
	if err != nil {
		return nil, err
	}
	supervisors, err := list[supervisor](ctx, ui, "supervisor/summary", "supervisors")
	if err != nil {
		return nil, err
	}
	topologies, err := list[topology](ctx, ui, "topology/summary", "topologies")
	if err != nil {
		return nil, err
	}
	for _, s := range supervisors {
		if err := r.addSupervisor(s); err != nil {
			return nil, fmt.Errorf("supervisor %s: %w", s.ID, err)
		}
	}
	for _, summary := range topologies {
		// With sys, the page also lists the components that Storm adds itself.
		page, err := get[topology](ctx, ui, "topology/"+url.PathEscape(summary.ID), url.Values{"sys": {"true"}})
		if err == nil {
			err = r.addTopology(summary, page)
		}
		if err != nil {
			r.Complete.ExceptApps[summary.ID] = true
			r.Warnings = append(r.Warnings, fmt.Sprintf("topology %s is left as it was: %v", summary.ID, err))
		}
	}
	if doubt := ui.doubt(r.Time, nimbuses, supervisors, topologies); doubt != "" {
		r.Complete = sources.Complete{}
		r.Warnings = append(r.Warnings, "nothing is ended for being absent, since "+doubt)
	}
	r.Totals = []sources.Total{{Capacity: &r.capacity, Allocated: &r.used}}
	if r.used.IsZero() {
		r.Totals[0].Allocated = assignedTotal(topologies)
	}
	return r.Snapshot, ctx.Err()
}

// doubt says why the replies may lack something that exists, or is empty.
func (ui *UI) doubt(now time.Time, nimbuses []nimbus, supervisors []supervisor, topologies []topology) string {
	index := slices.IndexFunc(nimbuses, func(n nimbus) bool { return n.Status == "Leader" })
	if index < 0 {
		return "no Nimbus is the leader"
	}
	leader := nimbuses[index]
	name := leader.Host + ":" + leader.Port.String()
	if ui.leader != "" && ui.leader != name {
		ui.leaderSince = now
	}
	ui.leader = name
	uptime, err := strconv.ParseFloat(string(leader.Uptime), 64)
	switch {
	case (err == nil && uptime < settling.Seconds()) || now.Sub(ui.leaderSince) < settling:
		return "Nimbus has led for less than a minute"
	case len(supervisors) == 0:
		return "Nimbus lists no supervisor at all"
	case slices.ContainsFunc(supervisors, func(s supervisor) bool { return s.SlotsUsed > 0 }) &&
		!slices.ContainsFunc(topologies, func(t topology) bool { return t.WorkersTotal > 0 }):
		return "Nimbus lists no worker while supervisors still use slots"
	}
	return ""
}

// assignedTotal stands in under the schedulers that leave the supervisors' use at zero. It is nil if an amount cannot be read.
func assignedTotal(topologies []topology) *resources.Resources {
	var total resources.Resources
	for _, t := range topologies {
		size, err := amounts(t.CPU, t.OnHeap, t.OffHeap, t.AssignedGeneric)
		if err != nil {
			return nil
		}
		total = total.Add(size)
	}
	return &total
}
