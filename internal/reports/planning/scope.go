package planning

import (
	"fmt"
	"time"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections/query"
)

// scope is a window of one view, and writes the commands that show more of it.
type scope struct {
	*query.View
	from, to int64
	end      int64 // to, or now if that is earlier
}

func newScope(v *query.View) (scope, error) {
	from, to, err := v.DefaultWindow()
	windowed := *v
	windowed.From, windowed.To = v.Time(from), v.Time(to)
	return scope{&windowed, from, to, max(from, min(to, v.Now.UnixMilli()))}, err
}

// command is about one cluster, or with none about all.
func (s scope) command(words, cluster string, args ...string) string {
	if cluster != "" {
		args = append([]string{"--cluster", cluster}, args...)
	}
	if s.AsOf != nil || !s.KnownAt.IsZero() {
		args = append(args, "--as-of", fmt.Sprint(s.Frame().Sequence))
	}
	return render.Command(words, args...)
}

// commandOver is like command, over the window.
func (s scope) commandOver(words, cluster string, args ...string) string {
	return s.command(words, cluster, append(args, "--from", exactTime(s.From), "--to", exactTime(s.To))...)
}

func exactTime(at time.Time) string { return at.Format(time.RFC3339Nano) }

// exactly returns the flags that select one value of a grouping key.
func exactly(key, value string) []string {
	if value == "" {
		return []string{"--without", key}
	}
	if key == report.TeamKey {
		return []string{"--team", value}
	}
	return []string{"--" + key, value, "--exact", key}
}
