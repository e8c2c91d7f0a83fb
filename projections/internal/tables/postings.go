package tables

import (
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/internal/rollup"
)

// postingEntries is a posting and its dictionary entries.
type postingEntries struct {
	*ledger.Posting
	cluster                  string
	app, node, account, size *entry
	container                int64
}

func (p *Preparer) useAccountAndSize(posting *postingEntries) {
	cluster, owner := posting.cluster, &posting.Owner
	posting.account = p.accounts.use(accountKey{cluster, posting.Label, owner.Queue, owner.User, owner.Tags})
	posting.size = p.sizes.use(sizeKeyOf(posting.Size))
	if posting.account.coarser == nil {
		posting.account.coarser = &coarserAccounts{
			label: p.accounts.use(accountKey{cluster: cluster, label: posting.Label}),
			user:  p.accounts.use(accountKey{cluster: cluster, queue: owner.Queue, user: owner.User}),
		}
	}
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

func (p *postingEntries) span() signedSpan {
	return signedSpan{spanRow{p.Since, p.Entered, p.container, p.app.id, p.node.id, p.account.id, p.size.id, p.Book, p.OwnLabel}, p.Sign}
}

func (p *postingEntries) row() postingRow {
	row := postingRow{signedSpan: p.span(), time: p.Time}
	if p.Closes {
		row.class = rollup.SpanClass(p.Time - p.Since)
	}
	return row
}

func (b *Batch) addToTotals(postings []postingEntries, horizons []horizon) {
	b.postings += len(postings)
	for _, moved := range horizons {
		b.totals.nodes.of(moved.node.id).horizon = moved.time
	}
	for i := range postings {
		b.totals.nodes.post(postings[i].span())
	}
	b.totals.sums.post(postings)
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
