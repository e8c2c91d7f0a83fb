package billing

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/bills"
	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/allocledger/allocledger/test/model"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// trial is a ledger, and what it should know.
type trial struct {
	*testing.T
	*inventor
	server *inprocess.Server
	known  map[int64]world // by sequence
	now    int64
	sent   []lines // the statements that stand, as the ledger gave them
}

func TestBillsAndStatementsAgreeWithTheModel(t *testing.T) {
	for _, seed := range testenv.Seeds(t, 10) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			dice := model.NewDice(seed, 7)
			// The clocks change in the second month, in Lord Howe by half an hour.
			zone := must.Get(time.LoadLocation(model.Pick(dice, "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/St_Johns", "UTC")))(t)
			v := &inventor{Dice: dice, first: time.Date(2025, model.Pick(dice, time.February, time.September), 1, 0, 0, 0, 0, zone), places: model.Pick(dice, 2, 2, 0, 4)}
			v.emit(fact{cluster: "*"}, "billing.configured", v.first, map[string]any{"currency": "EUR", "zone": zone.String(), "decimals": v.places})
			(&trial{T: t, inventor: v, server: inprocess.Serve(t, server.Config{}), known: map[int64]world{}}).run()
		})
	}
}

func (t *trial) run() {
	t.learn(70)
	for len(t.sent) < monthCount && !t.Failed() {
		t.closeNext()
		if t.learn(12); t.Chance(20) {
			t.post("withdraw", url.Values{})
			t.sent = t.sent[:len(t.sent)-1]
		}
		if t.Chance(25) {
			t.server.Stop()
			t.server = inprocess.Serve(t, t.server.Config)
		}
		t.compareMonth(t.IntN(monthCount), t.now)
	}
	if rebuilt := must.Get(t.server.Client.Rebuild(t.Context(), func(report.Progress) {}))(t); len(rebuilt.Differences) > 0 {
		t.Errorf("a rebuild differs: %v", rebuilt.Differences)
	}
	for sequence := range t.known {
		t.compareMonth(int(sequence%monthCount), sequence)
	}
	for i, sent := range t.sent {
		t.expect("a statement, read later", sent, t.linesOf(ask[bills.Line](t, bills.Statement.Spec(), url.Values{"month": t.about(i, 0)["month"]})))
	}
	t.expect("the SQL view", sum(t.sent), t.inSQL())
}

func (t *trial) learn(count int) {
	t.invent(count)
	if t.Chance(50) { // An end may come before its beginning.
		for i := range t.unsent[1:] {
			if strings.Contains(string(t.unsent[i+1]), "container.released") {
				t.unsent[i], t.unsent[i+1] = t.unsent[i+1], t.unsent[i]
			}
		}
	}
	rows := must.Get(t.server.Client.Send(t.Context(), t.unsent, report.SendOptions{Wait: true}))(t).Rows
	t.unsent, t.now = nil, rows[len(rows)-1].Sequence
	t.known[t.now] = t.world()
}

func (t *trial) about(month int, sequence int64) url.Values {
	return url.Values{"month": {t.month(month).Format("2006-01")}, "as-of": {fmt.Sprint(sequence)}}
}

func ask[Row any](t *trial, spec report.Spec, query url.Values, more ...string) *report.Result[Row] {
	t.Helper()
	query = maps.Clone(query)
	for i := 0; i < len(more); i += 2 {
		query.Set(more[i], more[i+1])
	}
	return must.Get(client.Get[Row](t.Context(), t.server.Client, spec, query))(t)
}

func (t *trial) post(verb string, query url.Values) *report.Result[bills.Line] {
	query["reason"], query["yes"] = []string{"a test"}, []string{"true"}
	return must.Get(client.Post[report.Result[bills.Line]](t.Context(), t.server.Client, "/v1/statement/"+verb, query, nil))(t)
}

func sum(parts []lines) lines {
	all := lines{}
	for _, part := range parts {
		all.include(part, 1)
	}
	return all
}

func (t *trial) closeNext() {
	closed := t.post("close", url.Values{"month": t.about(len(t.sent), 0)["month"], "despite": {strings.Join(planning.Kinds, ",")}})
	t.sent = append(t.sent, t.linesOf(closed))
	var modelled, billed []lines
	for i := range t.sent {
		modelled, billed = append(modelled, t.world().bill(t.month(i))), append(billed, t.linesOf(ask[bills.Line](t, bills.Bills.Spec(), t.about(i, closed.Sequence))))
	}
	t.expect("all statements, against the model's bills", sum(modelled), sum(t.sent))
	t.expect("all statements, against the ledger's bills", sum(billed), sum(t.sent))
}

