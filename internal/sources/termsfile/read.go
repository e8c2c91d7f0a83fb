// Package termsfile reads the YAML file in which a site keeps its terms of billing.
package termsfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/values/calendar"
	yaml "go.yaml.in/yaml/v3"
)

// The limits of one file.
const (
	MaxBytes = 2 << 20
	maxTerms = 20_000
)

// Term is an event that lacks only its source and id, and the line that gave it.
type Term struct {
	*events.Event
	Line int
}

var sections = map[string]events.Type{
	"owners": events.OwnerSet, "rates": events.RateSet, "idle": events.IdleSet, "charges": events.ChargeAdded, "budgets": events.BudgetSet,
}

// fields are the members of one mapping, by their names in small letters.
type fields map[string]*yaml.Node

type reader struct {
	zone *time.Location
	now  time.Time
}

// Read returns a file's terms in its order. Dates are in its own zone or, if it has none, the one given, which may be nil.
// An error begins with the line.
func Read(text []byte, zone *time.Location, now time.Time) (terms []Term, err error) {
	top, err := document(text)
	if err != nil {
		return nil, err
	}
	members, err := fieldsOf(top)
	if err != nil {
		return nil, err
	}
	r, lists := &reader{zone, now}, fields{}
	for name, value := range members {
		if sections[name] != "" {
			lists[name] = value
			delete(members, name)
		} else if !slices.Contains([]string{"currency", "zone", "decimals"}, name) {
			return nil, at(value, "%q is not one of currency, zone, decimals, owners, rates, idle, charges and budgets", name)
		}
	}
	if len(members) > 0 {
		config, err := r.term(events.BillingConfigured, top, members)
		if err != nil {
			return nil, err
		}
		if r.zone, err = calendar.ParseZone(config.Fact.(*events.Billing).Zone); err != nil {
			return nil, at(members["zone"], "zone: %v", err)
		}
		terms = append(terms, config)
	} else if zone == nil {
		return nil, at(top, "billing is not configured yet, so the file needs a currency and a zone")
	}
	for _, name := range inOrder(lists) {
		if terms, err = r.appendSection(terms, name, lists[name]); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func document(text []byte) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) || (err == nil && isBlank(first.Content[0])) {
		return nil, errors.New("the file is empty; to take all of its terms back, apply one with an empty list, such as `rates: []`")
	} else if err != nil {
		return nil, plainly(err)
	}
	if err := decoder.Decode(&second); err == nil && !isBlank(second.Content[0]) {
		return nil, at(&second, "a second document begins, and a file may have only one")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, plainly(err)
	}
	return first.Content[0], nil
}

func plainly(err error) error {
	return errors.New(strings.TrimSpace(strings.NewReplacer("yaml: ", "", "unmarshal errors:", "").Replace(err.Error())))
}

func isBlank(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func at(node *yaml.Node, format string, arguments ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, arguments...))
}

func inOrder(members fields) []string {
	return slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(members[a].Line-members[b].Line, cmp.Compare(a, b)) })
}

// membersOf follows aliases and merges, and refuses a name that is given twice.
func membersOf(mapping *yaml.Node) (fields, error) {
	if cmp.Or(mapping.Alias, mapping).Kind != yaml.MappingNode {
		return nil, at(mapping, "this must be names and values, as in `team: web`")
	}
	var decoded map[string]yaml.Node
	if err := mapping.Decode(&decoded); err != nil {
		return nil, plainly(err)
	}
	members := fields{}
	for name, value := range decoded {
		members[name] = cmp.Or(value.Alias, &value)
	}
	return members, nil
}

func fieldsOf(mapping *yaml.Node) (fields, error) {
	members, err := membersOf(mapping)
	folded := fields{}
	for _, name := range inOrder(members) {
		plain := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
		if folded[plain] != nil {
			return nil, at(members[name], "%s is given twice", plain)
		}
		folded[plain] = members[name]
	}
	return folded, err
}

func (r *reader) appendSection(terms []Term, name string, list *yaml.Node) ([]Term, error) {
	if list.Kind != yaml.SequenceNode && !isBlank(list) {
		return nil, at(list, "%s must be a list, with a dash before each term", name)
	}
	for _, item := range slices.DeleteFunc(slices.Clone(list.Content), isBlank) {
		if len(terms) == maxTerms {
			return nil, at(item, "the file has more than %d terms, which is the limit", maxTerms)
		}
		members, err := fieldsOf(item)
		if err != nil {
			return nil, err
		}
		term, err := r.term(sections[name], item, members)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}

func (r *reader) term(kind events.Type, item *yaml.Node, members fields) (Term, error) {
	e := &events.Event{ID: "-", Source: "-", Cluster: events.AllClusters, Type: kind, Time: r.now}
	flags, names := kind.Definition().Flags(), []string{"cluster"}
	for _, flag := range flags {
		names = append(names, flag.Field)
	}
	for _, name := range inOrder(members) {
		if !slices.Contains(names, name) {
			return Term{}, at(members[name], "%q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if cluster := members["cluster"]; cluster != nil {
		values, err := r.values(cluster, events.Flag{})
		if err != nil {
			return Term{}, at(cluster, "cluster: %v", err)
		}
		e.Cluster = values[0]
	}
	for _, flag := range flags {
		value := members[flag.Field]
		if value == nil && flag.Required {
			return Term{}, at(item, "%s is missing", flag.Field)
		} else if value == nil {
			continue
		}
		values, err := r.values(value, flag)
		if err == nil {
			err = e.Set(flag.Name, values)
		}
		if err != nil {
			return Term{}, at(value, "%s: %v", flag.Field, err)
		}
	}
	record, err := events.Encode(e)
	if err == nil {
		e, err = events.Decode(record)
	}
	if err != nil {
		return Term{}, at(item, "%s", strings.NewReplacer("data.", "", "subject:", "cluster:").Replace(err.Error()))
	}
	return Term{e, item.Line}, nil
}

// values gives a member as a flag would. A scalar is taken as it was typed, so that no price passes through a float.
func (r *reader) values(value *yaml.Node, flag events.Flag) (values []string, err error) {
	switch {
	case flag.Field == "tags":
		tags, err := membersOf(value)
		for name, tag := range tags {
			if tag.Kind != yaml.ScalarNode || isBlank(tag) || strings.Contains(name, "=") {
				return nil, fmt.Errorf("%q must have one value, and no = in its name", name)
			}
			values = append(values, name+"="+tag.Value)
		}
		if err != nil {
			return nil, errors.New("must be names and values, as in `{project: apollo}`, with each name once")
		}
		return values, nil
	case value.Kind != yaml.ScalarNode:
		return nil, errors.New("must be one value; write a term for each")
	case isBlank(value):
		return nil, errors.New("is empty; give it a value or leave it out")
	case flag.Form != events.FormTime:
		return []string{value.Value}, nil
	case strings.HasPrefix(strings.TrimSpace(value.Value), "-") || strings.TrimSpace(value.Value) == "now":
		return nil, fmt.Errorf("%q would be another time whenever the file is applied; give a date", value.Value)
	}
	text := value.Value
	if _, err := time.Parse("2006-01", text); err == nil {
		text += "-01"
	}
	instant, err := calendar.ParseTime(text, r.zone, r.now)
	return []string{instant.UTC().Format(time.RFC3339Nano)}, err
}
