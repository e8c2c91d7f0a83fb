package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/resources"
)

// eventFlags fills in an event as its flags are parsed.
type eventFlags struct {
	event events.Event
	time  string
	zone  *zoneFlag
	cmd   *cobra.Command
}

func addEventFlags(cmd *cobra.Command) *eventFlags {
	f := &eventFlags{cmd: cmd}
	flags, e := cmd.Flags(), &f.event
	flags.SortFlags = false
	flags.StringVar(&e.Cluster, "cluster", "", "the cluster's `NAME` (required)")
	flags.StringVar(&f.time, "time", "now", "the `TIME` at which it happened: RFC 3339, 2026-03-10 03:12, a date or -24h")
	f.zone = addZoneFlag(cmd, "the IANA `ZONE` of times that are read and shown (default UTC)")
	flags.BoolVar(&e.Inferred, "inferred", false, "the time is a guess: an inferred release gives way to the true one")
	flags.StringVar(&e.Source, "source", "cli", "the `NAME` of who reports")
	flags.StringVar(&e.ID, "id", "", "the event's `ID` (default: derived from its type, time and data)")
	addDataFlags(flags, &e.Data)
	_ = cmd.MarkFlagRequired("cluster")
	return f
}

func addDataFlags(flags *pflag.FlagSet, data *events.Data) {
	optionalText := func(name, help string, field **string) {
		flags.Func(name, help, func(value string) error { *field = &value; return nil })
	}
	optionalSwitch := func(name, help string, field **bool) {
		flags.BoolFunc(name, help, func(value string) error {
			on, err := strconv.ParseBool(value)
			*field = &on
			return err
		})
	}
	flags.StringVar(&data.Node, "node", "", "the node's `NAME`")
	flags.StringVar(&data.Container, "container", "", "the container's `ID`")
	flags.StringVar(&data.Name, "name", "", "the container's name for people, as `TEXT`")
	flags.Func("resources", "the `AMOUNTS`, such as cpu=2,memory=4Gi,gpu=1", func(list string) error {
		if data.Resources != nil {
			return errors.New("give all resources in one list, as in cpu=2,memory=4Gi")
		}
		parsed, err := resources.Parse(list)
		data.Resources = &parsed
		return err
	})
	optionalText("label", "the label's `NAME`; <default> is the default one", &data.Label)
	optionalText("app", "the application's `ID`", &data.App)
	optionalText("user", "the user's `NAME`", &data.User)
	optionalText("queue", "the queue's `NAME`", &data.Queue)
	flags.Func("tag", "a tag as `NAME=VALUE`; may be repeated, and '' removes all", func(tag string) error { return addTag(data, tag) })
	optionalSwitch("active", "the node counts towards capacity; --active=false says it does not", &data.Active)
	optionalSwitch("exclusive", "the label is exclusive; --exclusive=false says it is not", &data.Exclusive)
	flags.Func("share", "the `FRACTION` of the label that the queue is guaranteed, from 0 to 1", func(share string) error {
		if json.Unmarshal([]byte(share), &data.Share) != nil {
			return errors.New("must be a number such as 0.25")
		}
		return nil
	})
	flags.StringVar(&data.Calculator, "calculator", "", "the calculator's `NAME`: dominant or memory")
	flags.StringVar(&data.Reason, "reason", "", "why, as `TEXT` for the audit trail; \"preempted\" marks a release as such")
	flags.StringVar(&data.Source, "voids-source", "", "the source `NAME` of the event to void")
	flags.StringVar(&data.ID, "voids-id", "", "the `ID` of the event to void")
}

func addTag(data *events.Data, tag string) error {
	if data.Tags == nil {
		data.Tags = map[string]string{}
	}
	if tag == "" {
		return nil
	}
	name, value, ok := strings.Cut(tag, "=")
	if !ok {
		return errors.New("must be NAME=VALUE")
	}
	if _, repeated := data.Tags[name]; repeated {
		return fmt.Errorf("the tag %q is given twice", name)
	}
	data.Tags[name] = value
	return nil
}

func (f *eventFlags) encode(eventType string) (record []byte, err error) {
	if !slices.Contains(eventTypes(), eventType) {
		return nil, fmt.Errorf("%q is not a type of event; the types are %s", eventType, strings.Join(eventTypes(), ", "))
	}
	if err := refuseEmpty(f.cmd, "cluster", "source", "id", "node", "container"); err != nil {
		return nil, err
	}
	e := &f.event
	e.Type = events.Type(eventType)
	if e.Time, err = calendar.ParseTime(f.time, f.zone.location(), time.Now()); err != nil {
		return nil, fmt.Errorf("--time: %w", err)
	}
	if e.ID == "" {
		if err := sources.Identify(e); err != nil {
			return nil, err
		}
	}
	return events.Encode(e)
}
