package report

import (
	"encoding/json"
	"time"
)

// Money is what an answer about money has beside its rows.
type Money struct {
	Month    string      `json:"month,omitempty" doc:"Such as 2026-03."`
	Currency string      `json:"currency,omitempty"`
	Decimals *int        `json:"decimals,omitempty" doc:"The places that money is rounded to."`
	Ended    *bool       `json:"ended,omitempty" doc:"False if the month counts only up to now."`
	Total    json.Number `json:"total,omitempty" doc:"The sum of the rows' amounts."`
	Teams    []TeamTotal `json:"teams,omitzero" nullable:"false"`
	Done     *bool       `json:"done,omitempty" doc:"When a statement is closed or withdrawn: false in a preview."`
	Closing  *Closing    `json:"statement,omitempty" doc:"In a statement. The answer's sequence is then the one that it was worked out from."`
}

// TeamTotal is the sum of one team's rows.
type TeamTotal struct {
	Team  string      `json:"team"`
	Total json.Number `json:"total"`
}

// Closing says how a statement came about.
type Closing struct {
	ID       string      `json:"id,omitempty" doc:"Absent in a preview."`
	ClosedAt time.Time   `json:"closed_at,omitzero"`
	HeadHash string      `json:"head_hash" doc:"Of the log that it was worked out from."`
	Reason   string      `json:"reason,omitempty"`
	Despite  []Objection `json:"despite,omitempty" nullable:"false" doc:"The findings that would have blocked it."`
}

// Objection is a finding that a statement was closed despite.
type Objection struct {
	Kind    string    `json:"kind"`
	Cluster string    `json:"cluster"`
	Detail  string    `json:"detail"`
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
}

// Closed is the run of months that statements stand for.
type Closed struct {
	Zone  string `json:"zone"`
	First string `json:"first"`
	Last  string `json:"last"`
}

// Costing is the parameter of a report that can price its usage.
type Costing struct {
	Cost bool `param:"cost" help:"add what the usage costs at the rates of its time, without idle and charges"`
}

// Cost is what some usage costs at the rates of its time, with no idle or charges.
type Cost struct {
	Cost     json.Number `json:"cost,omitempty" doc:"With cost: to nine places, since only a bill's lines are rounded."`
	Unpriced Amounts     `json:"unpriced_seconds,omitempty" doc:"With cost: the allocated usage that had no rate."`
}
