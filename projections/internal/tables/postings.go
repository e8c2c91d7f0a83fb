package tables

import (
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/rollup"
)

// postingEntries holds the dictionary entries of one posting.
type postingEntries struct {
	container, app, node, account, size *entry
}

// usePosting takes the entry of the record's own container, which most postings are for.
func (p *Preparer) usePosting(record *Record, own *entry, posting *ledger.Posting) postingEntries {
	cluster, owner := record.Cluster, &posting.Owner
	ids := postingEntries{
		container: own,
		app:       useName(p.apps, cluster, owner.App),
		node:      useName(p.nodes, cluster, posting.Node),
		account:   p.accounts.use(accountKey{cluster, posting.Label, owner.Queue, owner.User, owner.Tags}),
		size:      p.sizes.use(sizeKeyOf(posting.Size)),
	}
	if own == noEntry {
		ids.container = useName(p.containers, cluster, posting.Container)
	}
	if ids.account.coarser == nil {
		ids.account.coarser = &coarserAccounts{
			label: p.accounts.use(accountKey{cluster: cluster, label: posting.Label}),
			user:  p.accounts.use(accountKey{cluster: cluster, queue: owner.Queue, user: owner.User}),
		}
	}
	return ids
}

func useName(names *dictionary[recall.Name], cluster, name string) *entry {
	if name == "" {
		return noEntry
	}
	return names.use(recall.Name{Cluster: cluster, Name: name})
}

const postingColumns = spanColumns + ", sequence, time, sign, span_class, by_node"

func (b *Batch) addPosting(rows *copyRows, record *Record, own *entry, posting *ledger.Posting, ids postingEntries) {
	span := spanRow{
		posting.Since, posting.Entered, ids.container.id, ids.app.id, ids.node.id, ids.account.id, ids.size.id,
		posting.Book, posting.OwnLabel,
	}
	var class int16
	if posting.Closes {
		class = rollup.SpanClass(posting.Time - posting.Since)
	}
	span.writeColumns(rows.row()).bigint(record.Sequence).bigint(posting.Time).smallint(posting.Sign).smallint(class).boolean(ids.container != own)
	b.spanChanges = append(b.spanChanges, spanChange{span, posting.Sign})
	b.sums.post(&span, ids.account.coarser, posting)
}
