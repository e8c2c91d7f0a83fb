package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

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
	if err := c.chooseEnd(len(options.Map)); err != nil {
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
				return bothGive(c.bindings[earlier].columns[0], column, field)
			default:
				c.bindings = append(c.bindings, binding{Mapping{field: field, columns: []string{column}}, []int{index}, unit})
			}
		}
	}
	return nil
}

// chooseEnd keeps one of end and duration: that which --map names, or else end. The first bindings are the mapped ones.
func (c *columns) chooseEnd(mapped int) error {
	ends, lasts := c.index(end), c.index(duration)
	switch {
	case ends < 0 || lasts < 0:
	case ends < mapped && lasts < mapped:
		return errors.New("--map names both end and duration; choose one")
	case lasts < mapped:
		c.bindings = slices.Delete(c.bindings, ends, ends+1)
	default:
		c.bindings = slices.Delete(c.bindings, lasts, lasts+1)
	}
	return nil
}

// checkRivals refuses a resource that was found by its name while another column could hold it too.
func (c *columns) checkRivals(mapped []Mapping) error {
	for index, column := range c.names {
		resource := mayHold(column)
		found := slices.IndexFunc(c.bindings, func(b binding) bool { return sameField(b.field, resource) })
		if found >= 0 && !c.uses(index) && !slices.ContainsFunc(mapped, func(m Mapping) bool { return sameField(m.field, resource) }) {
			return bothGive(c.bindings[found].columns[0], column, resource)
		}
	}
	return nil
}

func bothGive(first, second, field string) error {
	if isResource(field) {
		return fmt.Errorf("the columns %q and %q could both give %s; choose one with --map %[3]s=COLUMN, or multiply them with %[3]s=COLUMN*COLUMN:SUFFIX",
			first, second, resources.CanonicalName(field))
	}
	return fmt.Errorf("the columns %q and %q both give %s; choose one with --map %[3]s=COLUMN", first, second, field)
}

func (c *columns) uses(index int) bool {
	return slices.ContainsFunc(c.bindings, func(b binding) bool { return slices.Contains(b.indexes, index) })
}

func (c *columns) index(field string) int {
	return slices.IndexFunc(c.bindings, func(b binding) bool { return b.field == field })
}

func (c *columns) has(field string) bool { return c.index(field) >= 0 }

func (c *columns) tellsEnds() bool { return c.has(end) || c.has(duration) }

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
	case c.kind == "" && (owned || (c.has(name) && c.tellsEnds())):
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
