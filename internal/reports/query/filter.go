package query

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// filter holds the filters that all reports share. An empty one was not given.
type filter struct {
	cluster, node, container, name, app, user, queue string
	label                                            *string
	tags                                             map[string]string
	without                                          []string

	nodeIDs, containerIDs, appIDs []int64
}

func (p *Params) parseFilter() filter {
	f := filter{
		cluster: p.Text("cluster"), node: p.Text("node"), container: p.Text("container"), name: p.Text("name"),
		app: p.Text("app"), user: p.Text("user"), queue: p.Text("queue"), tags: map[string]string{}, without: p.list("without"),
	}
	if p.has("label") {
		f.label = new(events.NormalizeLabel(p.Text("label")))
	}
	for _, tag := range p.All("tag") {
		name, value, _ := strings.Cut(tag, "=")
		if earlier, repeated := f.tags[name]; name == "" || value == "" {
			p.fail("tag", "%q is not NAME=VALUE; for containers that lack a tag, use without", tag)
		} else if repeated && earlier != value {
			p.fail("tag", "%q is given two values, and no container has both", name)
		}
		f.tags[name] = value
	}
	f.takeNones()
	for _, key := range f.without {
		if !report.IsGroupKey(key) || key == "cluster" || key == "label" {
			p.fail("without", "%q is not app, user, queue, node or tag.NAME", key)
		}
	}
	return f
}

// takeNones lets a table's word for a missing value be pasted back as a filter.
func (f *filter) takeNones() {
	const none = "<none>"
	for key, value := range map[string]*string{"app": &f.app, "user": &f.user, "queue": &f.queue, "node": &f.node} {
		if *value == none {
			*value, f.without = "", append(f.without, key)
		}
	}
	for name, value := range f.tags {
		if value == none {
			delete(f.tags, name)
			f.without = append(f.without, report.TagPrefix+name)
		}
	}
}

// byOwner reports whether the filter asks for something that only a container has, besides its id.
func (f *filter) byOwner() bool {
	return f.app != "" || f.user != "" || f.queue != "" || len(f.tags) > 0 || len(f.without) > 0
}

// onlyContainers reports whether no node can match.
func (f *filter) onlyContainers() bool { return f.byOwner() || f.container != "" || f.name != "" }

// byAccountAlone reports whether the rollups have all that the filter asks about.
func (f *filter) byAccountAlone() bool {
	return f.node == "" && f.container == "" && f.name == "" && f.app == "" &&
		!slices.Contains(f.without, "node") && !slices.Contains(f.without, "app")
}

// resolveNames looks up ids first, so that the planner knows how few rows they select.
func (q *Question) resolveNames() (err error) {
	f := &q.filter
	lookUp := func(table, name string, match func(s *statement) string) []int64 {
		if name == "" || err != nil {
			return nil
		}
		s := q.statement()
		var ids []int64
		ids, err = column[int64](s, `SELECT id FROM `+table+` WHERE `+match(s)+` AND `+s.inCluster("cluster"))
		return ids
	}
	f.nodeIDs = lookUp("nodes", f.node, func(s *statement) string { return s.isNode("name") })
	f.containerIDs = lookUp("containers", f.container, func(s *statement) string { return "name = " + s.text(f.container) })
	f.appIDs = lookUp("apps", f.app, func(s *statement) string { return "name = " + s.text(f.app) })
	return err
}

// inCluster matches the filter's cluster, among those that the asker may see.
func (s *statement) inCluster(column string) string {
	var where conditions
	where.addIf(s.filter.cluster != "", func() string { return column + " = " + s.text(s.filter.cluster) })
	where.addIf(s.visible != nil, func() string { return column + " = ANY (" + s.argument(s.visible, "text[]") + ")" })
	return where.String()
}

// isNode matches the filter's node, or that host on any port.
func (s *statement) isNode(column string) string {
	node := s.text(s.filter.node)
	return `(` + column + ` = ` + node + ` OR (starts_with(` + column + `, ` + node + `) AND substr(` + column + `, length(` + node + `) + 1) ~ '^:\d+$'))`
}

// accountKey is the value of a grouping key in the account a.
func (s *statement) accountKey(key string) string {
	if tag, ok := strings.CutPrefix(key, report.TagPrefix); ok {
		return `coalesce(a.tags ->> ` + s.text(tag) + `, '')`
	}
	return map[string]string{"cluster": "a.cluster", "label": "a.label", "queue": "a.queue", "user": "a.user_name"}[key]
}

// matchingAccount is the filter's conditions on the account a.
func (s *statement) matchingAccount() (where conditions) {
	f := &s.filter
	where.addIf(f.cluster != "" || s.visible != nil, func() string { return s.inCluster("a.cluster") })
	where.addIf(f.label != nil, func() string { return "a.label = " + s.text(*f.label) })
	where.addIf(f.user != "", func() string { return "a.user_name = " + s.text(f.user) })
	where.addIf(f.queue != "", func() string { return "starts_with(a.queue || '.', " + s.text(f.queue+".") + ")" })
	where.addIf(len(f.tags) > 0, func() string {
		tags, _ := json.Marshal(f.tags) // Strings always marshal.
		return "a.tags @> " + s.argument(string(tags), "jsonb")
	})
	for _, key := range f.without {
		where.addIf(key != "app" && key != "node", func() string { return s.accountKey(key) + " = ''" })
	}
	return where
}

// matchingPosting is the filter's conditions on p: a posting, or an open span unless the filter names a container.
func (s *statement) matchingPosting() (where conditions) {
	f := &s.filter
	where.addIf(f.container != "", func() string { return isPostingFor("ANY (" + numbers(f.containerIDs) + ")") })
	// The indexes leave out id 0, and are used only by a query that says so.
	oneOf := func(column string, ids []int64) func() string {
		return func() string { return column + " = ANY (" + numbers(ids) + ") AND " + column + " <> 0" }
	}
	where.addIf(f.node != "", oneOf("p.node", f.nodeIDs))
	where.addIf(f.app != "", oneOf("p.app", f.appIDs))
	where.addIf(f.onlyContainers(), func() string { return "p.book < " + number(capacityBook) })
	where.addIf(f.name != "", func() string { return s.hasName("p.container") })
	for _, key := range f.without {
		where.addIf(key == "app" || key == "node", func() string { return "p." + key + " = 0" })
	}
	if account := s.matchingAccount(); len(account) > 0 {
		where = append(where, "p.account IN (SELECT a.id FROM accounts a WHERE "+account.String()+")")
	}
	return where
}

// isPostingFor matches the postings p of a container, which have no index of their own.
func isPostingFor(container string) string {
	return `p.container = ` + container + ` AND p.sequence = ANY (ARRAY(SELECT r.sequence FROM container_records r WHERE r.container = ` + container + `))`
}

// nameOf is the name that a container's latest standing event gives it, or null.
func (q *Question) nameOf(container string) string {
	return `(SELECT named.name FROM journal named WHERE named.container = ` + container + ` AND named.name IS NOT NULL
		AND named.outcome = 'applied' AND named.sequence + 0 <= ` + number(q.asOf) + ` AND ` + q.voidedBy("named.sequence") + ` IS NULL
		ORDER BY named.time DESC, named.sequence DESC LIMIT 1)`
}

func (s *statement) hasName(container string) string {
	return `strpos(lower(` + s.nameOf(container) + `), lower(` + s.text(s.filter.name) + `)) > 0`
}

// inImport matches the origin o of the asked-for import, or of a part of it.
func (s *statement) inImport() string {
	return `starts_with(o.import || '/', ` + s.text(s.Text("import")+"/") + `)`
}
