package tables

import (
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/books/rollup"
	"github.com/allocledger/allocledger/ledger"
)

// postingSlots holds the dictionary entries of one posting.
type postingSlots struct {
	container, app, node, account, size *slot
}

// usePosting takes the slot of the record's own container, which most postings are for.
func (p *Preparer) usePosting(record *Record, own *slot, posting *ledger.Posting) postingSlots {
	cluster, owner := record.Cluster, &posting.Owner
	slots := postingSlots{
		container: own,
		app:       useName(p.apps, cluster, owner.App),
		node:      useName(p.nodes, cluster, posting.Node),
		account:   p.accounts.use(accountKey{cluster, posting.Label, owner.Queue, owner.User, owner.Tags}),
		size:      p.sizes.use(sizeKeyOf(posting.Size)),
	}
	if own == noSlot {
		slots.container = useName(p.containers, cluster, posting.Container)
	}
	if slots.account.coarser == nil {
		slots.account.coarser = &coarserAccounts{
			label: p.accounts.use(accountKey{cluster: cluster, label: posting.Label}),
			user:  p.accounts.use(accountKey{cluster: cluster, queue: owner.Queue, user: owner.User}),
		}
	}
	return slots
}

func useName(names *dictionary[recall.Name], cluster, name string) *slot {
	if name == "" {
		return noSlot
	}
	return names.use(recall.Name{Cluster: cluster, Name: name})
}

const postingColumns = spanColumns + ", sequence, time, sign, span_class, by_node"

func (b *Batch) addPosting(rows *copyRows, record *Record, own *slot, posting *ledger.Posting, ids postingSlots) {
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
