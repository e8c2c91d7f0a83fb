package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/internal/rollup"
	"github.com/allocledger/allocledger/resources"
)

// CheckNames refuses a filter on a name that no cluster which the caller may see has ever had, whatever the pin.
// A slip would otherwise look like a month with no usage.
// The subject of a term is a cluster only to a report on records.
func (v *View) CheckNames(ofRecords bool) error {
	s := v.visible()
	accounts, settings := ` FROM accounts WHERE `+s.knownAccounts(), ` FROM settings WHERE `+s.inCluster("cluster").String()
	clusters := `SELECT cluster FROM origins WHERE NOT of_facts UNION ALL SELECT cluster FROM facts WHERE type = 'import.started' AND cluster <> '*'
		UNION ALL SELECT cluster FROM origins WHERE ` + fmt.Sprint(ofRecords)
	if v.VisibleTeams != nil {
		settings, clusters = ` FROM settings WHERE false`, `SELECT cluster`+accounts
	}
	var err error
	check := func(param, kind, name, known string) {
		if err == nil && name != "" {
			err = s.checkName(param, kind, name, known)
		}
	}
	for _, cluster := range v.Clusters {
		check("cluster", "cluster", cluster, clusters)
	}
	check("label", "label", *cmp.Or(v.Label, new("")), `SELECT label`+accounts+` UNION ALL SELECT label`+settings)
	check("user", "user", v.User, `SELECT user_name`+accounts)
	check("queue", "queue", v.Queue, `SELECT array_to_string(path[:depth], '.') FROM (SELECT queue`+accounts+` UNION SELECT queue`+settings+`) queues,
		string_to_array(queue, '.') path, generate_subscripts(path, 1) depth`)
	for _, tag := range slices.Sorted(maps.Keys(v.Tags)) {
		err = cmp.Or(err, v.CheckKeys("tag", report.TagPrefix+tag))
		check("tag", "tag", tag+"="+v.Tags[tag], `SELECT `+s.text(tag+"=")+` || (tags ->> `+s.text(tag)+`)`+accounts)
	}
	return cmp.Or(err, v.checkEndReason(), v.checkNones(), v.CheckKeys("without", v.Without...), v.checkTeam())
}

// checkEndReason is like CheckNames, in any letter case. Every cluster may be asked about its casualties, since it is best to have none.
// A reason is free text, so a team learns of no other's.
func (v *View) checkEndReason() error {
	if v.EndReason == "" || v.VisibleTeams != nil {
		return nil
	}
	s := v.visible()
	return s.checkName("end-reason", "reason", v.EndReason, `SELECT CASE WHEN lower(reason) = lower(`+s.text(v.EndReason)+`) THEN `+s.text(v.EndReason)+` ELSE lower(reason) END
		FROM (SELECT unnest(`+s.texts(casualtyReasons)+`) UNION ALL SELECT reason FROM reasons WHERE `+s.inCluster("cluster").String()+`) given (reason)`)
}

// knownAccounts matches the accounts whose names the caller may learn.
func (s *statement) knownAccounts() string {
	return append(s.inCluster("cluster"), s.matchingTeam("id")...).String()
}

// checkNones refuses the word for a missing value where something really has that name.
func (v *View) checkNones() error {
	for _, key := range v.Nones {
		if key == report.EndReason || v.VisibleTeams != nil {
			continue
		}
		s, taken := v.statement(), false
		holders := `accounts a WHERE ` + s.accountKey(key)
		if isNamedKey(key) {
			holders = key + `s WHERE name`
		}
		if err := s.one(`SELECT EXISTS (SELECT FROM `+holders+` = `+s.text(report.None)+` AND `+s.inCluster("cluster").String()+`)`, &taken); err != nil {
			return err
		} else if taken {
			return report.Wrong(key, "%s is also a real name here; add exact=%s for that one, or give without=%[2]s for those that have none", report.None, key)
		}
	}
	return nil
}

// CheckGrouping refuses what cannot be grouped by.
func (v *View) CheckGrouping(keys []string) error {
	for _, key := range keys {
		if !report.IsGroupKey(key) {
			return report.Wrong("by", "%q is not one of %s or tag.NAME", key, strings.Join(report.GroupKeys, ", "))
		}
	}
	return v.CheckKeys("by", keys...)
}

// CheckKeys is like CheckNames, for the tags among some grouping keys.
func (v *View) CheckKeys(param string, keys ...string) (err error) {
	s := v.visible()
	for _, key := range keys {
		if tag, isTag := strings.CutPrefix(key, report.TagPrefix); isTag && err == nil {
			err = s.checkName(param, "tag", tag, `SELECT jsonb_object_keys(tags) FROM accounts WHERE `+s.knownAccounts())
		}
	}
	return err
}

// CheckResources is like CheckNames, for resources. Every cluster may be asked about the usual three.
func (v *View) CheckResources(param string, names ...string) (err error) {
	s, usual := v.visible(), []string{resources.CPU, resources.Memory, resources.GPU}
	for _, name := range names {
		if name != "" && !slices.Contains(usual, name) && v.VisibleTeams == nil && err == nil {
			err = s.checkName(param, "resource", name, `SELECT unnest(`+s.texts(usual)+`) COLLATE "C" UNION ALL
				SELECT resource FROM label_rollups r JOIN accounts a ON a.id = r.account WHERE level = `+number(rollup.AllTime)+` AND `+s.inCluster("cluster").String())
		}
	}
	return err
}

// visible begins a statement about all the clusters that the caller may see.
func (v View) visible() *statement {
	v.Question = report.Question{Visible: v.Visible, VisibleTeams: v.VisibleTeams}
	return v.statement()
}

func (s *statement) checkName(param, kind, name, known string) error {
	known = `SELECT name FROM (` + known + `) known (name)`
	var found bool
	if err := s.one(`SELECT EXISTS (`+known+` WHERE name = `+s.text(name)+`)`, &found); found || err != nil {
		return err
	}
	where := conditions{"name <> ''"}
	where.addIf(kind == "cluster", s.inCluster("name").String())
	names, err := column[string](s, known+` WHERE `+where.String()+` GROUP BY name ORDER BY abs(length(name) - `+number(len(name))+`), name LIMIT `+number(mostCompared))
	if err != nil {
		return err
	}
	return report.Wrong(param, "the ledger has never seen the %s %q%s", kind, name, nearest(name, names))
}

const mostCompared = 10_000

func nearest(name string, names []string) string {
	if len(names) == 0 {
		return ", or any other"
	}
	const listed, comparedLetters = 3, 64
	fold := func(text string) string { return strings.ToLower(fmt.Sprintf("%.*s", comparedLetters, text)) }
	distances := make(map[string]int, len(names))
	for _, other := range names {
		distances[other] = levenshtein.ComputeDistance(fold(name), fold(other))
	}
	slices.SortStableFunc(names, func(a, b string) int { return distances[a] - distances[b] })
	return "; the nearest: " + strings.Join(report.Map(names[:min(len(names), listed)], func(other string) string { return fmt.Sprintf("%q", other) }), ", ")
}
