package tables

import (
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/rollup"
)

// postingEntries holds the dictionary entries of one posting.
type postingEntries struct{ app, node, account, size *entry }

func (p *Preparer) usePosting(cluster string, posting *ledger.Posting) postingEntries {
	owner := &posting.Owner
	ids := postingEntries{
		app:     useName(p.apps, cluster, owner.App),
		node:    useName(p.nodes, cluster, posting.Node),
		account: p.accounts.use(accountKey{cluster, posting.Label, owner.Queue, owner.User, owner.Tags}),
		size:    p.sizes.use(sizeKeyOf(posting.Size)),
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

// postingRow is a posting as the tables hold it.
type postingRow struct {
	signedSpan
	time  int64
	class int16
}

// addPosting counts a posting in the sums and the open spans, and returns its row.
func (b *Batch) addPosting(posting *ledger.Posting, container int64, ids postingEntries) postingRow {
	row := postingRow{time: posting.Time, signedSpan: signedSpan{spanRow{
		posting.Since, posting.Entered, container, ids.app.id, ids.node.id, ids.account.id, ids.size.id, posting.Book, posting.OwnLabel,
	}, posting.Sign}}
	if posting.Closes {
		row.class = rollup.SpanClass(posting.Time - posting.Since)
	}
	b.postings++
	b.totals.nodes.post(row.signedSpan)
	b.totals.sums.post(&row.spanRow, ids.account.coarser, posting)
	return row
}

// canBeMain reports whether the posting can go without what its record's row already says.
func (p *postingRow) canBeMain(of *recordRow) bool {
	return p.time == of.time && (p.sign > 0) == (p.class == 0) && p.container == of.container && (p.container == 0) == (of.node != 0)
}

func (b *Batch) addMorePosting(sequence int64, p *postingRow) {
	p.writeColumns(b.rows("more_postings", spanColumns+", sequence, time, sign, span_class").row()).
		bigint(sequence).bigint(p.time).smallint(p.sign).smallint(p.class)
}

const mainPostingColumns = "since, entered, account, size, node, app, book, span_class, own_label"

// writeAsMain takes the zero value for a record that has no main posting.
func (p *postingRow) writeAsMain(row *encoder) {
	if p.book == 0 {
		row.null().null().null().null().null().null().null().null().null()
		return
	}
	row.bigintUnless(p.time, p.since).bigintUnless(p.since, p.entered).
		integer(p.account).integer(p.size).integer(p.node).integer(p.app).smallint(int16(p.book))
	if p.class == 0 {
		row.null()
	} else {
		row.smallint(p.class)
	}
	row.trueOrNull(p.ownLabel)
}
