package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/ingest/importer"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/table"
	"github.com/allocledger/allocledger/internal/sources/text"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Load logs, accounting dumps, tables or events from files",
		Long: `Load files into the ledger, and return once their events are in the reports.

Each file's format is recognised by its content. Files may be gzipped, and - is standard input.
Nothing is written unless all of the input is valid. The books are what importing each input once, oldest first, would give:
overlapping files count once, a newer one corrects an older one, and what a file leaves open ends when it was taken.`,
		Example: `  allocledger import resourcemanager.log* --cluster prod
  sacct -a -X -D -P --noconvert -S 2026-01-01 -o ALL | allocledger import - --tz Europe/Berlin
  allocledger import nodes.csv --cluster lab --map node=host,memory=ram:Gi --origin 2026-01-01`,
		Args: func(cmd *cobra.Command, files []string) error {
			return oneArg("a file, or - for standard input")(cmd, files[:min(len(files), 1)])
		},
	}
	flags := new(importFlags)
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.options.DryRun, "dry-run", false, "validate the files and show the change in usage, but write nothing")
	cmd.Flags().StringSliceVar(&flags.options.Replace, "replace", nil, "void the imports with these `IDS`, which allocledger imports lists, and load the files in their place")
	printing := cmd.Flags().Bool("print", false, "write the events to standard output as JSON Lines, and contact no ledger")
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *printing {
			return flags.print(cmd, paths)
		}
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		summary, err := flags.run(cmd, ledger, paths)
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			return render.WriteJSON(cmd.OutOrStdout(), summary)
		}
		return summary.WriteText(cmd.OutOrStdout(), flags.zone.location())
	}
	return cmd
}

// importFlags holds the flags that say how to read files. It adds --tz too, as zone.
type importFlags struct {
	options  importer.Options
	zone     *zoneFlag
	encoding string
	origin   string
	takenAt  string
	covers   string
	mappings []string
}

func (f *importFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	f.zone = addFileZoneFlag(cmd, "the IANA `ZONE` of times that state no offset")
	flags.StringVar(&o.Cluster, "cluster", "", "the cluster's `NAME` (default: the one that the file names, or \"default\")")
	flags.StringVar(&o.Source, "source", "", "the `NAME` of who reports (default: an event's own, or the scheduler's name)")
	flags.BoolVar(&o.SkipInvalid, "skip-invalid", false, "list the lines that cannot be read, and import the rest")
	flags.StringVar(&f.encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252, if it is not UTF-8 and has no byte-order mark")
	addChoiceFlag(cmd, &o.Format, "format", "the files' format, if it is not recognised", importer.Formats()...)
	addChoiceFlag(cmd, &o.Dates.Order, "date-order", "how to read 01/02/2026", dates.DayFirst, dates.MonthFirst)
	addChoiceFlag(cmd, &o.Dates.RepeatedHour, "repeated-hour", "which instant a time means when the clocks went back", dates.First, dates.Second)
	addChoiceFlag(cmd, &o.DecimalMark, "decimal-mark", "the decimal mark of a table's numbers", rows.Point, rows.Comma)
	addChoiceFlag(cmd, &o.Table.Kind, "kind", "what a table's rows are", table.Nodes, table.Containers)
	flags.StringSliceVar(&o.Columns, "columns", nil, "the `NAMES` of the columns of a file that has no header, such as JobID,User,Start")
	flags.StringSliceVar(&f.mappings, "map", nil, "a table's columns, as `FIELD=COLUMN[*COLUMN][:SUFFIX],...`; the fields are node, label, "+
		"container, name, app, user, queue, cluster, tag.NAME, requested, start, end, duration, and any other is a resource")
	flags.StringVar(&f.origin, "origin", "", "the `TIME` that numeric times count seconds from, and at which nodes with no start begin")
	flags.StringVar(&f.takenAt, "taken-at", "", "the `TIME` at which the files were taken, and until which what they leave open counts (default: the latest time in them)")
	flags.StringVar(&f.covers, "covers", "", "the window `FROM..TO` of which the files tell all, such as sacct's -S and -E (default: what their times prove)")
	addLabelKeyFlags(cmd, &o.Kubernetes)
}

// run imports the files and returns once they are in the reports. Notes and progress go to standard error.
func (f *importFlags) run(cmd *cobra.Command, ledger *client.Client, paths []string) (*importer.Summary, error) {
	options, err := f.resolve(cmd, paths)
	if err != nil {
		return nil, err
	}
	return importer.Run(cmd.Context(), ledger, paths, options)
}

func (f *importFlags) print(cmd *cobra.Command, paths []string) error {
	options, err := f.resolve(cmd, paths)
	if err != nil {
		return err
	}
	return importer.Print(cmd.Context(), cmd.OutOrStdout(), paths, options)
}

func (f *importFlags) resolve(cmd *cobra.Command, paths []string) (options importer.Options, err error) {
	options = f.options
	options.Dates.Zone, options.ReportZone, options.Stdin = f.zone.given, f.zone.location(), cmd.InOrStdin()
	options.Note = func(message string) { cmd.PrintErrln("note:", render.Escape(message)) }
	if isTerminal(cmd.ErrOrStderr()) {
		options.Terminal = cmd.ErrOrStderr()
	}
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return options, usagef("standard input can be named only once")
	}
	for _, name := range []string{"cluster", "source"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && (flag.Value.String() == "" || len(flag.Value.String()) > events.MaxNameBytes) {
			return options, usagef("--%s: must have 1 to %d bytes", name, events.MaxNameBytes)
		}
	}
	if options.Table.Map, err = table.ParseMap(f.mappings); err != nil {
		return options, usagef("--map: %w", err)
	}
	if options.Origin, err = f.zone.parseTime("origin", f.origin); err != nil {
		return options, err
	}
	if options.TakenAt, err = f.zone.parseTime("taken-at", f.takenAt); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("covers") {
		if options.Covers, err = importer.ParseCovers(f.covers, f.zone.location(), time.Now()); err != nil {
			return options, usagef("--covers: %w", err)
		}
	}
	if f.encoding != "" {
		if options.Encoding, err = text.Encoding(f.encoding); err != nil {
			return options, usagef("--encoding: %w", err)
		}
	}
	return options, checkLabelKeys(options.Kubernetes)
}
