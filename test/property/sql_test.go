package property

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

var sqlChecks = []*check{
	labelTotalsView, usageReportsView, usageDailyView, usageFunction, usageFunction, usageFunction, usageFunction,
	nodesView, containersView, containerSecondsView, eventsView, anomaliesView,
}

// sqlCheck compares the rows of a query, read as JSON. The query may use @from and @to.
// The model is asked at the database's own now, and its window is cut there.
func sqlCheck[Row any](name, query string, answer func(*model.Ledger, model.Query) []Row, describe func(facts, Row)) *check {
	return &check{"SQL " + name, asker.days, func(in *installation, books *model.Ledger, q question) string {
		conn, err := pgx.Connect(in.Context(), in.config.Postgres)
		must.OK(in, err)
		defer conn.Close(in.Context())
		var rows []Row
		err = conn.QueryRow(in.Context(), "SELECT date_trunc('milliseconds', now()), jsonb_agg(v) FROM ("+query+") v",
			pgx.NamedArgs{"from": q.From, "to": q.To}).Scan(&q.At, &rows)
		if err != nil {
			return err.Error()
		}
		return differ(factsOf(answer(books, q.Query), describe), factsOf(rows, describe))
	}}
}

// days is a window with no filters, of at most some weeks.
func (a asker) days() model.Query {
	from := a.instant()
	return model.Query{From: from, To: from.Add(time.Millisecond * time.Duration(1+a.Int64N(model.Pick[int64](a.Dice, 5, 9e6, 2e8, 3e9))))}
}

// figures is a row of a view that has one for each resource.
type figures struct {
	Key     []string               `json:"key"`
	Columns map[string]json.Number `json:"columns"`
}

func describeFigures(all facts, row figures) { addFacts(all, key(row.Key...), row.Columns) }

// selectFigures selects figures. Every column that is a number is among them.
func selectFigures(keys, from string) string {
	return `SELECT ARRAY[` + keys + `, resource] AS key,
		(SELECT jsonb_object_agg(key, value) FROM jsonb_each(to_jsonb(r)) WHERE jsonb_typeof(value) = 'number') AS columns
		FROM (SELECT * FROM ` + from + `) r`
}

func byResource(columns map[string]report.Amounts, keys ...string) []figures {
	rows := map[string]map[string]json.Number{}
	var all []figures
	for column, amounts := range columns {
		for resource, amount := range amounts {
			if rows[resource] == nil {
				rows[resource] = map[string]json.Number{}
				all = append(all, figures{slices.Concat(keys, []string{resource}), rows[resource]})
			}
			rows[resource][column] = amount
		}
	}
	return all
}

func withSeconds(s report.Seconds, columns map[string]report.Amounts) map[string]report.Amounts {
	columns["allocated_seconds"], columns["reserved_seconds"] = s.Allocated, s.Reserved
	columns["pending_seconds"], columns["preempted_seconds"] = s.Pending, s.Preempted
	return columns
}

var labelTotalsView = sqlCheck("label_totals", selectFigures("cluster, label", "allocledger.label_totals"),
	func(books *model.Ledger, q model.Query) (rows []figures) {
		for _, l := range books.Labels(q) {
			rows = append(rows, byResource(map[string]report.Amounts{
				"capacity": l.Capacity, "allocated": l.Allocated, "reserved": l.Reserved, "pending": l.Pending, "available": state.Known(l.Available),
			}, l.Cluster, l.Label)...)
		}
		return rows
	}, describeFigures)

var usageReportsView = sqlCheck("usage_reports", selectFigures("cluster, app", "allocledger.usage_reports"),
	func(books *model.Ledger, q model.Query) (rows []figures) {
		for _, q.App = range slices.Compact(slices.Clone(model.Apps)) {
			for _, a := range books.Apps(q) {
				rows = append(rows, byResource(withSeconds(a.Seconds, map[string]report.Amounts{
					"used": a.Used, "reserved": a.Reserved, "needed": a.Needed, "pending": a.Pending,
				}), a.Cluster, a.App)...)
			}
		}
		return rows
	}, describeFigures)

