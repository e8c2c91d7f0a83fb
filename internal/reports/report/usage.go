package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// TagPrefix begins a grouping key that names a tag.
const TagPrefix = "tag."

// GroupKeys lists what usage can be grouped by, apart from tags.
var GroupKeys = []string{"cluster", "label", "queue", "user", "app", "node"}

// IsGroupKey reports whether usage can be grouped by key.
func IsGroupKey(key string) bool {
	return slices.Contains(GroupKeys, key) || (strings.HasPrefix(key, TagPrefix) && key != TagPrefix)
}

// Usage is a row of usage: one group in one step.
type Usage struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Group holds each grouping key's value. In JSON they are fields of the row itself.
	Group map[string]string `json:"-"`
	Other bool              `json:"other,omitempty" doc:"The row sums the groups that top leaves out."`
	Seconds
	CapacitySeconds Amounts   `json:"capacity_seconds,omitzero"`
	Utilization     Fractions `json:"utilization,omitempty" doc:"Allocated over capacity seconds, where there was capacity."`
	Share           Fractions `json:"share,omitempty" doc:"The group's part of the step's allocated seconds."`
	Reported        *Seconds  `json:"reported,omitempty" doc:"With since: the row as of that sequence."`
	Adjustment      *Seconds  `json:"adjustment,omitempty" doc:"With since: the row less what was reported."`
}

type usageFields Usage

// MarshalJSON puts the group's keys first.
func (u Usage) MarshalJSON() ([]byte, error) {
	fields, err := json.Marshal(usageFields(u))
	if err != nil || len(u.Group) == 0 {
		return fields, err
	}
	group, err := json.Marshal(u.Group)
	if err != nil {
		return nil, err
	}
	group[len(group)-1] = ','
	return append(group, fields[1:]...), nil
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (u *Usage) UnmarshalJSON(text []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	u.Group = map[string]string{}
	for key := range maps.Keys(fields) {
		if IsGroupKey(key) {
			var value string
			if err := json.Unmarshal(fields[key], &value); err != nil {
				return err
			}
			u.Group[key] = value
		}
	}
	return json.Unmarshal(text, (*usageFields)(u))
}
