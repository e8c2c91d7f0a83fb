package report

import "encoding/json"

// Group holds each grouping key's value. In JSON they are fields of the row itself.
type Group map[string]string

// NewGroup pairs keys with their values. With no values it is empty.
func NewGroup(keys, values []string) Group {
	group := make(Group, len(values))
	for i, value := range values {
		group[keys[i]] = value
	}
	return group
}

// MarshalGrouped writes a group's keys, and then a row's own fields.
func MarshalGrouped[Fields any](group Group, own Fields) ([]byte, error) {
	fields, err := json.Marshal(own)
	if err != nil || len(group) == 0 {
		return fields, err
	}
	keys, err := json.Marshal(group)
	if err != nil {
		return nil, err
	}
	keys[len(keys)-1] = ','
	return append(keys, fields[1:]...), nil
}

// UnmarshalGrouped is the reverse of MarshalGrouped.
func UnmarshalGrouped[Fields any](text []byte, group *Group, own *Fields) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	*group = Group{}
	for key, field := range fields {
		if IsGroupKey(key) {
			var value string
			if err := json.Unmarshal(field, &value); err != nil {
				return err
			}
			(*group)[key] = value
		}
	}
	return json.Unmarshal(text, own)
}

// Grouping is the parameter of a report that has a row for each group.
type Grouping struct {
	By []string `param:"by,KEYS,list" choices:"cluster,label,queue,user,team,app,node,end_reason" help:"group by any of cluster,label,queue,user,team,app,node,end_reason,tag.NAME"`
}

// Stepping is the parameter of a report that has a row for each step.
type Stepping struct {
	Step Step `param:"step,STEP" choices:"hour,day,week,month" help:"a row for each hour, day, week or month of the zone's calendar, or for so many minutes, such as 5m"`
}
