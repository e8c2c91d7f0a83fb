package collect

import (
	"context"

	"github.com/allocledger/allocledger/internal/client"
	"github.com/allocledger/allocledger/internal/sources"
)

// Held returns the nodes and containers that a source began and the ledger still holds, each dated by its last change.
// An importer of a scheduler's state needs them to see what has gone.
func Held(ctx context.Context, ledger *client.Client, cluster, source string) (*sources.Snapshot, error) {
	books, err := readBooks(ctx, ledger, cluster)
	if err != nil {
		return nil, err
	}
	p, held := &plan{Collector: New(Config{Source: source}), books: books}, new(sources.Snapshot)
	for name, row := range books.nodes {
		ours, err := p.oursNode(ctx, name)
		if err != nil {
			return nil, err
		}
		if size, err := row.Size.Resources(); ours && err == nil {
			held.Nodes = append(held.Nodes, sources.Node{
				Name: name, Label: row.Label, Capacity: size, Inactive: !row.Active, Added: sources.Exactly(row.Since),
			})
		}
	}
	for id, row := range books.containers {
		ours, err := p.oursContainer(ctx, id)
		if err != nil {
			return nil, err
		}
		if size, err := row.Resources.Resources(); ours && err == nil {
			held.Containers = append(held.Containers, sources.Container{
				ID: id, Name: row.Name, Stage: stages[row.State], Node: row.Node, Resources: size, Started: sources.Exactly(row.Since),
				Owner: sources.Owner{App: row.App, User: row.User, Queue: row.Queue, Tags: row.Tags},
			})
		}
	}
	return held, nil
}
