// Package collecttest gives the tests of collectors a real ledger, and ways to question it.
package collecttest

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/inprocess"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// Ledger is one cluster in a running ledger.
type Ledger struct {
	Client  *client.Client
	Cluster string
	t       testing.TB
}

// Start returns an empty ledger that stops with the test. Its client has the token that a collector should have,
// which may write and not void. The package's TestMain must call testenv.Main.
func Start(t testing.TB) *Ledger {
	t.Helper()
	file := filepath.Join(t.TempDir(), "tokens.json")
	secret := must.Get(tokens.Add(file, tokens.Token{Name: "collector", Role: tokens.Write}))(t)
	ledger := inprocess.Serve(t, server.Config{Access: server.Access{TokenFile: file}}).Client
	ledger.Token = secret
	return &Ledger{Client: ledger, Cluster: "test", t: t}
}

// For returns a cluster of a subtest's own in the same ledger, which is quicker than starting another.
func (l *Ledger) For(t testing.TB) *Ledger { return &Ledger{Client: l.Client, Cluster: t.Name(), t: t} }

// Shell runs commands against the ledger.
func (l *Ledger) Shell() testenv.Shell {
	return testenv.NewShell(l.t).Against(l.Client.Server).With("ALLOCLEDGER_TOKEN=" + l.Client.Token)
}

// Rows returns a report on the cluster. The filters are a query string.
func Rows[Row any](l *Ledger, spec report.Spec, filters string) []Row {
	l.t.Helper()
	query := must.Get(url.ParseQuery(filters))(l.t)
	query.Set("cluster", l.Cluster)
	query.Set("wait", "true")
	result, err := client.Get[Row](l.t.Context(), l.Client, spec, query)
	if client.IsInvalid(err) && strings.Contains(err.Error(), "never seen the cluster") {
		return nil
	} else if err != nil {
		l.t.Fatalf("%s?%s: %v", spec.Name, filters, err)
	}
	return result.Rows
}

// History returns the cluster's records, less those that only say when a collector looked.
func (l *Ledger) History() []report.Record {
	l.t.Helper()
	return slices.DeleteFunc(Rows[report.Record](l, audit.History.Spec(), ""), func(r report.Record) bool {
		return r.Type == string(events.SourceCovered) || strings.HasPrefix(r.Type, "import.")
	})
}

// Send records events as a source, as an importer would.
func (l *Ledger) Send(source string, all ...*events.Event) {
	l.t.Helper()
	var records [][]byte
	for _, event := range all {
		event.Cluster, event.Source = l.Cluster, source
		must.OK(l.t, sources.Identify(event))
		records = append(records, must.Get(events.Encode(event))(l.t))
	}
	must.Get(l.Client.Send(l.t.Context(), records, report.SendOptions{Wait: true, SkipKnown: true}))(l.t)
}

// WantNoAnomalies fails the test if one was ever raised, even one that has been resolved.
func (l *Ledger) WantNoAnomalies() {
	l.t.Helper()
	for _, anomaly := range Rows[report.Anomaly](l, audit.Anomalies.Spec(), "all=true") {
		l.t.Errorf("anomaly %s of node %q, container %q, at %s", anomaly.Kind, anomaly.Node, anomaly.Container, anomaly.Time)
	}
}

// Text writes amounts in one comparable form, such as "cpu=1.5 memory=1024".
func Text(amounts report.Amounts) string {
	size, err := amounts.Resources()
	if err != nil {
		return fmt.Sprint(amounts)
	}
	return strings.ReplaceAll(size.String(), ",", " ")
}
