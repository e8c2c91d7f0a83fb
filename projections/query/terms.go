package query

import (
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/rollup"
	"github.com/allocledger/allocledger/projections/internal/tables"
)

// shelf holds what the copies of one view read only once.
type shelf struct {
	terms      map[int64]*billing.Terms // by sequence
	ownerships map[*billing.Terms]*ownership
	accounts   []storedAccount
}

type storedAccount struct {
	id int64
	billing.Account
}

// factsOfAll returns, in log order, the standing facts of some types in every cluster that meet a condition on f.
func (s *statement) factsOfAll(condition string, types ...events.Type) ([]recall.Entry, error) {
	var sequence int64
	var sequences []int64
	err := s.each(`SELECT sequence FROM facts f WHERE f.type = ANY (`+s.texts(report.Strings(types))+`) AND `+condition+` AND `+s.factStands("f")+` ORDER BY sequence`,
		[]any{&sequence}, func() error {
			sequences = append(sequences, sequence)
			return nil
		})
	if err != nil {
		return nil, err
	}
	decoded, err := tables.Events(s.ctx, s.tx, sequences)
	if err != nil {
		return nil, err
	}
	return report.Map(sequences, func(sequence int64) recall.Entry { return recall.Entry{Sequence: sequence, Event: decoded[sequence]} }), nil
}

// Terms returns all that stand, whatever the caller may see. For a caller who is kept to some teams, the owners are those
// that stand now, whatever the pin, so that no pin shows what has since become another team's.
func (v *View) Terms() (*billing.Terms, error) {
	if terms := v.shelf.terms[v.asOf]; terms != nil {
		return terms, nil
	}
	all, err := v.statement().factsOfAll("true", events.TermTypes()...)
	if err != nil {
		return nil, err
	}
	terms, err := billing.NewTerms(all)
	if err != nil {
		return nil, report.Refuse(report.ErrConflict, "the billing zone cannot be used: %v", err)
	}
	if v.VisibleTeams != nil && v.asOf != v.Head.Sequence {
		now := *v
		now.asOf = v.Head.Sequence
		latest, err := now.Terms()
		if err != nil {
			return nil, err
		}
		terms.Owners = latest.Owners
	}
	v.shelf.terms[v.asOf] = terms
	return terms, nil
}

// BillingTerms is like Terms, but refuses unless billing is configured.
func (v *View) BillingTerms() (*billing.Terms, error) {
	terms, err := v.Terms()
	if err == nil && terms.Config == nil {
		return nil, report.Refuse(report.ErrConflict, "billing is not configured as of sequence %d; `allocledger terms apply` sets the currency, zone, owners and rates", v.asOf)
	}
	return terms, err
}

// BillingZone returns the name of the zone that is configured, or "".
func (v *View) BillingZone() (string, error) {
	configured, err := v.statement().factsOfAll("true", events.BillingConfigured)
	if terms, unusable := billing.NewTerms(configured); unusable == nil && terms.Config != nil {
		return terms.Config.Zone, err
	}
	return "", err
}

// accounts returns those of every cluster, in order of id.
func (v *View) accounts() (_ []storedAccount, err error) {
	if v.shelf.accounts == nil {
		var row storedAccount
		err = v.statement().each(`SELECT id, cluster, label, queue, user_name, nullif(tags, '{}') FROM accounts ORDER BY id`,
			[]any{&row.id, &row.Cluster, &row.Label, &row.Queue, &row.User, &row.Tags}, func() error {
				v.shelf.accounts, row.Tags = append(v.shelf.accounts, row), nil
				return nil
			})
	}
	return v.shelf.accounts, err
}

// SeenNames returns the names that terms can name, of the clusters that the caller may see.
func (v *View) SeenNames() (billing.Seen, error) {
	accounts, err := v.accounts()
	if err != nil {
		return nil, err
	}
	s, seen := v.visible(), billing.Seen{}
	for _, a := range accounts {
		if s.sees(a.Cluster) {
			seen.AddAccount(&a.Account)
		}
	}
	names, err := column[string](s, `SELECT DISTINCT resource FROM rollup_amounts r JOIN accounts a ON a.id = r.account
		WHERE rollup = 'label' AND level = `+number(rollup.AllTime)+` AND `+s.inCluster("cluster").String())
	for _, name := range names {
		seen["resource "+name] = true
	}
	return seen, err
}

// sees reports whether a cluster passes the filter, and is one that the caller may see.
func (v *View) sees(cluster string) bool {
	return (len(v.Clusters) == 0 || slices.Contains(v.Clusters, cluster)) && (v.Visible == nil || slices.Contains(v.Visible, cluster))
}
