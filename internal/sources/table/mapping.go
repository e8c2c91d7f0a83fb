package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/resources"
)

// The fields that are not resources.
const (
	node      = "node"
	label     = "label"
	container = "container"
	name      = "name"
	app       = "app"
	user      = "user"
	queue     = "queue"
	cluster   = "cluster"
	requested = "requested"
	start     = "start"
	end       = "end"
	duration  = "duration"
	tagPrefix = "tag."
)

var (
	timeFields = []string{requested, start, end}
	nodeFields = []string{node, label, cluster, start, end}
	ownFields  = []string{node, label, container, name, app, user, queue, cluster, requested, start, end, duration}
	suffixes   = []string{plainUnit, "m", "k", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"}
)

// plainUnit, as a suffix, says that a number is in cores, bytes or devices as it stands.
const plainUnit = "B"

// secondsSuffix says that a column of times counts seconds. It is their only suffix, so their names may have other colons.
const secondsSuffix = "s"

// Mapping says where one field is.
type Mapping struct {
	field   string
	columns []string // a resource may be the product of several
	suffix  string
}

func isResource(field string) bool {
	return !slices.Contains(ownFields, field) && !strings.HasPrefix(field, tagPrefix)
}

// ParseMap reads the items of --map, each FIELD=COLUMN[*COLUMN][:SUFFIX].
func ParseMap(items []string) ([]Mapping, error) {
	var mappings []Mapping
	for _, item := range items {
		field, columns, _ := strings.Cut(item, "=")
		m := Mapping{field: strings.TrimSpace(field)}
		if lower := strings.ToLower(m.field); slices.Contains(ownFields, lower) || slices.Contains(commonResources, lower) {
			m.field = lower
		}
		allowed := suffixes
		if m.field == duration {
			allowed = durationSuffixes
		}
		if at := strings.LastIndexByte(columns, ':'); at >= 0 && (isResource(m.field) || m.field == duration) {
			if columns, m.suffix = columns[:at], strings.TrimSpace(columns[at+1:]); !slices.Contains(allowed, m.suffix) {
				return nil, fmt.Errorf("%q has the suffix %q; use one of %s", item, m.suffix, strings.Join(allowed, " "))
			}
		}
		if column, cut := strings.CutSuffix(columns, ":"+secondsSuffix); cut && slices.Contains(timeFields, m.field) {
			columns, m.suffix = column, secondsSuffix
		}
		for column := range strings.SplitSeq(columns, "*") {
			m.columns = append(m.columns, strings.TrimSpace(column))
		}
		switch {
		case m.field == "" || m.field == tagPrefix || slices.Contains(m.columns, ""):
			return nil, fmt.Errorf("%q is not FIELD=COLUMN, as in node=host or memory=ram:Gi", item)
		case len(m.columns) > 1 && !isResource(m.field):
			return nil, fmt.Errorf("%q multiplies columns, but %s is not a resource", item, m.field)
		case slices.ContainsFunc(mappings, func(other Mapping) bool { return sameField(other.field, m.field) }):
			return nil, fmt.Errorf("%s is given twice", resources.CanonicalName(m.field))
		}
		mappings = append(mappings, m)
	}
	return mappings, nil
}

// ShowMap is the reverse of ParseMap, in an order of its own.
func ShowMap(mappings []Mapping) (items []string) {
	for _, m := range mappings {
		items = append(items, strings.TrimSuffix(m.field+"="+strings.Join(m.columns, "*")+":"+m.suffix, ":"))
	}
	slices.Sort(items)
	return items
}

func sameField(a, b string) bool { return resources.CanonicalName(a) == resources.CanonicalName(b) }
