package query

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/ledger"
)

func (v *View) lookUpIDs() (err error) {
	s := v.statement()
	lookUp := func(table, name, match string) (ids []int64) {
		if name != "" && err == nil {
			ids, err = column[int64](s, `SELECT id FROM `+table+` WHERE `+match+` AND `+s.inCluster("cluster").String())
		}
		return ids
	}
	v.nodeIDs = lookUp("nodes", v.Node, s.isNode("name"))
	v.containerIDs = lookUp("containers", v.Container, "name = "+s.text(v.Container))
	v.appIDs = lookUp("apps", v.App, "name = "+s.text(v.App))
	if len(v.appIDs) > 0 && err == nil {
		v.appAccounts, err = column[int64](s, `SELECT DISTINCT account FROM app_rollups WHERE app = ANY (`+numbers(v.appIDs)+`)`)
	}
	return err
}

// inCluster matches the filter's clusters, among those that the asker may see.
func (s *statement) inCluster(column string) (where conditions) {
	where.addIf(len(s.Clusters) > 0, column+" = ANY ("+s.texts(s.Clusters)+")")
	where.addIf(s.Visible != nil, column+" = ANY ("+s.texts(s.Visible)+")")
	return where
}

// inWindow matches a time by those bounds of the window that were given.
func (s *statement) inWindow(column string) (where conditions) {
	where.addIf(!s.From.IsZero(), column+" >= "+number(s.From.UnixMilli()))
	where.addIf(!s.To.IsZero(), column+" < "+number(s.To.UnixMilli()))
	return where
}

// isNode matches the filter's node, or that host on any port.
func (s *statement) isNode(column string) string {
	node := s.text(s.Node)
	if s.IsExact("node") {
		return column + " = " + node
	}
	return `(` + column + ` = ` + node + ` OR (starts_with(` + column + `, ` + node + `) AND substr(` + column + `, length(` + node + `) + 1) ~ '^:\d+$'))`
}

// accountKey is the value of a grouping key in the account a.
func (s *statement) accountKey(key string) string {
	if tag, ok := strings.CutPrefix(key, report.TagPrefix); ok {
		return `coalesce(a.tags ->> ` + s.text(tag) + `, '')`
	}
	switch key {
	case report.TeamKey:
		return s.teamOf("a.id")
	case classKey:
		return s.classOf("a.id")
	}
	return map[string]string{"cluster": "a.cluster", "label": "a.label", "queue": "a.queue", "user": "a.user_name"}[key]
}

// matchingAccount is the filter's conditions on the account a.
func (s *statement) matchingAccount() conditions {
	where := s.inCluster("a.cluster")
	if s.Label != nil {
		where = append(where, "a.label = "+s.text(*s.Label))
	}
	where.addIf(s.User != "", "a.user_name = "+s.text(s.User))
	where.addIf(s.Queue != "", "starts_with(a.queue || '.', "+s.text(s.Queue+".")+")")
	where.addIf(s.Queue != "" && s.IsExact("queue"), "a.queue = "+s.text(s.Queue))
	tags, _ := json.Marshal(s.Tags) // Strings always marshal.
	where.addIf(len(s.Tags) > 0, "a.tags @> "+s.argument(string(tags), "jsonb"))
	for _, key := range s.Without {
		where.addIf(isAccountKey(key), s.accountKey(key)+" = ''")
	}
	if s.classes != nil {
		where = append(where, s.accountKey(classKey)+" > 0")
	}
	return where
}

// matchingPosting is the filter's conditions on p: a posting, or an open span unless the filter names a container.
func (s *statement) matchingPosting() conditions {
	where := s.matchingState()
	where.addIf(s.Container != "", isPostingFor("ANY ("+numbers(s.containerIDs)+")"))
	return where
}

// matchingState is like matchingPosting, for any row p with the columns of a span.
func (s *statement) matchingState() (where conditions) {
	where.addIf(s.Container != "", "p.container = ANY ("+numbers(s.containerIDs)+")")
	if s.EndReason != "" {
		where = append(where, s.endReason("p.container")+" = lower("+s.text(s.EndReason)+")")
	}
	if slices.Contains(s.Without, report.EndReason) {
		where = append(where, s.endReason("p.container")+" = ''")
	}
	if s.changedSince != nil {
		where = append(where, "p.container IN (SELECT container FROM postings WHERE sequence BETWEEN "+
			number(s.changedSince.First)+" AND "+number(s.changedSince.Last)+")")
	}
	where.addIf(s.Node != "", isAmong("p.node", s.nodeIDs))
	where.addIf(s.App != "", s.isOfFilteredApp())
	where.addIf(s.OnlyContainers(), "p.book < "+number(ledger.Capacity))
	where.addIf(s.Name != "", s.hasName("p.container"))
	for _, key := range s.Without {
		where.addIf(isNamedKey(key), "p."+key+" = 0")
	}
	where = append(where, s.matchingTeam("p.account")...)
	account := s.matchingAccount()
	where.addIf(len(account) > 0, "p.account IN (SELECT a.id FROM accounts a WHERE "+account.String()+")")
	return where
}

// isAmong matches some ids. The indexes of postings leave out id 0, and are used only by a query that says so.
func isAmong(column string, ids []int64) string {
	return column + " = ANY (" + numbers(ids) + ") AND " + column + " <> 0"
}

// isOfApp matches the postings p of an application. Their index goes by account first.
func isOfApp(app string) string {
	return `p.app = ` + app + ` AND p.account = ANY (ARRAY(SELECT account FROM app_rollups WHERE app = ` + app + `))`
}

func (v *View) isOfFilteredApp() string {
	return `p.app = ANY (` + numbers(v.appIDs) + `) AND p.account = ANY (` + numbers(v.appAccounts) + `)`
}

// isPostingFor matches the postings p of a container, which have no index of their own.
func isPostingFor(container string) string {
	return `p.container = ` + container + ` AND p.sequence = ANY (ARRAY(SELECT r.sequence FROM container_records r WHERE r.container = ` + container + `))`
}

// hasMatchingPosting holds if a recorded posting p meets both the filter and a condition, which an index must serve.
func (s *statement) hasMatchingPosting(condition string) string {
	return `(SELECT true FROM postings p WHERE ` + append(s.teamsAt("p.since").matchingState(), condition, s.recorded("p.sequence")).String() + ` LIMIT 1)`
}

// nameOf is the name that a container's latest standing event gives it, or null.
func (v *View) nameOf(container string) string {
	return `(SELECT named.name FROM journal named WHERE ` + isRecordOf("named", container) + ` AND named.name IS NOT NULL
		AND ` + v.stands("named") + ` ORDER BY named.time DESC, named.sequence DESC LIMIT 1)`
}

func (s *statement) hasName(container string) string {
	return `strpos(lower(` + s.nameOf(container) + `), lower(` + s.text(s.Name) + `)) > 0`
}

// inImport matches the origin o of the asked-for import, or of a part of it.
func (s *statement) inImport() string {
	return `starts_with(o.import || '/', ` + s.text(s.Import+"/") + `)`
}
