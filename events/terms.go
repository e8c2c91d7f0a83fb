package events

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/resources"
)

// The terms of billing. Their subject is a cluster or AllClusters, and their envelope's time plays no part in a bill.
const (
	BillingConfigured Type = "billing.configured"
	OwnerSet          Type = "owner.set"
	RateSet           Type = "rate.set"
	IdleSet           Type = "idle.set"
	ChargeAdded       Type = "charge.added"
	BudgetSet         Type = "budget.set"
)

// TermTypes returns those types.
func TermTypes() []Type {
	return []Type{BillingConfigured, OwnerSet, RateSet, IdleSet, ChargeAdded, BudgetSet}
}

// Billing is the data of BillingConfigured.
type Billing struct {
	Currency, Zone string
	Decimals       *int64
}

// Places returns how many places money is rounded to.
func (b *Billing) Places() int { return int(*cmp.Or(b.Decimals, new(int64(2)))) }

// Same reports whether two give the same bills.
func (b *Billing) Same(other *Billing) bool {
	return b.Currency == other.Currency && b.Zone == other.Zone && b.Places() == other.Places()
}

// Scope says when a term holds, for what, and how firmly. To is zero if it has no end.
type Scope struct {
	From, To    time.Time
	Priority    int64
	Label       *string
	Queue, User string
	Tags        map[string]string
}

// Scoped is the data of a term that holds for a time.
type Scoped interface {
	Fact
	Holds() *Scope
}

// Holds implements Scoped.
func (s *Scope) Holds() *Scope { return s }

// Ownership is the data of OwnerSet.
type Ownership struct {
	Scope
	Team, TeamFrom string
}

// Rate is the data of RateSet.
type Rate struct {
	Scope
	Resource              string
	Price, PreemptedPrice json.Number
}

// Idle is the data of IdleSet.
type Idle struct {
	Scope
	Policy, Team string
}

// The values of Idle.Policy.
const (
	IdleNone     = "none"
	IdleSeparate = "separate"
	IdleShared   = "shared"
)

// Charge is the data of ChargeAdded, whose reason is that of the event.
type Charge struct {
	At     time.Time
	Team   string
	Amount json.Number
}

// Budget is the data of BudgetSet.
type Budget struct {
	Scope
	Team, Resource string
	Amount         json.Number
}

// Unassigned is what people call the team "", and so is no team's name.
const Unassigned = "<unassigned>"

var (
	aPrice   = decimalOf(18, false)
	anAmount = decimalOf(18, true)
	aTeam    = scalar(func(r *reader) (string, error) {
		team, err := r.name()
		if err == nil && (team == Unassigned || team == "<none>" || team != strings.TrimSpace(team)) {
			return "", fmt.Errorf("%q is a word of the reports, or has a space at an end", team)
		}
		return team, err
	}, object.quote, formText, aName.schema)
	aResource = scalar(func(r *reader) (string, error) {
		name, err := r.name()
		return resources.CanonicalName(name), err
	}, object.quote, formText, aName.schema)
)

// term gives a type the fields of a Scope that some names select.
func term[T any, Pointer interface {
	*T
	Scoped
}](t Type, help, names string, own ...field[T]) *Definition {
	scope := func(term *T) *Scope { return Pointer(term).Holds() }
	shared := []field[T]{
		required("from", aTime, func(t *T) *time.Time { return &scope(t).From }, "when it begins to hold"),
		optional("to", aTime, func(t *T) *time.Time { return &scope(t).To }, "when it stops"),
		optional("priority", anInteger, func(t *T) *int64 { return &scope(t).Priority }, "the term with the highest wins"),
		optional("label", pointerTo(aLabel), func(t *T) **string { return &scope(t).Label }, "only for this label"),
		optional("queue", aName, func(t *T) *string { return &scope(t).Queue }, "only for this queue and its children"),
		optional("user", aName, func(t *T) *string { return &scope(t).User }, "only for this user"),
		optional("tags", mapOf("tag", aName, MaxTags), func(t *T) *map[string]string { return &scope(t).Tags }, "only for containers with these tags").flagged("tag"),
	}
	shared = slices.DeleteFunc(shared, func(f field[T]) bool { return !slices.Contains(strings.Fields(names), f.name) })
	return fact[T, Pointer](Definition{Type: t, since: 2, Admin: true, Help: help}, append(shared, own...)...)
}

