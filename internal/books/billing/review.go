package billing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
)

// Seen holds the names that the books have had, each as its kind, a space and itself.
type Seen map[string]bool

// AddAccount adds all of an account's names, and its queue's parents.
func (s Seen) AddAccount(a *Account) {
	s["cluster "+a.Cluster], s["label "+a.Label], s["user "+a.User] = true, true, true
	for queue := a.Queue; queue != ""; queue = queue[:max(strings.LastIndexByte(queue, '.'), 0)] {
		s["queue "+queue] = true
	}
	for name, value := range a.Tags {
		s["tag "+name], s["tag "+name+"="+value] = true, true
	}
}

// Unseen returns the names in a term that the books have never had.
func (s Seen) Unseen(term Term) (unseen []string) {
	check := func(kind, name string, given bool) {
		if given && !s[kind+" "+name] {
			unseen = append(unseen, fmt.Sprintf("%s %q", kind, name))
		}
	}
	scope := ScopeOf(term)
	check("cluster", term.Event.Cluster, term.Event.Cluster != events.AllClusters)
	check("label", *cmp.Or(scope.Label, new("")), scope.Label != nil)
	check("queue", scope.Queue, scope.Queue != "")
	check("user", scope.User, scope.User != "")
	for _, name := range slices.Sorted(maps.Keys(scope.Tags)) {
		check("tag", name+"="+scope.Tags[name], true)
	}
	switch fact := term.Event.Fact.(type) {
	case *events.Ownership:
		tag, isTag := strings.CutPrefix(fact.TeamFrom, "tag.")
		check("tag", tag, isTag)
	case *events.Rate:
		check("resource", fact.Resource, true)
	case *events.Budget:
		check("resource", fact.Resource, fact.Resource != "")
	}
	return unseen
}

// Ties visits the pairs of terms between which only the order of the log would decide, until visit returns false.
func Ties(terms []Term, visit func(a, b Term) bool) {
	equals := map[string][]Term{}
	for _, term := range terms {
		contest, says, competes := contestOf(term)
		if !competes {
			continue
		}
		scope := ScopeOf(term)
		key := fmt.Sprintf("%s %q %v", term.Event.Type, []string{contest, term.Event.Cluster, *cmp.Or(scope.Label, new("")), scope.Queue, scope.User}, strength(term))
		for _, rival := range equals[key] {
			if _, rivalSays, _ := contestOf(rival); rivalSays != says && canBothHold(scope.Tags, ScopeOf(rival).Tags) && !visit(rival, term) {
				return
			}
		}
		equals[key] = append(equals[key], term)
	}
}

// contestOf returns what a term competes for with others of its type, and what it says.
func contestOf(term Term) (contest, says string, competes bool) {
	switch fact := term.Event.Fact.(type) {
	case *events.Ownership:
		return "", fact.Team + "\x00" + fact.TeamFrom, true
	case *events.Rate:
		return fact.Resource, string(fact.Price + " " + fact.PreemptedPrice), true
	case *events.Idle:
		return "", fact.Policy + " " + fact.Team, true
	case *events.Budget:
		return fact.Team + "\x00" + fact.Resource, string(fact.Amount), fact.To.IsZero()
	}
	return "", "", false
}

func canBothHold(a, b map[string]string) bool {
	for name, value := range a {
		if other, both := b[name]; both && other != value {
			return false
		}
	}
	return true
}