const accountKeys = `cluster, label, queue, user_name, coalesce(tags ->> 'team', ''), coalesce(tags ->> 'cost.centre', '')`

var usageFunction = sqlCheck("usage", selectFigures("'', "+accountKeys, "allocledger.usage(@from, @to)"), usageByAccount, describeFigures)

var usageDailyView = sqlCheck("usage_daily", selectFigures("day::text, "+accountKeys,
	"allocledger.usage_daily WHERE day BETWEEN (@from AT TIME ZONE 'UTC')::date AND (@to AT TIME ZONE 'UTC')::date"),
	func(books *model.Ledger, q model.Query) []figures {
		const day = 24 * time.Hour
		q.From, q.To, q.Step = q.From.Truncate(day), q.To.Truncate(day).Add(day), "day"
		return usageByAccount(books, q)
	}, describeFigures)

// usageByAccount counts capacity as the usage of an account with no owner.
func usageByAccount(books *model.Ledger, q model.Query) (rows []figures) {
	if q.To.After(q.At) {
		q.To = q.At
	}
	accounts := map[[7]string]map[string]report.Amounts{}
	keys := []string{"cluster", "label", "queue", "user", "tag.team", "tag.cost.centre"}
	for _, q.By = range [][]string{keys, keys[:2]} {
		for _, u := range books.Usage(q) {
			var account [7]string
			if q.Step != "" {
				account[0] = u.Start.UTC().Format(time.DateOnly)
			}
			for i, key := range keys {
				account[i+1] = u.Group[key]
			}
			if accounts[account] == nil {
				accounts[account] = map[string]report.Amounts{}
			}
			if accounts[account]["capacity_seconds"] = u.CapacitySeconds; len(q.By) == len(keys) {
				withSeconds(u.Seconds, accounts[account])
			}
		}
	}
	for account, columns := range accounts {
		rows = append(rows, byResource(columns, account[:]...)...)
	}
	return rows
}

var nodesView = sqlCheck("nodes", "SELECT *, true AS present FROM allocledger.nodes", (*model.Ledger).Nodes,
	func(all facts, row state.Node) {
		if row.Size, row.Since, row.Containers, row.Overcommitted, row.Load = nil, (time.Time{}), 0, nil, 0; row.Present {
			addFacts(all, key(row.Cluster, row.Node), row)
		}
	})

var containersView = sqlCheck("containers",
	`SELECT cluster, container, state, node, label, app, user_name AS user, queue, tags, resources FROM allocledger.containers WHERE state <> 'ended'`,
	(*model.Ledger).Containers, func(all facts, row usage.Container) {
		row.OwnLabel, row.Since, row.Start = false, time.Time{}, time.Time{}
		describeContainer(all, row)
	})

var containerSecondsView = sqlCheck("containers", "SELECT cluster, container, allocated_seconds FROM allocledger.containers",
	func(books *model.Ledger, q model.Query) []usage.Container {
		return books.Parts(model.Query{From: time.Unix(0, 0), To: q.At})
	}, func(all facts, row usage.Container) {
		addUnlessBlank(all, key(row.Cluster, row.Container), row.Allocated, nil)
	})

var eventsView = sqlCheck("events", "SELECT * FROM allocledger.events",
	func(books *model.Ledger, _ model.Query) []report.Record { return books.History(model.Query{}) },
	func(all facts, row report.Record) {
		row.Inferred, row.Voids, row.Bytes, row.Postings, row.Anomalies = false, 0, nil, nil, nil
		describeRecord(all, row)
	})

var anomaliesView = sqlCheck("anomalies",
	"SELECT *, json_build_object('source', cause_source, 'id', cause_id, 'sequence', cause_sequence) AS cause FROM allocledger.anomalies",
	func(books *model.Ledger, _ model.Query) []report.Anomaly {
		return books.Anomalies(model.Query{All: true})
	},
	func(all facts, row report.Anomaly) { describeAnomaly(all, "", row) })
