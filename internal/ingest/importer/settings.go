package importer

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources/table"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

// setting is a flag that decides how files are read, and so is kept with the import.
type setting struct {
	flag string
	get  func(*Options) string
	// set is given for a flag under which the same work could pass for other work, in some formats.
	set     func(*Options, string) error
	formats []string
}

var withTimes = []string{"events", "yarn-log", "sacct", "table"}

var settings = []setting{
	{"tz", func(o *Options) string {
		if o.Dates.Zone == nil {
			return ""
		}
		return o.Dates.Zone.String()
	}, func(o *Options, name string) (err error) {
		if o.Dates.Zone = nil; name != "" {
			o.Dates.Zone, err = calendar.ParseZone(name)
		}
		return err
	}, withTimes},
	{"origin", func(o *Options) string { return showTime(o.Origin) }, func(o *Options, text string) (err error) {
		if o.Origin = (time.Time{}); text != "" {
			o.Origin, err = time.Parse(time.RFC3339Nano, text)
		}
		return err
	}, []string{"swf", "table"}},
	word("date-order", func(o *Options) *string { return &o.Dates.Order }, withTimes...),
	word("repeated-hour", func(o *Options) *string { return &o.Dates.RepeatedHour }, withTimes...),
	word("decimal-mark", func(o *Options) *string { return &o.DecimalMark }, "table"),
	word("kind", func(o *Options) *string { return &o.Table.Kind }, "table"),
	{"map", func(o *Options) string { return showList(table.ShowMap(o.Table.Map)) }, func(o *Options, list string) (err error) {
		o.Table.Map, err = table.ParseMap(readList(list))
		return err
	}, []string{"table"}},
	{"columns", func(o *Options) string { return showList(o.Columns) }, func(o *Options, list string) error {
		o.Columns = readList(list)
		return nil
	}, []string{"sacct", "table"}},
	word("cluster", func(o *Options) *string { return &o.Cluster }),
	word("source", func(o *Options) *string { return &o.Source }),
	word("label-key", func(o *Options) *string { return &o.Kubernetes.LabelKey }),
	{flag: "tag-label", get: func(o *Options) string { return showList(o.Kubernetes.TagLabels) }},
	{flag: "taken-at", get: func(o *Options) string { return showTime(o.TakenAt) }},
	{flag: "covers", get: func(o *Options) string {
		if o.Covers == nil {
			return ""
		}
		return showTime(o.Covers.From) + ".." + showTime(o.Covers.To)
	}},
	{flag: "encoding", get: func(o *Options) string {
		if o.Encoding == nil {
			return ""
		}
		return fmt.Sprint(o.Encoding)
	}},
}

func word(flag string, at func(*Options) *string, formats ...string) setting {
	return setting{flag, func(o *Options) string { return *at(o) }, func(o *Options, value string) error {
		*at(o) = value
		return nil
	}, formats}
}

// settings returns those that were given.
func (o *Options) settings() map[string]string {
	given := map[string]string{}
	for _, s := range settings {
		if value := s.get(o); value != "" {
			given[s.flag] = value
		}
	}
	return given
}

// asEarlier returns the options with an earlier import's settings, as far as they could make the same work pass for other
// work in one of some formats. It also says how those differ.
func (o *Options) asEarlier(earlier map[string]string, formats []string) (other Options, differences []string, err error) {
	other = *o
	for _, s := range settings {
		if s.get(o) == earlier[s.flag] || !slices.ContainsFunc(s.formats, func(f string) bool { return slices.Contains(formats, f) }) {
			continue
		}
		if err := s.set(&other, earlier[s.flag]); err != nil {
			return other, nil, err
		}
		differences = append(differences, fmt.Sprintf("%s, where this has %s", showFlag(s.flag, earlier[s.flag]), showFlag(s.flag, s.get(o))))
	}
	return other, differences, nil
}

func showFlag(flag, value string) string {
	if value == "" {
		return "no --" + flag
	}
	return "--" + flag + " " + value
}

func showTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}

// showList writes a list as its flag takes it.
func showList(items []string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{items}) // A builder takes all.
	return strings.TrimSuffix(text.String(), "\n")
}

func readList(text string) []string {
	items, _ := csv.NewReader(strings.NewReader(text)).Read() // An empty text has none.
	return items
}
