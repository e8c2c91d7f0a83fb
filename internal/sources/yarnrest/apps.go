package yarnrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
)

// parallelRequests is kept low, since each takes locks that the scheduler needs.
const parallelRequests = 4

type appInfo struct {
	ID, User, Queue, State                       word
	StartedTime, FinishedTime, RunningContainers integer

	ReservedMB, ReservedVCores integer
	ResourceInfo               object[struct {
		ResourceUsagesByPartition list[struct {
			PartitionName word
			Reserved      resourceInfo
		}]
	}]
	ResourceRequests list[struct {
		ResourceName, NodeLabelExpression word
		NumContainers                     integer
		Capability                        resourceInfo
	}]
}

func (a *appInfo) finished() bool {
	return a.State == "FINISHED" || a.State == "FAILED" || a.State == "KILLED"
}

// hidden reports whether the caller may not see the application, which then has no times and no usage.
func (a *appInfo) hidden() bool { return a.StartedTime == 0 && a.RunningContainers <= 0 }

func (r *reading) listApps(ctx context.Context, query url.Values) ([]appInfo, error) {
	reply, err := get[struct {
		Apps object[struct{ App list[appInfo] }]
	}](ctx, r.manager, "apps", query)
	if err != nil {
		return nil, err
	} else if !reply.Apps.given {
		return nil, errors.New("the ResourceManager's list of applications has no member named apps")
	}
	return reply.Apps.value.App, nil
}

func (r *reading) readApps(ctx context.Context) error {
	// In this order, one that finishes between the two requests is in both lists rather than in neither.
	unfinished, err := r.listApps(ctx, url.Values{"states": {"NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"}})
	if err != nil {
		return err
	}
	query := url.Values{"states": {"FINISHED,FAILED,KILLED"}}
	if !r.last.time.IsZero() {
		// An application master may outlive its application for as long as a node may be silent.
		query.Set("finishedTimeBegin", strconv.FormatInt(r.last.time.Add(-yarnlog.RecoveryTime).UnixMilli(), 10))
	}
	finished, err := r.listApps(ctx, query)
	if err != nil {
		return err
	}
	r.apps = slices.Concat(finished, unfinished)
	slices.SortStableFunc(r.apps, func(a, b appInfo) int { return cmp.Compare(a.ID, b.ID) })
	r.apps = slices.CompactFunc(r.apps, func(a, b appInfo) bool { return a.ID == b.ID })

	lists, faults := make([][]containerInfo, len(r.apps)), make([]error, len(r.apps))
	var requests errgroup.Group
	requests.SetLimit(parallelRequests)
	for i := range r.apps {
		if r.apps[i].RunningContainers > 0 {
			requests.Go(func() error {
				lists[i], faults[i] = r.listContainers(ctx, string(r.apps[i].ID))
				return ctx.Err()
			})
		}
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	for i := range r.apps {
		if err := r.addApp(&r.apps[i], lists[i], faults[i]); err != nil {
			return fmt.Errorf("application %q: %w", r.apps[i].ID, err)
		}
	}
	return nil
}

func (r *reading) addApp(app *appInfo, containers []containerInfo, fault error) error {
	owner := sources.Owner{App: string(app.ID), User: string(app.User), Queue: r.queuePath(app.Queue)}
	switch {
	case fault != nil:
		r.Complete.ExceptApps[owner.App] = true
		r.warn(unreadable(owner.App, fault))
	case app.hidden() && !app.finished():
		r.Complete.ExceptApps[owner.App] = true
		r.warn("some applications' usage is hidden; name a user who may see every application with --yarn-user")
	case !app.finished() && len(containers) == 0 && app.RunningContainers != 0:
		// It is between two attempts, and may pass containers from one to the next.
		r.Complete.ExceptApps[owner.App] = true
	}
	for i := range containers {
		if err := r.addContainer(&containers[i], owner); err != nil {
			return err
		}
	}
	if app.finished() {
		return nil
	}
	return r.addDemands(app, owner)
}

// addDemands adds what an application waits for. The API gives reservations only as a sum, so each label's are one.
func (r *reading) addDemands(app *appInfo, owner sources.Owner) error {
	first := len(r.Demands)
	add := func(stage sources.Stage, what string, label word, each amounts, count integer) error {
		size, err := r.units.convert(each)
		if err != nil || size.IsZero() || count <= 0 {
			return err
		}
		name := events.NormalizeLabel(string(label))
		key := fmt.Sprintf("%s/%s/%s", owner.App, what, name)
		if stage == sources.Pending {
			key += "/" + size.String()
		}
		if i := slices.IndexFunc(r.Demands[first:], func(d sources.Demand) bool { return d.Key == key }); i >= 0 {
			r.Demands[first+i].Count += int(count)
		} else {
			r.Demands = append(r.Demands, sources.Demand{Key: key, Count: int(count), Stage: stage, Label: &name, Each: size, Owner: owner})
		}
		return nil
	}
	var err error
	for _, request := range app.ResourceRequests {
		// Requests for a host or a rack only say where the containers of the request for anywhere should go.
		if request.ResourceName == "*" || request.ResourceName == "" {
			err = cmp.Or(err, add(sources.Pending, "pending", request.NodeLabelExpression, r.units.read(request.Capability), request.NumContainers))
		}
	}
	partitions := app.ResourceInfo.value.ResourceUsagesByPartition
	for _, partition := range partitions {
		err = cmp.Or(err, add(sources.Reserved, "reserved", partition.PartitionName, r.units.read(partition.Reserved), 1))
	}
	if len(partitions) == 0 {
		err = cmp.Or(err, add(sources.Reserved, "reserved", "", basic(app.ReservedMB, app.ReservedVCores, 0), 1))
	}
	return err
}
