package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
)

const variableAnnotation = "variable"

// bindEnvironment lets a variable stand in for each named flag: ALLOCLEDGER_DATA_DIR for --data-dir, and so on.
func bindEnvironment(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		variable := "ALLOCLEDGER_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flags.Lookup(name).Usage += " [$" + variable + "]"
		_ = flags.SetAnnotation(name, variableAnnotation, []string{variable})
	}
}

// readEnvironment sets the flags that were not given from their variables. An empty variable counts as unset.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed && err == nil {
				if err = flags.Set(flag.Name, value); err != nil {
					err = fmt.Errorf("%s: %w", variable, err)
				}
			}
		}
	})
	return err
}

// zoneFlag is --tz.
type zoneFlag struct {
	given *time.Location // nil unless the flag or its variable is set
}

// addZoneFlag adds --tz. Its help names the value as `ZONE`.
func addZoneFlag(cmd *cobra.Command, help string) *zoneFlag {
	zone := new(zoneFlag)
	cmd.Flags().Var(zone, "tz", help)
	bindEnvironment(cmd.Flags(), "tz")
	return zone
}

// addFileZoneFlag adds a --tz that ignores ALLOCLEDGER_TZ: the zone of reports need not be that of a file.
func addFileZoneFlag(cmd *cobra.Command, help string) *zoneFlag {
	zone := new(zoneFlag)
	cmd.Flags().Var(zone, "tz", help+"; neither the machine's zone nor $ALLOCLEDGER_TZ is used")
	return zone
}

func (z *zoneFlag) location() *time.Location {
	if z.given == nil {
		return time.UTC
	}
	return z.given
}

// parseTime reads another flag's time in the zone. It returns the zero time if that flag is empty.
func (z *zoneFlag) parseTime(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	instant, err := calendar.ParseTime(text, z.location(), time.Now())
	if err != nil {
		return time.Time{}, usagef("--%s: %w", flag, err)
	}
	return instant, nil
}

func (z *zoneFlag) Set(name string) (err error) {
	z.given, err = calendar.ParseZone(name)
	return err
}

func (z *zoneFlag) String() string {
	if z.given == nil {
		return ""
	}
	return z.given.String()
}

func (*zoneFlag) Type() string { return "ZONE" }

// choiceFlag is a flag that takes one of a few words.
type choiceFlag[Word ~string] struct {
	value       *Word
	choices     []string
	placeholder string
}

func addChoiceFlag(cmd *cobra.Command, value *string, name, help string, choices ...string) {
	choiceFlag[string]{value, choices, "WORD"}.add(cmd, name, "", help)
}

func (c choiceFlag[Word]) add(cmd *cobra.Command, name, shorthand, help string) {
	cmd.Flags().VarP(c, name, shorthand, help+": "+strings.Join(c.choices, ", "))
	complete(cmd, name, c.choices...)
}

func (c choiceFlag[Word]) Set(word string) error {
	if !slices.Contains(c.choices, word) {
		return fmt.Errorf("must be one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = Word(word)
	return nil
}

func (c choiceFlag[Word]) String() string { return string(*c.value) }

func (c choiceFlag[Word]) Type() string { return c.placeholder }

// outputFlag is -o.
type outputFlag struct{ format render.Format }

// addOutputFlag adds -o, which takes table (the default), json and any further formats.
func addOutputFlag(cmd *cobra.Command, further ...render.Format) *outputFlag {
	output := &outputFlag{render.Table}
	formats := report.Strings(append([]render.Format{render.Table, render.JSON}, further...))
	choiceFlag[render.Format]{&output.format, formats, "FORMAT"}.add(cmd, "output", "o", "the output's format")
	return output
}

// refuseEmpty catches a shell variable that was not set, where falling back on the default would do harm unnoticed.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s: must not be empty", name)
		}
	}
	return nil
}

// complete offers a flag's values to shell completion.
func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// noArgs explains the usual cause of a stray argument.
func noArgs(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "true" || args[0] == "false":
		return fmt.Errorf("%q stands alone; give a switch its value after =, as in --NAME=%s", args[0], args[0])
	default:
		return fmt.Errorf("%s does not expect %q; a value with a space in it needs quotes", cmd.Name(), args[0])
	}
}

func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		}
		return noArgs(cmd, args[1:])
	}
}