const everyCondition = "from to priority label queue user tags"

var (
	billingConfigured = fact(ofAllClusters(Definition{Type: BillingConfigured, since: 2, Help: "Says how bills are drawn up. The last in the log counts."}),
		billingFields(func(b *Billing) *Billing { return b })...)
	ownerSet = term(OwnerSet, "Says which team some usage belongs to.", everyCondition,
		optional("team", aTeam, func(o *Ownership) *string { return &o.Team }, "the team's name"),
		optional("team_from", aName, func(o *Ownership) *string { return &o.TeamFrom }, "what names the team: queue, user or tag.NAME"))
	rateSet = term(RateSet, "Sets the price of a resource.", everyCondition,
		required("resource", aResource, func(r *Rate) *string { return &r.Resource }, "the resource's name"),
		required("price", aPrice, func(r *Rate) *json.Number { return &r.Price }, "of one core, GiB or device for an hour"),
		optional("preempted_price", aPrice, func(r *Rate) *json.Number { return &r.PreemptedPrice }, "the price for containers that were preempted"))
	idleSet = term(IdleSet, "Says who pays for capacity that nobody held.", "from to priority label",
		required("policy", oneOf(IdleNone, IdleSeparate, IdleShared), func(i *Idle) *string { return &i.Policy }, "none, separate or shared"),
		optional("team", aTeam, func(i *Idle) *string { return &i.Team }, "who pays what is not shared"))
	chargeAdded = fact(ofAllClusters(withReason(Definition{Type: ChargeAdded, since: 2, Help: "Adds a fee, or a credit if it is negative."})),
		required("at", aTime, func(c *Charge) *time.Time { return &c.At }, "a time in the month that it is billed in"),
		required("team", aTeam, func(c *Charge) *string { return &c.Team }, "the team's name"),
		required("amount", anAmount, func(c *Charge) *json.Number { return &c.Amount }, "money, or in a budget with a resource, its unit-hours"))
	budgetSet = term(BudgetSet, "Gives a team a sum for each month, or with an end, for all the months that it touches.", "from to",
		required("team", aTeam, func(b *Budget) *string { return &b.Team }, "the team's name"),
		required("amount", aPrice, func(b *Budget) *json.Number { return &b.Amount }, "money, or with a resource, its unit-hours"),
		optional("resource", aResource, func(b *Budget) *string { return &b.Resource }, "the resource's name"))
)

func billingFields[T any](of func(*T) *Billing) []field[T] {
	return []field[T]{
		required("currency", aName, func(t *T) *string { return &of(t).Currency }, "any name, such as EUR or SU"),
		required("zone", aName, func(t *T) *string { return &of(t).Zone }, "the IANA zone whose midnights begin months"),
		optional("decimals", pointerTo(aCount), func(t *T) **int64 { return &of(t).Decimals }, "the places that money is rounded to (default 2)"),
	}
}

// The zone is not looked up, since a replay must not depend on which zones a machine knows.
func (b *Billing) check() error {
	if b.Decimals != nil && *b.Decimals > moneyPlaces {
		return fmt.Errorf("decimals: is over the limit of %d", moneyPlaces)
	}
	return nil
}

func (s *Scope) check() error {
	if len(s.Tags) == 0 {
		s.Tags = nil
	}
	if !s.To.IsZero() && !s.To.After(s.From) {
		return errors.New("to: must be after from")
	}
	return nil
}

func (o *Ownership) check() error {
	switch tag, isTag := strings.CutPrefix(o.TeamFrom, "tag."); {
	case (o.Team == "") == (o.TeamFrom == ""):
		return errors.New("team: give either it or team_from")
	case o.TeamFrom != "" && o.TeamFrom != "queue" && o.TeamFrom != "user" && (!isTag || tag == ""):
		return fmt.Errorf("team_from: must be queue, user or tag.NAME, not %q", o.TeamFrom)
	}
	return o.Scope.check()
}

func (*Charge) check() error { return nil }
