package tables

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/rollup"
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
	if slots.account.label == nil {
		slots.account.label = p.accounts.use(accountKey{cluster: cluster, label: posting.Label})
	}
	return slots
}

func useName(names *dictionary[ledger.Name], cluster, name string) *slot {
	if name == "" {
		return noSlot
	}
	return names.use(ledger.Name{Cluster: cluster, Name: name})
}

// spanRow holds the columns that postings and open_spans share.
type spanRow struct {
	since, entered, container, app, node, account, size int64
	book                                                ledger.Book
	ownLabel                                            bool
}

const spanColumns = "since, entered, container, app, node, account, size, book, own_label"

func (s *spanRow) writeColumns(rows *copyRows) *copyRows {
	return rows.bigint(s.since).bigint(s.entered).bigint(s.container).integer(s.app).integer(s.node).
		integer(s.account).integer(s.size).smallint(int16(s.book)).boolean(s.ownLabel)
}

// spanChanges holds 1 for each span that opens and stays open, and -1 for each that was open and no longer is.
type spanChanges map[spanRow]int16

func (b *Batch) addPosting(rows *copyRows, sequence int64, posting *ledger.Posting, ids postingSlots) {
	span := spanRow{
		posting.Since, posting.Entered, ids.container.id, ids.app.id, ids.node.id, ids.account.id, ids.size.id,
		posting.Book, posting.OwnLabel,
	}
	var class int16
	if posting.Closes {
		class = rollup.SpanClass(posting.Time - posting.Since)
	}
	span.writeColumns(rows.row()).bigint(sequence).bigint(posting.Time).smallint(posting.Sign).smallint(class)

	if count := b.openSpans[span] + posting.Sign; count == 0 {
		delete(b.openSpans, span)
	} else {
		b.openSpans[span] = count
	}

	hour, _ := rollup.Hour.Bucket(posting.Time)
	b.sums.accounts.post(cellKey{bucket: hour, account: span.account, level: rollup.Hour, book: span.book}, posting)
	b.sums.labels.post(cellKey{bucket: hour, account: ids.account.label.id, level: rollup.Hour, book: span.book}, posting)
	if span.app != 0 {
		b.sums.apps.post(cellKey{bucket: span.app, account: span.account, book: span.book}, posting)
	}
}

// write goes in the order of the primary key, so that neighbouring rows are on the same pages.
func (changes spanChanges) write(ctx context.Context, tx pgx.Tx, opened *copyRows) error {
	var nodes, containers []int64
	for _, span := range slices.SortedFunc(maps.Keys(changes), func(a, b spanRow) int {
		return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.container, b.container))
	}) {
		if changes[span] > 0 {
			span.writeColumns(opened.row())
		} else {
			nodes, containers = append(nodes, span.node), append(containers, span.container)
		}
	}
	if len(nodes) > 0 {
		_, err := tx.Exec(ctx, `DELETE FROM open_spans s USING unnest($1::integer[], $2::bigint[]) ended (node, container)
			WHERE s.node = ended.node AND s.container = ended.container`, nodes, containers)
		if err != nil {
			return fmt.Errorf("ending spans: %w", err)
		}
	}
	return opened.write(ctx, tx)
}
