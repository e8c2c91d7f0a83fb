package importer

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/eventsfile"
	"github.com/allocledger/allocledger/internal/sources/yarnlog"
)

type format struct {
	name   string
	detect func(head []byte, options *Options) bool
	read   func(ctx context.Context, files []sources.File, options *Options, sink *collector) error
	// noisy formats hold stray bytes in lines that are not read.
	noisy bool
}

// formats is in the order of detection, the most distinctive first.
var formats = []*format{
	{name: "events", detect: byContent(eventsfile.Detect), read: readEvents},
	{name: "yarn-log", detect: byContent(yarnlog.Detect), read: readWith(yarnlog.Read), noisy: true},
}

// Formats returns the values of Options.Format.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

func byContent(detect func([]byte) bool) func([]byte, *Options) bool {
	return func(head []byte, _ *Options) bool { return detect(head) }
}

// recognise returns nil for an empty file.
func recognise(in *input, options *Options) (*format, error) {
	head, err := in.head()
	if err != nil || (len(bytes.TrimSpace(head)) == 0 && len(head) < headBytes) {
		return nil, err
	}
	for _, f := range formats {
		if f.name == options.Format || (options.Format == "" && f.detect(head, options)) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("%s: the format is not recognised; if it is one of %s, name it with --format",
		in.name, strings.Join(Formats(), ", "))
}

func readEvents(_ context.Context, files []sources.File, options *Options, sink *collector) error {
	changes := eventsfile.Options{Cluster: options.Cluster, Source: options.Source, Import: sink.importID, Dates: options.Dates}
	for _, file := range files {
		if err := eventsfile.Read(file, changes, sink); err != nil {
			return err
		}
	}
	return nil
}

func readWith(read sources.Reader) func(context.Context, []sources.File, *Options, *collector) error {
	return func(ctx context.Context, files []sources.File, options *Options, sink *collector) error {
		return read(ctx, files, sources.Options{Cluster: options.Cluster, Source: options.Source, Zone: options.Dates.Zone}, sink)
	}
}
