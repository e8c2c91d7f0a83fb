package query

// Found is something whose name has a text in it.
type Found struct {
	Kind    string `json:"kind" enum:"node,app,container,user"`
	Cluster string `json:"cluster"`
	ID      string `json:"id" doc:"What the filter of that name takes."`
	Name    string `json:"name,omitempty" doc:"Of a container that has one beside its id."`
}

// Search returns up to so many each of the nodes, applications, containers and users that the ledger has ever seen, whatever the pin.
// One whose id is the whole text comes first, and then the newest.
func (v *View) Search(text string, most int) (all []Found, err error) {
	s := v.statement()
	wanted, visible := s.text(text), s.inCluster("cluster").String()
	has := func(column string) string {
		return `strpos(lower(` + column + ` COLLATE "default"), lower(` + wanted + `)) > 0`
	}
	// No index serves a part of a name, so the records are read from the newest until there are enough. Each name counts once.
	named := `SELECT coalesce(follows, sequence) FROM records r
		WHERE origin IN (SELECT id FROM origins WHERE ` + visible + `) AND (` + has("container_name") + ` OR CASE WHEN ` + has("name") + ` THEN
			(SELECT min(sequence) FROM journal j WHERE ` + isRecordOf("j", "coalesce(r.follows, r.sequence)") + ` AND j.name = r.name) = sequence END)
		ORDER BY sequence DESC LIMIT ` + number(4*most)
	for _, kind := range []struct{ name, matches, title string }{
		{"node", `SELECT id, cluster, name FROM nodes WHERE ` + has("name"), "''"},
		{"app", `SELECT id, cluster, name FROM apps WHERE ` + has("name"), "''"},
		{
			"container", `SELECT id, cluster, name FROM containers WHERE id = ANY (ARRAY(` + named + `) || ARRAY(SELECT id FROM containers WHERE name = ` + wanted + `))`,
			`coalesce(` + v.nameOf("found.id") + `, '')`,
		},
		{"user", `SELECT min(id), cluster, user_name FROM accounts WHERE ` + has("user_name") + ` GROUP BY cluster, user_name`, "''"},
	} {
		rows, err := collect(s, `SELECT `+s.text(kind.name)+`, cluster, name, `+kind.title+` FROM (`+kind.matches+`) found (id, cluster, name)
			WHERE `+visible+` ORDER BY name <> `+wanted+`, id DESC LIMIT `+number(most), func(f *Found) []any { return []any{&f.Kind, &f.Cluster, &f.ID, &f.Name} })
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