// linesOf also demands that the totals are the sums of the lines.
func (t *trial) linesOf(result *report.Result[bills.Line]) lines {
	all, totals := lines{}, map[string]*big.Rat{}
	for _, l := range result.Rows {
		k := key{l.Month, l.Team, l.Kind, l.Cluster, "", l.Resource, byValue(l.Price), l.Reason}
		if l.Label != nil {
			k.Label = *l.Label
		}
		if _, twice := all[k]; twice || rounded(over(exactly(l.Seconds), secondsIn(l.Resource, exactly("1"))), 6).Cmp(exactly(l.Quantity)) != 0 {
			t.Errorf("%+v is there twice, or has the wrong quantity", l)
		}
		all[k], totals[l.Team] = figures{exactly(l.Seconds), exactly(l.Amount)}, plus(totals[l.Team], exactly(l.Amount))
	}
	left := exactly(result.Total)
	for _, team := range result.Teams {
		if left = minus(left, totals[team.Team]); totals[team.Team].Cmp(exactly(team.Total)) != 0 {
			t.Errorf("%+v is not the sum of its lines", team)
		}
	}
	if left.Sign() != 0 || len(totals) != len(result.Teams) {
		t.Errorf("the total %s is not that of the teams", result.Total)
	}
	return all
}

func (t *trial) expect(what string, want, got lines) {
	t.Helper()
	shown := func(all lines) map[key]string {
		texts := map[key]string{}
		for k, f := range all {
			texts[k] = f.seconds.FloatString(9) + " s, " + f.amount.FloatString(9)
		}
		return texts
	}
	if difference := cmp.Diff(shown(want), shown(got)); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func (t *trial) compareMonth(month int, sequence int64) {
	w, query := t.known[sequence], t.about(month, sequence)
	want := w.bill(t.month(month))
	bill := ask[bills.Line](t, bills.Bills.Spec(), query)
	if t.expect(fmt.Sprint("the bill of ", query), want, t.linesOf(bill)); len(bill.Rows) == 0 {
		return
	}
	line := model.Pick(t.Dice, bill.Rows...)
	team := map[bool]string{true: "<unassigned>", false: line.Team}[line.Team == ""]
	if t.explain(month, sequence, line, team); line.Kind == "charge" {
		return
	}
	maps.DeleteFunc(want, func(k key, _ figures) bool { return k.Team != line.Team || k.Cluster != line.Cluster })
	t.expect("a filtered bill", want, t.linesOf(ask[bills.Line](t, bills.Bills.Spec(), query, "team", team, "cluster", line.Cluster)))

	got := lines{}
	add := func(k key, seconds report.Amounts, cost report.Cost) {
		for resource, amount := range seconds {
			got.add(key{Team: k.Team, Cluster: k.Cluster, Label: k.Label, Resource: resource}, exactly(amount), exactly(""))
		}
		got.add(k, exactly(""), exactly(cost.Cost))
	}
	for _, row := range ask[usage.Usage](t, usage.Totals.Spec(), query, "by", model.Pick(t.Dice, "team,cluster,label", "user,label,team,cluster", "cluster,label,end_reason,team"),
		"step", model.Pick(t.Dice, "month", "week", "day"), "cost", "true").Rows {
		add(key{Team: row.Group["team"], Cluster: row.Group["cluster"], Label: row.Group["label"]}, row.Allocated, row.Cost)
	}
	t.expectCosts("usage by team", w.used(t.month(month), t.month(month+1)), got)

	got = lines{}
	for _, row := range ask[usage.Container](t, usage.Containers.Spec(), query, "team", team, "cost", "true").Rows {
		add(key{Team: line.Team, Cluster: row.Cluster, Label: row.Label}, row.Allocated, row.Cost)
	}
	used := w.used(t.month(month), t.month(month+1))
	maps.DeleteFunc(used, func(k key, _ *big.Rat) bool { return k.Team != line.Team })
	t.expectCosts("the containers of "+team, used, got)
}

// expectCosts wants the seconds exactly. Each row's cost was rounded to nine places, so their sums are held to six.
func (t *trial) expectCosts(what string, used map[key]*big.Rat, got lines) {
	for k, hours := range used {
		got.add(key{Team: k.Team, Cluster: k.Cluster, Label: k.Label, Resource: k.Resource}, secondsIn(k.Resource, times(hours, exactly("-1"))), exactly(""))
		got.add(key{Team: k.Team, Cluster: k.Cluster, Label: k.Label}, exactly(""), times(times(hours, exactly(k.Price)), exactly("-1")))
	}
	maps.DeleteFunc(got, func(_ key, f figures) bool { return f.seconds.Sign() == 0 && rounded(f.amount, 6).Sign() == 0 })
	t.expect(what+", less the model's", lines{}, got)
}

func (t *trial) inSQL() lines {
	conn := must.Get(pgx.Connect(t.Context(), t.server.Config.Postgres))(t)
	defer conn.Close(t.Context())
	var rows []struct {
		key
		Seconds, Amount, Price json.Number
	}
	must.OK(t, conn.QueryRow(t.Context(), `SELECT coalesce(json_agg(l), '[]') FROM allocledger.statement_lines l`).Scan(&rows))
	all := lines{}
	for _, row := range rows {
		row.key.Price = byValue(row.Price)
		all.add(row.key, exactly(row.Seconds), exactly(row.Amount))
	}
	return all
}
