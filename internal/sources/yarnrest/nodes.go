package yarnrest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/resources"
)

type nodeInfo struct {
	ID, State                                 word
	NodeLabels                                list[word]
	NumContainers, NumRunningOpportContainers integer

	UsedMemoryMB, UsedVirtualCores, UsedGPUs            integer
	AvailMemoryMB, AvailableVirtualCores, AvailableGPUs integer
	UsedResource, AvailableResource, TotalResource      *resourceInfo
}

func (r *reading) readNodes(ctx context.Context) error {
	reply, err := get[struct {
		Nodes object[struct{ Node list[nodeInfo] }]
	}](ctx, r.manager, "nodes", nil)
	if err != nil {
		return err
	} else if !reply.Nodes.given {
		return errors.New("the ResourceManager's list of nodes has no member named nodes")
	}
	totals := map[string]sources.Total{}
	for _, info := range reply.Nodes.value.Node {
		if err := r.addNode(&info, totals); err != nil {
			return fmt.Errorf("node %q: %w", info.ID, err)
		}
	}
	for _, label := range slices.Sorted(maps.Keys(totals)) {
		r.Totals = append(r.Totals, totals[label])
	}
	return nil
}

func (r *reading) addNode(info *nodeInfo, totals map[string]sources.Total) error {
	node := sources.Node{Name: string(info.ID)}
	switch info.State {
	case "RUNNING", "DECOMMISSIONING":
	case "NEW", "UNHEALTHY":
		node.Inactive = true
	case "LOST", "DECOMMISSIONED", "SHUTDOWN", "REBOOTED":
		node.Removed, node.Reason = sources.Around(r.Time), strings.ToLower(string(info.State))
		r.Nodes = append(r.Nodes, node)
		return nil
	default:
		return fmt.Errorf("the state %q is unknown", info.State)
	}
	if len(info.NodeLabels) > 0 {
		node.Label = events.NormalizeLabel(string(info.NodeLabels[0]))
	}
	capacity, used, err := r.nodeAmounts(info)
	if err != nil {
		return err
	}
	node.Capacity = capacity
	r.Nodes = append(r.Nodes, node)
	if node.Inactive {
		return nil
	}
	r.running[node.Name] = true
	r.onNodes += int(info.NumContainers)
	if info.NumRunningOpportContainers > 0 {
		r.warn("opportunistic containers are running; the API does not tell them apart, so they count as allocated")
	}
	if before, ok := totals[node.Label]; ok {
		capacity, used = capacity.Add(*before.Capacity), used.Add(*before.Allocated)
	}
	totals[node.Label] = sources.Total{Label: &node.Label, Capacity: &capacity, Allocated: &used}
	return nil
}

func (r *reading) nodeAmounts(info *nodeInfo) (capacity, used resources.Resources, err error) {
	taken := basic(info.UsedMemoryMB, info.UsedVirtualCores, info.UsedGPUs)
	free := basic(info.AvailMemoryMB, info.AvailableVirtualCores, info.AvailableGPUs)
	if info.UsedResource != nil && info.AvailableResource != nil {
		taken, free = r.units.read(*info.UsedResource), r.units.read(*info.AvailableResource)
	}
	total := taken.plus(free)
	if info.TotalResource != nil {
		total = r.units.read(*info.TotalResource)
	}
	// Only a scheduler that ignores cores hands out more than a node has, unless the node has shrunk.
	if r.Calculator == "" && !r.logIsFollowed && free[coresName] < 0 && free[memoryName] >= 0 {
		r.Calculator = events.CalculatorMemory
	}
	if capacity, err = r.units.convert(total); err == nil {
		used, err = r.units.convert(taken)
	}
	return capacity, used, err
}

type labelsInfo struct {
	NodeLabelInfo list[struct{ Name, Exclusivity word }]
	NodeLabels    list[word] // before Hadoop 2.8, when every label was exclusive
}

func (r *reading) readLabels(ctx context.Context) error {
	reply, err := get[struct {
		labelsInfo
		NodeLabelsInfo object[labelsInfo]
	}](ctx, r.manager, "get-node-labels", nil)
	if statusOf(err) == http.StatusNotFound {
		return nil
	} else if err != nil {
		return err
	}
	for _, info := range []labelsInfo{reply.labelsInfo, reply.NodeLabelsInfo.value} {
		for _, label := range info.NodeLabelInfo {
			r.Labels = append(r.Labels, sources.Label{Name: events.NormalizeLabel(string(label.Name)), Exclusive: label.Exclusivity != "false"})
		}
		for _, name := range info.NodeLabels {
			r.Labels = append(r.Labels, sources.Label{Name: string(name), Exclusive: true})
		}
	}
	return nil
}
