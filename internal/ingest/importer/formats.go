package importer

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/ingest/collect"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/eventsfile"
	"github.com/allocledger/allocledger/internal/sources/foreign"
	"github.com/allocledger/allocledger/internal/sources/kubernetes"
	"github.com/allocledger/allocledger/internal/sources/sacct"
	"github.com/allocledger/allocledger/internal/sources/swf"
	"github.com/allocledger/allocledger/internal/sources/table"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
)

type format struct {
	name, source string
	manner       events.ImportManner
	asSet        bool // read takes all its files at once, and not one
	read         func(ctx context.Context, files []sources.File, j *job) error
	// noisy formats hold stray bytes in lines that are not read.
	noisy bool
}

var (
	eventsFormat = &format{name: "events", read: oneFile(func(file sources.File, j *job) error {
		return eventsfile.Read(file, eventsfile.Options{Cluster: j.Cluster, Source: j.Source, Import: j.importID, Dates: j.Dates}, j.intake)
	})}
	yarnFormat  = &format{name: "yarn-log", source: yarnlog.Source, manner: events.LogLines, noisy: true, asSet: true, read: readYARN}
	sacctFormat = &format{name: "sacct", source: sacct.Source, manner: events.WholeLives, read: oneFile(func(file sources.File, j *job) error {
		return sacct.Read(file, j.Options.Options, j.intake)
	})}
	swfFormat = &format{name: "swf", source: swf.Source, manner: events.WholeLives, read: oneFile(func(file sources.File, j *job) error {
		return swf.Read(file, j.Options.Options, j.intake)
	})}
	kubernetesFormat = &format{name: "kubernetes", source: kubernetes.Source, manner: events.Snapshots, asSet: true, read: readKubernetes}
	tableFormat      = &format{name: "table", source: table.Source, manner: events.WholeLives, read: oneFile(func(file sources.File, j *job) error {
		return table.Read(file, j.Options.Options, j.Table, j.intake)
	})}

	formats = []*format{eventsFormat, yarnFormat, sacctFormat, swfFormat, kubernetesFormat, tableFormat}
)

// Formats returns the values of Options.Format.
func Formats() []string { return report.Map(formats, func(f *format) string { return f.name }) }

// recognise returns nil for an empty file.
func recognise(in *input, options *Options) (*format, error) {
	head, err := in.head(true)
	if err != nil || (len(bytes.TrimSpace(head)) == 0 && len(head) < headBytes) {
		return nil, err
	}
	if named := slices.Index(Formats(), options.Format); named >= 0 {
		return formats[named], nil
	}
	if err := foreign.Refusal(head); err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if found := detect(head, options); found != nil {
		return found, nil
	}
	if _, err := in.head(false); err != nil {
		return nil, err // A wrong encoding is the likelier cause.
	}
	return nil, fmt.Errorf("%s: the format is not recognised; if it is one of %s, name it with --format",
		in.name, strings.Join(Formats(), ", "))
}

// detect tries the surest signs first. The last two only choose the reader that can best say what is missing.
func detect(head []byte, options *Options) *format {
	described := options.Table.Kind != "" || options.Table.Map != nil
	switch {
	case kubernetes.Detect(head):
		return kubernetesFormat
	case eventsfile.Detect(head):
		return eventsFormat
	case described && table.Fits(head, options.Table):
		return tableFormat
	case yarnlog.Detect(head):
		return yarnFormat
	case sacct.Detect(head, options.Columns):
		return sacctFormat
	case swf.Detect(head):
		return swfFormat
	case table.Fits(head, options.Table), described:
		return tableFormat
	case sacct.DetectBare(head):
		return sacctFormat
	case table.Resembles(head), options.Columns != nil:
		return tableFormat
	}
	return nil
}

func oneFile(read func(sources.File, *job) error) func(context.Context, []sources.File, *job) error {
	return func(_ context.Context, files []sources.File, j *job) error { return read(files[0], j) }
}

func (j *job) sourceOptions() sources.Options {
	return sources.Options{Cluster: j.Cluster, Source: j.Source, Zone: j.Dates.Zone, Origin: j.Origin}
}

func readYARN(ctx context.Context, files []sources.File, j *job) error {
	return yarnlog.Logs{Held: j.held(), Saw: func(watch yarnlog.Watch) {
		j.Seen(watch.Until)
		j.part().WatchedFrom, j.part().Stops, j.part().logged = watch.From, watch.Stops, watch.Covered
	}}.Read(ctx, files, j.sourceOptions(), j.intake)
}

// readKubernetes reads the files as a set, since pods are sized by their nodes, but each was taken at a time of its own.
func readKubernetes(ctx context.Context, files []sources.File, j *job) error {
	reading := j.part().ImportReading
	return kubernetes.Dumps{Conversion: j.Kubernetes, Begin: func(dump kubernetes.Dump) {
		j.beginPart(dump.Name, reading)
		if j.Seen(dump.Taken); dump.ListsNodes {
			j.part().ListedAt, j.part().ListsAll = j.part().TakenAt, true
		}
	}}.Read(ctx, files, j.sourceOptions(), j.intake)
}

// held returns nil if there is no ledger to ask.
func (j *job) held() sources.Held {
	if j.ledger == nil {
		return nil
	}
	return func(ctx context.Context, cluster, source string) (*sources.Snapshot, error) {
		return collect.Held(ctx, j.ledger, cluster, source)
	}
}
