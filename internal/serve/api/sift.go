package api

import (
	"fmt"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/ledger"
	"github.com/allocledger/allocledger/projections/query"
)

// chunkEvents is how many of a request's events are held decoded, in which form they take several times their bytes.
const chunkEvents = 1000

// decodeEach validates a request's records and hands them to visit in order, some at a time, in a slice that it uses again.
func (c *call) decodeEach(records [][]byte, visit func([]*events.Event) error) error {
	now, position := time.Now(), 0
	decoded := make([]*events.Event, 0, min(len(records), chunkEvents))
	for chunk := range slices.Chunk(records, chunkEvents) {
		decoded = decoded[:0]
		for _, record := range chunk {
			position++
			event, err := events.LatestRules.Judge(record, now)
			if err != nil && len(records) == 1 {
				return report.Invalid(err.Error())
			} else if err != nil {
				return report.Invalid(fmt.Sprintf("event %d of %d: %v; none was recorded", position, len(records), err))
			}
			if event.Type.Definition().Admin && !c.caller.operates() {
				return forbidden("%s needs an admin of all clusters, which the token %q is not; none was recorded", event.Type, c.caller.Name)
			}
			if config, configures := event.Fact.(*events.Billing); configures {
				if _, err := calendar.ParseZone(config.Zone); err != nil {
					return report.Invalid(fmt.Sprintf("data.zone: %v; no event was recorded", err))
				}
			}
			if event.Type == events.ImportWithdrawn && !c.caller.Role.Includes(tokens.Admin) {
				return forbidden("voiding or replacing an import needs the role admin, and the token %q has the role %s; none was recorded", c.caller.Name, c.caller.Role)
			}
			if err := c.caller.checkCluster(event.Cluster); err != nil {
				return err
			}
			event.Extensions = nil // The record has them, and as a map they can take many times its size.
			decoded = append(decoded, event)
		}
		if err := visit(decoded); err != nil {
			return err
		}
	}
	return nil
}

// sifting is what must be remembered of a request's valid events in order to record them.
type sifting struct {
	known  []bool          // for each event, whether it is left out
	voids  []*events.Event // those that are not left out
	voided map[recall.Identity]bool
	strain ledger.Strain
	needs  events.Rules // the oldest that accept those that are not left out
}

// sift validates a request's records. Given the books, it also finds those that need no recording.
func (c *call) sift(records [][]byte, books *query.View) (*sifting, error) {
	s := &sifting{known: make([]bool, 0, len(records)), voided: map[recall.Identity]bool{}, strain: ledger.Strain{}}
	return s, c.decodeEach(records, func(chunk []*events.Event) (err error) {
		var standings []report.Standing
		if books != nil {
			if standings, err = books.Standings(chunk); err != nil {
				return err
			}
		}
		for i, event := range chunk {
			s.add(event, books != nil && standings[i].Stands)
		}
		return nil
	})
}

func (s *sifting) add(event *events.Event, stands bool) {
	// What an earlier event of the request voids will no longer stand when its turn comes.
	known := stands && !s.voided[recall.IdentityOf(event)]
	s.known = append(s.known, known)
	if !known && event.Type != events.RulesAdopted {
		s.needs = max(s.needs, event.Needs)
	}
	if !known && s.strain.Add(event) {
		s.needs = max(s.needs, events.HolderLimits)
	}
	if !known && event.Type == events.EventVoided {
		s.voids = append(s.voids, event)
		s.voided[recall.TargetOf(event)] = true
	}
}
