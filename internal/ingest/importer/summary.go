package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// Summary says what an import did. Its JSON names are promises.
type Summary struct {
	Import   string    `json:"import,omitempty"`   // absent in a dry run
	Repeated bool      `json:"repeated,omitempty"` // the import is an earlier one, of the same files and settings
	DryRun   bool      `json:"dry_run"`
	Sequence int64     `json:"sequence"`
	Files    []File    `json:"files"`
	From     time.Time `json:"from,omitzero"` // the times of the input's first and last events, voids apart
	To       time.Time `json:"to,omitzero"`
	TakenAt  time.Time `json:"taken_at,omitzero"`

	Events int64 `json:"events"`
	// New and Known are absent in a dry run that no ledger answered.
	New     *int64 `json:"new,omitempty"`
	Known   *int64 `json:"known,omitempty"`
	Invalid int64  `json:"invalid"`
	// Superseded counts the events that are only kept, and Overruled their containers, which newer inputs tell otherwise.
	Superseded int64 `json:"superseded,omitempty"`
	Overruled  int   `json:"overruled,omitempty"`
	// Corrected counts the containers that this input tells otherwise than older ones did.
	Corrected      int                  `json:"corrected,omitempty"`
	CorrectedUsage []report.MonthChange `json:"corrected_usage,omitempty"`
	// Usage is the whole change. It is worked out only in a dry run or a replacement.
	Usage []report.MonthChange `json:"usage,omitempty"`
	// ClosedMonths are those that it touches, which the next statement adjusts.
	ClosedMonths []string `json:"closed_months,omitempty"`

	Anomalies int64           `json:"anomalies"` // those that the new events raised and that are still open
	Rows      []report.Import `json:"rows"`      // one for each cluster that got new events
}

// File is an input and its format.
type File struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	SHA256 string `json:"sha256"`
}

func (s *Summary) count(planned *planning, verbatim, verbatimKnown int64) {
	s.Events, s.New, s.Known = planned.events+verbatim, new(planned.fresh+verbatim-verbatimKnown), new(planned.known+verbatimKnown)
}

// repeat says that the input is that of an earlier import, and so has nothing to add.
func (s *Summary) repeat(earlier string, events int64) {
	s.Import, s.Repeated, s.Events, s.New, s.Known = earlier, true, events, new(int64), &events
	s.Superseded, s.Overruled, s.Corrected = 0, 0, 0
}

// fetch waits until the import is in the reports.
func (s *Summary) fetch(ctx context.Context, ledger *client.Client) error {
	result, err := client.Ask(ctx, ledger, audit.Imports, report.Question{Import: s.Import, Wait: true})
	if err != nil {
		return err
	}
	s.Sequence, s.Rows = result.Sequence, slices.DeleteFunc(result.Rows, func(row report.Import) bool { return row.Records == 0 })
	for _, row := range s.Rows {
		for _, count := range row.OpenAnomalies {
			s.Anomalies += count
		}
	}
	return nil
}

// WriteText writes the summary for people.
func (s *Summary) WriteText(w io.Writer, zone *time.Location) error {
	var out strings.Builder
	line := func(name, value string) { fmt.Fprintf(&out, "%-10s %s\n", name, render.Escape(value)) }
	line("import", cmp.Or(s.Import, "none: this was a dry run, and nothing was written")+render.If(s.Repeated, ", which had the same files and settings"))
	line("read", s.describeFiles())
	if !s.From.IsZero() {
		line("time span", fmt.Sprintf("%s to %s %s", s.From.In(zone).Format(time.DateTime), s.To.In(zone).Format(time.DateTime), zone))
	}
	if !s.TakenAt.IsZero() {
		line("taken at", fmt.Sprintf("%s %s; what was still open then ends there, until a later input goes on", s.TakenAt.In(zone).Format(time.DateTime), zone))
	}
	if s.New == nil {
		line("events", fmt.Sprint(s.Events, " valid"))
	} else {
		line("events", fmt.Sprintf("%d new, %d known", *s.New, *s.Known)+render.If(s.Superseded > 0, fmt.Sprintf(", %d superseded by newer inputs", s.Superseded)))
	}
	if s.Corrected > 0 {
		line("corrected", render.Count(int64(s.Corrected), "container")+render.If(len(s.CorrectedUsage) == 0, ", with no change in the total usage"))
	}
	for _, month := range s.CorrectedUsage {
		line("", render.MonthChange(month))
	}
	for _, month := range s.Usage {
		line("usage", render.MonthChange(month))
	}
	if len(s.ClosedMonths) > 0 {
		line("closed", render.Touches(s.ClosedMonths))
	}
	if s.Invalid > 0 {
		line("left out", fmt.Sprint(s.Invalid, " invalid"))
	}
	if !s.DryRun {
		line("anomalies", s.describeAnomalies())
	}
	for _, row := range s.Rows {
		line("cluster", fmt.Sprintf("%s: %s; usage with no known node or capacity: %s", row.Cluster, listCounts(row.Outcomes), listShares(row.Unplaced)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *Summary) describeFiles() string {
	if len(s.Files) == 1 {
		return fmt.Sprintf("%s (%s)", s.Files[0].Name, s.Files[0].Format)
	}
	byFormat := map[string]bool{}
	for _, file := range s.Files {
		byFormat[file.Format] = true
	}
	return fmt.Sprintf("%d files (formats: %s)", len(s.Files), strings.Join(slices.Sorted(maps.Keys(byFormat)), ", "))
}

func (s *Summary) describeAnomalies() string {
	if s.Anomalies == 0 {
		return "0"
	}
	byKind := map[string]int64{}
	for _, row := range s.Rows {
		for kind, count := range row.OpenAnomalies {
			byKind[kind] += count
		}
	}
	return fmt.Sprintf("%d open (%s); see `allocledger anomalies --import %s`", s.Anomalies, listCounts(byKind), s.Import)
}

func listCounts(counts map[string]int64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprint(counts[name], " ", name))
		}
	}
	return strings.Join(parts, ", ")
}

func listShares(shares report.Fractions) string {
	var parts []string
	for _, resource := range slices.Sorted(maps.Keys(shares)) {
		if shares[resource] > 0 {
			parts = append(parts, fmt.Sprintf("%.4g%% of %s", 100*shares[resource], resource))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "0%")
}
