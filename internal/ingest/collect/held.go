package collect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/sources"
)

// Held returns the nodes and containers that a source began and the ledger still holds, each dated by its last change.
// An importer of a scheduler's state needs them to see what has gone. They are in order of name, since its events may depend on that.
func Held(ctx context.Context, ledger *client.Client, cluster, source string) (*sources.Snapshot, error) {
	view, err := readLedger(ctx, ledger, cluster)
	if err != nil {
		return nil, err
	}
	p, held := &plan{Collector: New(Config{Source: source}), ledgerView: view}, new(sources.Snapshot)
	for _, name := range slices.Sorted(maps.Keys(view.nodes)) {
		row := view.nodes[name]
		ours, err := p.oursNode(ctx, name)
		size, sizeErr := row.Size.Resources()
		if err = cmp.Or(err, sizeErr); err != nil {
			return nil, err
		}
		if ours {
			held.Nodes = append(held.Nodes, sources.Node{
				Name: name, Label: row.Label, Capacity: size, Inactive: !row.Active, Added: sources.Exactly(row.Since),
			})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(view.containers)) {
		row := view.containers[id]
		ours, err := p.oursContainer(ctx, id)
		size, sizeErr := row.Resources.Resources()
		if err = cmp.Or(err, sizeErr); err != nil {
			return nil, err
		}
		if ours {
			held.Containers = append(held.Containers, sources.Container{
				ID: id, Name: row.Name, Stage: stages[row.State], Node: row.Node, Resources: size, Started: sources.Exactly(row.Since),
				Owner: sources.Owner{App: row.App, User: row.User, Queue: row.Queue, Tags: row.Tags},
			})
		}
	}
	return held, nil
}
