package tables

import (
	"github.com/allocledger/allocledger/internal/rollup"
	"github.com/allocledger/allocledger/ledger"
)

// postingSlots holds the dictionary entries of one posting.
type postingSlots struct {
	container, app, node, account, labelAccount, size *slot
}

func (p *Preparer) usePosting(cluster string, posting *ledger.Posting) postingSlots {
	owner := &posting.Owner
	return postingSlots{
		container:    useName(p.containers, cluster, posting.Container),
		app:          useName(p.apps, cluster, owner.App),
		node:         useName(p.nodes, cluster, posting.Node),
		account:      p.accounts.use(accountKey{cluster, posting.Label, owner.Queue, owner.User, owner.Tags}),
		labelAccount: p.accounts.use(accountKey{cluster: cluster, label: posting.Label}),
		size:         p.sizes.use(sizeKeyOf(posting.Size)),
	}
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

// postingTables gathers a batch's postings and all that is summed from them.
type postingTables struct {
	rows                   *copyRows
	openSpans              map[spanRow]int16 // 1 for a span that opens and -1 for one that ends or is taken back
	accounts, labels, apps cells
}

func newPostingTables(postings int) *postingTables {
	const bytesPerRow = 120
	return &postingTables{
		rows:      newCopyRows("postings", spanColumns+", sequence, time, sign, span_class", postings*bytesPerRow),
		openSpans: map[spanRow]int16{}, accounts: cells{}, labels: cells{}, apps: cells{},
	}
}

func (t *postingTables) add(sequence int64, posting *ledger.Posting, ids postingSlots) {
	span := spanRow{
		posting.Since, posting.Entered, ids.container.id, ids.app.id, ids.node.id, ids.account.id, ids.size.id,
		posting.Book, posting.OwnLabel,
	}
	var class int16
	if posting.Closes {
		class = rollup.SpanClass(posting.Time - posting.Since)
	}
	span.writeColumns(t.rows.row()).bigint(sequence).bigint(posting.Time).smallint(posting.Sign).smallint(class)

	if count := t.openSpans[span] + posting.Sign; count == 0 {
		delete(t.openSpans, span)
	} else {
		t.openSpans[span] = count
	}

	hour, _ := rollup.Hour.Bucket(posting.Time)
	t.accounts.post(cellKey{bucket: hour, account: span.account, level: rollup.Hour, book: span.book}, posting)
	t.labels.post(cellKey{bucket: hour, account: ids.labelAccount.id, level: rollup.Hour, book: span.book}, posting)
	if span.app != 0 {
		t.apps.post(cellKey{bucket: span.app, account: span.account, book: span.book}, posting)
	}
}

func (t *postingTables) addTo(batch *Batch) {
	opened := newCopyRows("open_spans", spanColumns, 0)
	var nodes, containers []int64
	for span, count := range t.openSpans {
		if count > 0 {
			span.writeColumns(opened.row())
		} else {
			nodes, containers = append(nodes, span.node), append(containers, span.container)
		}
	}
	if len(nodes) > 0 {
		batch.beforeCopies.Queue(`DELETE FROM open_spans s USING unnest($1::integer[], $2::bigint[]) ended (node, container)
			WHERE s.node = ended.node AND s.container = ended.container`, nodes, containers)
	}
	batch.copies = append(batch.copies, t.rows, opened)

	const key = "level, bucket, account, book, resource"
	t.accounts.withLevels(rollup.Year).queueUpsert(&batch.afterCopies, "account_rollups", key, key)
	t.labels.withLevels(rollup.AllTime).queueUpsert(&batch.afterCopies, "label_rollups", key, key)
	t.apps.queueUpsert(&batch.afterCopies, "app_rollups", "app, account, book, resource", "bucket, account, book, resource")
}
