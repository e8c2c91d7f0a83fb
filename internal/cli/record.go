package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

func newRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record TYPE",
		Short: "Record one event",
		Long:  "Record one event, and return once it is in the reports. The types and their flags, with the optional ones in brackets:\n" + typesAndFlags(),
		Example: `  allocledger record node.added --cluster prod --node n1 --resources cpu=32,memory=128Gi
  allocledger record container.allocated --cluster prod --container c1 --node n1 --user u1 --resources cpu=2,memory=4Gi
  allocledger record container.released --cluster prod --container c1 --time '2026-03-10 03:12' --inferred --reason 'node was reimaged'
  allocledger record rules.adopted`,
		Args:      oneArg("an event TYPE"),
		ValidArgs: report.Strings(events.Types()),
	}
	flags := addEventFlags(cmd)
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ledger, err := connection.client()
		if err == nil {
			err = flags.takeBillingZone(ledger)
		}
		if err != nil {
			return err
		}
		record, err := flags.encode(events.Type(args[0]))
		if err != nil {
			return usagef("%s", err)
		}
		sent, err := ledger.Send(cmd.Context(), [][]byte{record}, report.SendOptions{Wait: true})
		switch {
		case err != nil:
			return err
		case !sent.Applied:
			return errors.New("the event is safe in Kafka, but is not in the reports yet; `allocledger status` shows the lag")
		case output.format == render.JSON:
			err = render.WriteJSON(cmd.OutOrStdout(), recorded{flags.event.Source, flags.event.ID, sent})
		default:
			err = render.Receipt(cmd.OutOrStdout(), &flags.event, sent.Rows[0], flags.zone.location())
		}
		if err == nil && sent.Rows[0].Outcome == "rejected" {
			return errors.New("the event was rejected")
		}
		return err
	}
	return cmd
}

// recorded is the JSON of record: the API's answer, and what void needs to name the event.
type recorded struct {
	Source string `json:"source"`
	ID     string `json:"id"`
	*report.Sent
}

func typesAndFlags() (text string) {
	for _, definition := range events.Definitions() {
		var required, optional string
		for _, flag := range definition.Flags() {
			if flag.Required {
				required += " --" + flag.Name
			} else {
				optional += " --" + flag.Name
			}
		}
		text += fmt.Sprintf("\n  %-20s %s\n  %20s%s", definition.Type, definition.Help, "", required)
		if optional != "" {
			text += " [" + optional[1:] + "]"
		}
	}
	return text
}

// eventFlags holds the flags of every type, until the type is known.
type eventFlags struct {
	cmd    *cobra.Command
	event  events.Event
	time   string
	zone   *zoneFlag
	fields []*fieldFlag
}

type fieldFlag struct {
	events.Flag
	values []string
}

func (f *fieldFlag) Type() string   { return string(f.Form) }
func (f *fieldFlag) String() string { return "" }

func (f *fieldFlag) Set(value string) error {
	if on, err := strconv.ParseBool(value); err == nil && f.Form == events.FormSwitch {
		value = strconv.FormatBool(on)
	}
	f.values = append(f.values, value)
	return nil
}

func addEventFlags(cmd *cobra.Command) *eventFlags {
	f := &eventFlags{cmd: cmd}
	flags, e := cmd.Flags(), &f.event
	flags.SortFlags = false
	flags.StringVar(&e.Cluster, "cluster", "", "the cluster's `NAME` (required, except that rules.adopted and the types of billing default to all clusters)")
	flags.StringVar(&f.time, "time", "now", "the `TIME` at which it happened: RFC 3339, 2026-03-10 03:12, a date or -24h")
	f.zone = addZoneFlag(cmd, "the IANA `ZONE` of times that are read and shown (default: the billing zone, or else UTC)")
	flags.BoolVar(&e.Inferred, "inferred", false, "the time is a guess: an inferred release gives way to the true one")
	flags.StringVar(&e.Source, "source", "cli", "the `NAME` of who reports")
	flags.StringVar(&e.ID, "id", "", "the event's `ID` (default: derived from its type, time and data)")
	for _, definition := range events.Definitions() {
		for _, flag := range definition.Flags() {
			if slices.ContainsFunc(f.fields, func(other *fieldFlag) bool { return other.Name == flag.Name }) {
				continue
			}
			field := &fieldFlag{Flag: flag}
			f.fields = append(f.fields, field)
			if added := flags.VarPF(field, flag.Name, "", fieldHelp(flag)); flag.Form == events.FormSwitch {
				added.NoOptDefVal = "true"
			}
		}
	}
	return f
}

