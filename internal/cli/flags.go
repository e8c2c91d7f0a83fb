package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/allocledger/allocledger/internal/render"
	"github.com/allocledger/allocledger/internal/report"
)

const variableAnnotation = "variable"

// bindEnvironment lets a variable stand in for each named flag: ALLOCLEDGER_DATA_DIR for --data-dir, and so on.
func bindEnvironment(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		variable := "ALLOCLEDGER_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flags.Lookup(name).Usage += " [$" + variable + "]"
		_ = flags.SetAnnotation(name, variableAnnotation, []string{variable}) // The flag exists, or Lookup would have failed.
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

func (z *zoneFlag) location() *time.Location {
	if z.given == nil {
		return time.UTC
	}
	return z.given
}

func (z *zoneFlag) Set(name string) (err error) {
	z.given, err = report.ParseZone(name)
	return err
}

func (z *zoneFlag) String() string {
	if z.given == nil {
		return ""
	}
	return z.given.String()
}

func (*zoneFlag) Type() string { return "ZONE" }

// outputFlag is -o.
type outputFlag struct {
	format  render.Format
	offered []string
}

// addOutputFlag adds -o, which takes table (the default), json and any further formats.
func addOutputFlag(cmd *cobra.Command, further ...render.Format) *outputFlag {
	output := &outputFlag{format: render.Table, offered: []string{string(render.Table), string(render.JSON)}}
	for _, format := range further {
		output.offered = append(output.offered, string(format))
	}
	cmd.Flags().VarP(output, "output", "o", "the output's format: "+strings.Join(output.offered, ", "))
	complete(cmd, "output", output.offered...)
	return output
}

func (o *outputFlag) Set(name string) error {
	for _, offered := range o.offered {
		if name == offered {
			o.format = render.Format(name)
			return nil
		}
	}
	return fmt.Errorf("must be one of %s", strings.Join(o.offered, ", "))
}

func (o *outputFlag) String() string { return string(o.format) }

func (*outputFlag) Type() string { return "FORMAT" }

// complete offers a flag's values to shell completion.
func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) // A descriptor is a small number.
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
