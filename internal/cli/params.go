package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allocledger/allocledger/internal/reports/report"
)

// addParamFlags adds a flag for each of the API's parameters. The server judges their values.
func addParamFlags(cmd *cobra.Command, params []report.Param) {
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, param := range params {
		if param.Placeholder == "" {
			flags.Bool(param.Name, false, param.Help)
			continue
		}
		flags.Var(&paramFlag{param: param}, param.Name, param.Help)
		complete(cmd, param.Name, param.Choices...)
	}
	if flags.Lookup("tz") != nil {
		bindEnvironment(flags, "tz")
	}
}

// paramValues returns exactly the parameters that were given, empty ones too.
func paramValues(flags *pflag.FlagSet, params []report.Param) report.Args {
	args := report.Args{}
	for _, param := range params {
		flag := flags.Lookup(param.Name)
		if value, ok := flag.Value.(*paramFlag); ok && flag.Changed {
			args[param.Name] = value.values
		} else if flag.Changed {
			args[param.Name] = []string{flag.Value.String()}
		}
	}
	return args
}

// paramFlag refuses a second value unless the parameter takes several: dropping one would give a wrong total.
type paramFlag struct {
	param  report.Param
	values []string
}

func (p *paramFlag) Set(value string) error {
	if len(p.values) > 0 && !p.param.Repeats {
		return errors.New("it can be given only once")
	}
	p.values = append(p.values, value)
	return nil
}

func (p *paramFlag) String() string { return strings.Join(p.values, ",") }

func (p *paramFlag) Type() string { return p.param.Placeholder }
