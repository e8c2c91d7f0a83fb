package events

import (
	"fmt"
	"time"
)

// RulesAdopted marks the place in a log from which a version of the rules holds, for all clusters. It has no
// identity: it cannot be voided or conflict, and one that brings no newer version is a duplicate.
const RulesAdopted Type = "rules.adopted"

// Adoption is the data of RulesAdopted.
type Adoption struct{ Version Rules }

var rulesAdopted = fact(
	Definition{Type: RulesAdopted, since: 2, Admin: true, Help: "The records after it are judged by this version of the rules."},
	required("version", aCount, func(a *Adoption) *int64 { return (*int64)(&a.Version) }, "the version of the rules"),
)

func (a *Adoption) check() error {
	if a.Version < FirstRules || a.Version > LatestRules {
		return fmt.Errorf("version: %w", UnknownRulesError(a.Version))
	}
	return nil
}

// UnknownRulesError refuses the adoption of a version that this program does not have.
type UnknownRulesError Rules

func (e UnknownRulesError) Error() string {
	return fmt.Sprintf("this allocledger does not know version %d of the rules", Rules(e))
}

// Adoption returns the event that adopts these rules.
func (r Rules) Adoption(now time.Time) *Event {
	return &Event{ID: fmt.Sprint("rules-", r), Source: "allocledger", Cluster: AllClusters, Type: RulesAdopted, Time: now, Fact: &Adoption{r}}
}

// After returns the rules that hold after a record, whose event is nil if it was refused.
func (r Rules) After(e *Event) Rules {
	if e == nil || e.Type != RulesAdopted {
		return r
	}
	adoption, _ := e.Fact.(*Adoption)
	return max(r, adoption.Version)
}
