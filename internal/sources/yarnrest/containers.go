package yarnrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources"
)

type containerInfo struct {
	ContainerID, AssignedNodeID, NodeID word
	AllocatedMB, AllocatedVCores        integer
	StartedTime, FinishedTime           integer
	AllocatedResources                  members[struct {
		Key   word
		Value integer
	}]
}

type attemptInfo struct{ ID integer }

var errNoContainerList = errors.New("the ResourceManager lists no containers, as before Hadoop 2.9; use --follow-log to record them")

// listContainers returns the live containers, which all belong to the latest attempt.
func (r *reading) listContainers(ctx context.Context, app string) ([]containerInfo, error) {
	attempts, err := get[struct {
		AppAttempts object[struct{ AppAttempt list[attemptInfo] }]
	}](ctx, r.manager, "apps/"+app+"/appattempts", nil)
	if err != nil || len(attempts.AppAttempts.value.AppAttempt) == 0 {
		return nil, err
	}
	latest := slices.MaxFunc(attempts.AppAttempts.value.AppAttempt, func(a, b attemptInfo) int { return cmp.Compare(a.ID, b.ID) })
	attempt := fmt.Sprintf("appattempt_%s_%06d", strings.TrimPrefix(app, "application_"), latest.ID)
	type containers struct{ Container list[containerInfo] }
	reply, err := get[struct {
		containers
		Containers object[containers]
	}](ctx, r.manager, "apps/"+app+"/appattempts/"+attempt+"/containers", nil)
	if statusOf(err) == http.StatusNotFound && !strings.Contains(err.Error(), "exist") {
		return nil, errNoContainerList
	} else if err != nil {
		return nil, err
	}
	return append(reply.Container, reply.Containers.value.Container...), nil
}

func unreadable(app string, fault error) string {
	if errors.Is(fault, errNoContainerList) {
		return fault.Error()
	}
	return fmt.Sprintf("the containers of %s stay as they are, since they cannot be read: %v", app, fault)
}

func (r *reading) addContainer(info *containerInfo, owner sources.Owner) error {
	held := basic(info.AllocatedMB, info.AllocatedVCores, 0)
	for _, entry := range info.AllocatedResources {
		if entry.Key != "" {
			held[string(entry.Key)] = int64(entry.Value)
		}
	}
	size, err := r.units.convert(held)
	if err != nil || info.ContainerID == "" {
		return fmt.Errorf("container %q: %w", info.ContainerID, cmp.Or(err, errors.New("it has no containerId")))
	}
	c := sources.Container{
		ID: string(info.ContainerID), Stage: sources.Allocated, Node: string(cmp.Or(info.AssignedNodeID, info.NodeID)),
		Resources: size, Owner: owner, Started: sources.Exactly(info.StartedTime.time()),
	}
	if end := info.FinishedTime.time(); !end.IsZero() {
		c.Ended = sources.Around(end) // The log's line is a moment later, and must not find a rival.
	}
	r.Containers = append(r.Containers, c)
	return nil
}
