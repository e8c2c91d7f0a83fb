package upgrade

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// questions returns every reading command, pinned to the end of the log and to the middle of its generated part.
func questions(sequence int64) (commands []string) {
	const window = " --from 2010-01-01 --to 2026-06-01"
	at := " --at " + generated.Instants[len(generated.Instants)/2].UTC().Format(time.RFC3339)
	for _, pin := range []int64{sequence, int64(len(generated.Records) / 2)} {
		for _, command := range []string{
			"labels" + at, "nodes" + at, "containers" + at, "queues" + at, "headroom" + at,
			"usage --by cluster,label,queue,user,tag.team" + window, "usage --by app,node" + window,
			"usage --step month --tz Asia/Kolkata" + window, "usage --month 2026-03 --cluster jobs --by user",
			"labels --cluster jobs --at 2026-04-01", "containers" + window, "diff" + window, "anomalies --all", "history", "imports",
		} {
			commands = append(commands, fmt.Sprint(command, " --as-of ", pin))
		}
	}
	// The released program lost the owner of an application whose latest container has none, so this one's all have one.
	return append(commands, fmt.Sprint("app report --cluster jobs --at 2026-03-01T11:00:00Z --as-of ", sequence))
}

// ask returns each command's output in a format.
func ask(shell testenv.Shell, commands []string, format string) map[string]string {
	shell.T.Helper()
	answers := map[string]string{}
	for _, command := range commands {
		answers[command] = shell.Run(append(strings.Fields(command), "-o", format)...).Succeeds()
		if isCorrected.MatchString(command) {
			answers[command] = withoutAvailable(shell.T, answers[command], format)
		}
	}
	return answers
}

// What a label has available is the one figure about the past that has been corrected. In the cluster jobs, whose containers
// are on no node and have ended, it must be as it was.
var isCorrected = regexp.MustCompile(`^(labels|headroom) --at`)

func withoutAvailable(t testing.TB, answer, format string) string {
	switch format {
	case "json":
		return regexp.MustCompile(`"available": (null|\{[^}]*\})`).ReplaceAllString(answer, `"available": 0`)
	case "csv":
		rows := must.Get(csv.NewReader(strings.NewReader(answer)).ReadAll())(t)
		for _, row := range rows[1:] {
			for i, header := range rows[0] {
				if strings.HasPrefix(header, "available_") {
					row[i] = ""
				}
			}
		}
		return fmt.Sprint(rows)
	}
	heading, _, _ := strings.Cut(answer, "\n") // A table's other columns move with the width of that one.
	return heading
}

// views returns the rows of every SQL view up to a sequence, without the columns that count up to now.
func views(t *testing.T, postgres string, sequence int64) map[string]string {
	t.Helper()
	conn := must.Get(pgx.Connect(t.Context(), postgres))(t)
	defer conn.Close(t.Context())
	answers := map[string]string{}
	for _, query := range []string{
		`SELECT cluster, label, resource, capacity, allocated, reserved, pending, CASE WHEN cluster = 'jobs' THEN available END FROM label_totals`,
		`SELECT cluster, app, resource, used, reserved, needed, pending, preempted_seconds FROM usage_reports`,
		`SELECT day, cluster, label, queue, user_name, tags, resource, ` + seconds + ` FROM usage_daily WHERE day < '2026-06-01'`,
		`SELECT cluster, label, queue, user_name, tags, resource, ` + seconds + ` FROM usage('2010-01-01Z', '2026-06-01Z')`,
		`SELECT cluster, node, label, active, capacity, allocated, reserved, available FROM nodes`,
		`SELECT cluster, container, state, node, label, app, user_name, queue, tags, resources, allocated_at, ended_at,
			CASE WHEN state = 'ended' THEN allocated_seconds END FROM containers`,
		fmt.Sprint(`SELECT sequence, recorded_at, sender, cluster, time, type, source, id, import, data, outcome, voided_by, hash, record
			FROM events WHERE sequence <= `, sequence),
		fmt.Sprint(`SELECT id, cluster, kind, time, resolved, cause_source, cause_id, cause_sequence, raised_sequence, resolved_sequence,
			node, container, requested, applied, shortfall, lost, reason FROM anomalies WHERE raised_sequence <= `, sequence),
	} {
		must.Get(conn.Exec(t.Context(), `SET search_path = allocledger; SET timezone = 'UTC'`))(t)
		var rows string // A view with no rows fails the scan, as it would prove nothing.
		must.OK(t, conn.QueryRow(t.Context(), `SELECT string_agg(v::text, E'\n' ORDER BY v::text COLLATE "C") FROM (`+query+`) v`).Scan(&rows))
		answers[query] = rows
	}
	return answers
}

const seconds = "allocated_seconds, reserved_seconds, pending_seconds, preempted_seconds, capacity_seconds"

func expectSame(t *testing.T, what string, want, got map[string]string) {
	t.Helper()
	for _, question := range slices.Sorted(maps.Keys(want)) {
		if diff := cmp.Diff(want[question], got[question]); diff != "" {
			t.Errorf("%s: %s differs (-released +now):\n%.2000s", what, question, diff)
		}
	}
}

// expectKept is expectSame for JSON, in which an object may gain members.
func expectKept(t *testing.T, what string, want, got map[string]string) {
	t.Helper()
	for _, question := range slices.Sorted(maps.Keys(want)) {
		wanted := parse(t, want[question])
		if diff := cmp.Diff(wanted, shapedLike(wanted, parse(t, got[question]))); diff != "" {
			t.Errorf("%s: %s differs (-released +now):\n%.2000s", what, question, diff)
		}
	}
}

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must.OK(t, decoder.Decode(&value))
	return value
}

// shapedLike drops the members that a value's model lacks, but keeps new amounts, since those are not new fields.
func shapedLike(model, value any) any {
	switch model := model.(type) {
	case map[string]any:
		members, _ := value.(map[string]any)
		for name := range members {
			if inner, had := model[name]; had {
				members[name] = shapedLike(inner, members[name])
			} else if !slices.Contains([]string{"cpu", "memory", "gpu"}, name) {
				delete(members, name)
			}
		}
	case []any:
		items, _ := value.([]any)
		for i := range min(len(items), len(model)) {
			items[i] = shapedLike(model[i], items[i])
		}
	}
	return value
}
