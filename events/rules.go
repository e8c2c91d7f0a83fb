package events

import (
	"fmt"
	"slices"
	"time"
)

// Rules is a version of all that decides an outcome or a posting. A log begins under version 1, and each later one
// begins at its rules.adopted, so that every release judges a record as it was first judged.
//
// A version accepts all that those before it do, and reads it the same. So Decode reads any record that was accepted.
type Rules int64

// The versions. A definition says which brought its type, and the other differences have their names here.
const (
	FirstRules  Rules = 1
	LatestRules Rules = 2

	HolderLimits Rules = 2 // the ledger refuses what would take one node or container past its limits
	OtherModes   Rules = 2 // a record in binary mode, or with data_base64, is journalled as Structured gives it

	nullAttributes   Rules = 2 // an attribute that is null counts as absent
	supersededEvents Rules = 2 // an event with SupersededMark does not stand
)

// The limits are constants, since a replay must judge every record as it was first judged.
const (
	// MaxRecordBytes is the size limit of one encoded event.
	MaxRecordBytes = 64 << 10
	// MaxNameBytes is that of a name, such as a cluster's or a source's.
	MaxNameBytes = 512
	// MaxTags is how many tags a container may have.
	MaxTags = 32

	maxReasonBytes = 4 << 10
	maxListBytes   = 40 << 10
	maxNesting     = 32
	maxLead        = 24 * time.Hour
	sharePlaces    = 18
	moneyPlaces    = 12
)

// definition returns nil for a type that these rules do not have.
func (r Rules) definition(t Type) *Definition {
	if d := byType[t]; d != nil && d.since <= r {
		return d
	}
	return nil
}

// Types returns the event types that these rules know, in order of name.
func (r Rules) Types() (types []Type) {
	for _, d := range definitions {
		if d.since <= r {
			types = append(types, d.Type)
		}
	}
	slices.Sort(types)
	return types
}

// Judge returns the event that a record of a log under these rules holds, or why it is refused.
func (r Rules) Judge(record []byte, recordedAt time.Time) (*Event, error) {
	event, err := r.decode(record)
	if err == nil {
		if err = event.CheckRecordedAt(recordedAt); err == nil {
			return event, nil
		}
	}
	// The way out of rules that have no word for it. All else keeps their refusal.
	if r < rulesAdopted.since && textAttribute(record, "type") == string(RulesAdopted) {
		if adoption, refusal := rulesAdopted.since.Judge(record, recordedAt); refusal == nil {
			return adoption, nil
		}
	}
	return nil, err
}

// CheckRecordedAt refuses an event whose time is more than a day after the time at which it is recorded.
func (e *Event) CheckRecordedAt(recordedAt time.Time) error {
	if e.Time.Sub(recordedAt) > maxLead {
		return fmt.Errorf("time: %s is more than a day after the time of recording, %s",
			e.Time.UTC().Format(timeLayout), recordedAt.UTC().Format(timeLayout))
	}
	return nil
}