// fieldHelp names the type if only one takes the flag, since a field's help is worded for a reader who knows its type.
func fieldHelp(flag events.Flag) string {
	takers := slices.DeleteFunc(events.Definitions(), func(definition *events.Definition) bool {
		return !slices.ContainsFunc(definition.Flags(), func(other events.Flag) bool { return other.Name == flag.Name })
	})
	if len(takers) == 1 {
		return string(takers[0].Type) + ": " + flag.Help
	}
	return flag.Help
}

// takeBillingZone reads times as the reports show them, unless a zone is given. It asks only if that matters, since Postgres may be down.
func (f *eventFlags) takeBillingZone(ledger *client.Client) error {
	times, now := []string{f.time}, time.Now()
	for _, field := range f.fields {
		if field.Form == events.FormTime {
			times = append(times, field.values...)
		}
	}
	if f.zone.given != nil || !slices.ContainsFunc(times, func(text string) bool {
		here, _ := calendar.ParseTime(text, time.UTC, now) // encode refuses what cannot be read.
		elsewhere, _ := calendar.ParseTime(text, time.FixedZone("", 3600), now)
		return !here.Equal(elsewhere)
	}) {
		return nil
	}
	status, err := ledger.Status(f.cmd.Context(), false)
	if err == nil {
		f.zone.given, err = calendar.ParseZone(status.BillingZone)
	}
	return err
}

func (f *eventFlags) encode(eventType events.Type) (record []byte, err error) {
	e, now := &f.event, time.Now()
	if e.Type = eventType; eventType.Definition() == nil {
		return nil, fmt.Errorf("%q is not a type of event; the types are %s", eventType, strings.Join(f.cmd.ValidArgs, ", "))
	}
	if err := refuseEmpty(f.cmd, "cluster", "source", "id"); err != nil {
		return nil, err
	}
	if eventType == events.RulesAdopted {
		latest := events.LatestRules.Adoption(now)
		e.Cluster, e.Fact = cmp.Or(e.Cluster, latest.Cluster), latest.Fact
	}
	if eventType.Definition().Admin {
		e.Cluster = cmp.Or(e.Cluster, events.AllClusters)
	}
	if e.Cluster == "" {
		return nil, errors.New(`required flag "cluster" not set`)
	}
	if eventType == events.SourceCovered && !f.cmd.Flags().Changed("reason") {
		return nil, errors.New("--reason: say how you know that nothing is missing, since check takes your word for it")
	}
	if e.Time, err = calendar.ParseTime(f.time, f.zone.location(), now); err != nil {
		return nil, fmt.Errorf("--time: %w", err)
	}
	for _, field := range f.fields {
		if err := f.set(field, now); err != nil {
			return nil, fmt.Errorf("--%s: %w", field.Name, err)
		}
	}
	// An event's faults are reworded for someone who typed flags.
	rewordings := []string{"data: ", "", "subject:", "--cluster:"}
	for _, flag := range eventType.Definition().Flags() {
		rewordings = append(rewordings, "data."+flag.Field+":", "--"+flag.Name+":", "data."+flag.Field+".", "--"+flag.Name+".")
	}
	if e.ID == "" {
		record, err = sources.Encode(e)
	} else {
		record, err = events.Encode(e)
	}
	if err != nil {
		return nil, errors.New(strings.NewReplacer(rewordings...).Replace(err.Error()))
	}
	return record, nil
}

func (f *eventFlags) set(field *fieldFlag, now time.Time) error {
	if len(field.values) == 0 {
		return nil
	}
	if field.Form == events.FormTime {
		at, err := calendar.ParseTime(field.values[len(field.values)-1], f.zone.location(), now)
		if err != nil {
			return err
		}
		field.values = []string{at.UTC().Format(time.RFC3339Nano)}
	}
	return f.event.Set(field.Name, field.values)
}
