package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

var commonResources = []string{resources.CPU, resources.Memory, resources.GPU, "storage", "ephemeral-storage"}

// synonyms are other names, as keys, that a column may have. They count only where none has the field's own name.
var synonyms = map[string]string{
	"nodename": node, "nodeid": node, "host": node, "hostname": node, "containerid": container, "containername": name,
	"application": app, "appid": app, "applicationid": app, "username": user, "queuename": queue, "clustername": cluster,
	"requestedat": requested, "requesttime": requested, "requestedtime": requested,
	"starttime": start, "started": start, "startedat": start, "startdate": start,
	"endtime": end, "ended": end, "endedat": end, "enddate": end, "finished": end, "finishedat": end, "finishtime": end,
	"cpus": resources.CPU, "cores": resources.CPU, "vcpu": resources.CPU, "vcpus": resources.CPU, "cpucores": resources.CPU,
	"mem": resources.Memory, "ram": resources.Memory, "gpus": resources.GPU, "gpucount": resources.GPU,
}

// headerUnits are the units, as keys, that may end a resource column's name. GB and its like stay open: see amount.
var headerUnits = map[string]string{
	"milli": "m", "m": "m", "millicores": "m", "bytes": plainUnit,
	"ki": "Ki", "kib": "Ki", "mi": "Mi", "mib": "Mi", "gi": "Gi", "gib": "Gi", "ti": "Ti", "tib": "Ti",
	"kb": "KB", "mb": "MB", "gb": "GB", "tb": "TB",
}

// binding is a Mapping whose columns have been found.
type binding struct {
	Mapping
	indexes []int
	unit    string // of cells that have none, from the suffix or the column's name
}

// columns says where a file's fields are.
type columns struct {
	kind     string
	names    []string
	bindings []binding
}

func bind(names []string, options Options) (*columns, error) {
	c := &columns{kind: options.Kind, names: names}
	for _, m := range options.Map {
		b := binding{Mapping: m, unit: m.suffix}
		for _, column := range m.columns {
			index, err := c.find(column)
			if err != nil {
				return c, err
			}
			b.indexes = append(b.indexes, index)
		}
		if b.unit == "" && len(m.columns) == 1 && resources.CanonicalName(m.field) == m.field {
			b.unit = unitInName(m.columns[0], m.field)
		}
		c.bindings = append(c.bindings, b)
	}
	if err := c.bindByName(); err != nil {
		return c, err
	}
	return c, c.settleKind()
}

func (c *columns) find(column string) (int, error) {
	for _, same := range []func(string) bool{
		func(name string) bool { return name == column },
		func(name string) bool { return text.Key(name) == text.Key(column) && text.Key(name) != "" },
	} {
		if index := slices.IndexFunc(c.names, same); index >= 0 && slices.ContainsFunc(c.names[index+1:], same) {
			return 0, fmt.Errorf("two columns are named %q", column)
		} else if index >= 0 {
			return index, nil
		}
	}
	return 0, fmt.Errorf("--map names the column %q, but the columns are %.300s", column, strings.Join(c.names, ", "))
}

// bindByName finds the fields that --map leaves open among the columns that it does not use.
func (c *columns) bindByName() error {
	for _, bySynonym := range []bool{false, true} {
		settled := len(c.bindings)
		for index, column := range c.names {
			field, unit := fieldNamed(column, bySynonym)
			earlier := slices.IndexFunc(c.bindings, func(b binding) bool { return sameField(b.field, field) })
			switch {
			case field == "" || c.uses(index) || (earlier >= 0 && earlier < settled):
			case earlier >= 0:
				return fmt.Errorf("the columns %q and %q both give %s; choose one with --map %[3]s=COLUMN",
					c.bindings[earlier].columns[0], column, resources.CanonicalName(field))
			default:
				c.bindings = append(c.bindings, binding{Mapping{field: field, columns: []string{column}}, []int{index}, unit})
			}
		}
	}
	return nil
}

func fieldNamed(column string, bySynonym bool) (field, unit string) {
	lookUp := func(key string) string {
		if bySynonym {
			return synonyms[key]
		}
		for _, field := range slices.Concat(ownFields, commonResources) {
			if key == strings.ReplaceAll(field, "-", "") {
				return field
			}
		}
		return ""
	}
	lower, key := strings.ToLower(column), text.Key(column)
	switch {
	case len(lower) > len(tagPrefix) && strings.HasPrefix(lower, tagPrefix):
		return lower, ""
	case strings.ContainsAny(column, "%％"):
		return "", "" // "CPU %" is not cores.
	case resources.CanonicalName(lower) != lower, strings.HasPrefix(lower, "hugepages-"):
		return lower, ""
	case lookUp(key) != "":
		return lookUp(key), ""
	}
	for ending := range headerUnits {
		if base, ok := strings.CutSuffix(key, ending); ok && lookUp(base) != "" && isResource(lookUp(base)) {
			if unit := unitInName(column, lookUp(base)); unit != "" {
				return lookUp(base), unit
			}
		}
	}
	return "", ""
}

// unitInName returns the unit that is the last word of a column's name, if it suits the resource.
func unitInName(column, field string) string {
	words := wordsOf.FindAllString(column, -1)
	if len(words) < 2 {
		return ""
	}
	unit := headerUnits[strings.ToLower(words[len(words)-1])]
	if (unit == "m") == resources.InBytes(field) {
		return ""
	}
	return unit
}

func (c *columns) uses(index int) bool {
	return slices.ContainsFunc(c.bindings, func(b binding) bool { return slices.Contains(b.indexes, index) })
}

func (c *columns) has(field string) bool {
	return slices.ContainsFunc(c.bindings, func(b binding) bool { return b.field == field })
}

func (c *columns) cell(cells []string, field string) string {
	for _, b := range c.bindings {
		if b.field == field && b.indexes[0] < len(cells) {
			return cells[b.indexes[0]]
		}
	}
	return ""
}

func (c *columns) settleKind() error {
	owned := slices.ContainsFunc([]string{container, app, user, queue, requested}, c.has)
	switch {
	case c.kind == "" && (owned || (c.has(name) && c.has(end))):
		c.kind = Containers
	case c.kind == "" && c.has(node):
		c.kind = Nodes
	case c.kind == "":
		return errors.New("no column is named node or container; say which holds what with --kind and --map, as in --map node=COLUMN")
	}
	if c.kind == Nodes {
		c.bindings = slices.DeleteFunc(c.bindings, func(b binding) bool { return !isResource(b.field) && !slices.Contains(nodeFields, b.field) })
	}
	switch {
	case c.kind == Nodes && !c.has(node):
		return errors.New("no column is named node; name one with --map node=COLUMN")
	case c.kind == Containers && !c.has(container) && !c.has(name):
		return errors.New("no column is named container; name one with --map container=COLUMN, or give --kind nodes")
	case c.kind == Containers && !c.has(start) && !c.has(requested):
		return errors.New("no column is named start; name one with --map start=COLUMN")
	case !slices.ContainsFunc(c.bindings, func(b binding) bool { return isResource(b.field) }):
		return errors.New("no column is named like a resource; name one with --map, as in --map cpu=COLUMN")
	}
	return nil
}

// describe says how the columns are read, and which are not.
func (c *columns) describe() string {
	var unread []string
	for index, column := range c.names {
		if column != "" && !c.uses(index) {
			unread = append(unread, column)
		}
	}
	if unread == nil {
		return ""
	}
	return fmt.Sprintf("read as %s, without these columns, which --map can name: %.300s", c.kind, strings.Join(unread, ", "))
}
