package query

import (
	"cmp"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/ledger"
)

// containerSpan is a span of a container, with the row that describes it.
type containerSpan struct {
	row          report.Container
	book         ledger.Book
	size         quantity
	since, until int64
}

// Containers answers report.Containers.
func Containers(q *Question) (*report.Result[report.Container], error) {
	if q.hasWindow() {
		return q.containersOver()
	}
	at := q.at()
	where := conditions{"book <= " + number(allocatedBook)}
	state := choice(q.Params, "state", "pending", "reserved", "allocated")
	for book, name := range bookNames {
		where.addIf(name == state, func() string { return "book = " + number(book) })
	}
	where.addIf(q.has("older-than"), func() string {
		return "entered < " + number(at-parsed(q.Params, "older-than", calendar.ParseDuration).Milliseconds())
	})
	if q.err != nil {
		return nil, q.err
	}
	var rows []report.Container
	err := q.eachContainerSpan(at, at, where, func(span *containerSpan) error {
		if rows = append(rows, span.row); len(rows) > maxRows {
			return errTooManyRows
		}
		return nil
	})
	return result(q.frameAt(at), rows), err
}

func (q *Question) containersOver() (*report.Result[report.Container], error) {
	for _, name := range []string{"at", "state", "older-than"} {
		if q.has(name) {
			q.fail(name, "is about an instant, so from, to and month cannot be given with it")
		}
	}
	from, to, err := q.usageWindow()
	if err != nil || q.err != nil {
		return nil, cmp.Or(q.err, err)
	}
	window := q.untilNow(from, to)
	var rows []report.Container
	var used books
	finish := func() {
		if len(rows) > 0 {
			rows[len(rows)-1].Seconds, used = new(used.seconds()), books{}
		}
	}
	where := conditions{"book <= " + number(preemptedBook), number(window[0]) + " < " + number(window[1])}
	err = q.eachContainerSpan(window[0], window[1]-1, where, func(span *containerSpan) error {
		if last := len(rows) - 1; last < 0 || rows[last].Container != span.row.Container || rows[last].Cluster != span.row.Cluster {
			finish()
			if rows = append(rows, span.row); len(rows) > maxRows {
				return errTooManyRows
			}
		}
		used[span.book].add(span.size, min(span.until, window[1])-max(span.since, window[0]))
		if span.book != preemptedBook {
			if rows[len(rows)-1] = span.row; span.until != forever {
				rows[len(rows)-1].End = q.time(span.until)
			}
		}
		return nil
	})
	finish()
	return result(q.frameOver(from, to), rows), err
}

// eachContainerSpan visits the spans that hold at some instant from first to last, by container and then in order of time.
func (q *Question) eachContainerSpan(first, last int64, where conditions, visit func(*containerSpan) error) error {
	var span containerSpan
	var stored size
	var entered int64
	row := &span.row
	s := q.statement()
	return s.each(`SELECT c.cluster, c.name, coalesce(`+q.nameOf("c.id")+`, ''), coalesce(n.name, ''), a.label, coalesce(apps.name, ''),
			a.user_name, a.queue, a.tags, own_label, book, entered, since, until, `+sizeColumns+`
		FROM (`+s.standingSpans(first, last)+`) spans
		JOIN containers c ON c.id = spans.container JOIN accounts a ON a.id = spans.account JOIN sizes z ON z.id = spans.size
		LEFT JOIN nodes n ON n.id = spans.node LEFT JOIN apps ON apps.id = spans.app
		WHERE `+where.String()+` ORDER BY c.cluster, c.name, since, book`,
		[]any{
			&row.Cluster, &row.Container, &row.Name, &row.Node, &row.Label, &row.App, &row.User, &row.Queue, &row.Tags, &row.OwnLabel,
			&span.book, &entered, &span.since, &span.until, &stored.cpu, &stored.memory, &stored.others,
		}, func() (err error) {
			if span.size, err = stored.quantity(); err != nil {
				return err
			}
			row.State, row.Resources, row.Start, row.Since = bookNames[span.book], span.size.amounts(), q.time(entered), q.time(span.since)
			err = visit(&span)
			row.Tags = nil
			return err
		})
}
