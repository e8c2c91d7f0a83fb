package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources"
)

// Dumps reads the output of kubectl get nodes,pods -A.
type Dumps struct {
	Conversion
	// Begin is called before the events of each file.
	Begin func(Dump)
}

// Dump is what a first reading of a file shows.
type Dump struct {
	Name  string
	Taken time.Time // the latest time in it, as a dump has none of its own
	// ListsNodes says that it has every node. Only a dump with nodes, and pods of several namespaces, is taken to be unfiltered.
	ListsNodes bool
}

type reading struct {
	Conversion
	options  sources.Options
	sink     sources.Sink
	replicas dumpedReplicas
}

// Read reads files as one set, and each twice, since a pod's size may depend on a node that comes later.
func (d Dumps) Read(ctx context.Context, files []sources.File, options sources.Options, sink sources.Sink) (err error) {
	options.Cluster, options.Source = cmp.Or(options.Cluster, sources.DefaultCluster), cmp.Or(options.Source, Source)
	r := &reading{Conversion: d.Conversion, options: options, sink: sink, replicas: dumpedReplicas{}}
	dumps := make([]Dump, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		dumps[i], err = r.survey(ctx, files[i])
	}
	for i := 0; i < len(files) && err == nil; i++ {
		d.Begin(dumps[i])
		err = r.readEvents(ctx, files[i])
	}
	return err
}

func (r *reading) each(ctx context.Context, file sources.File, visit func(sources.Position, object, error) error) error {
	text, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	return eachObject(file.Name, text, func(line int, encoded []byte, fault error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		var decoded object
		if fault == nil {
			decoded, fault = r.decode(encoded, r.options.Origin)
		}
		if fault == nil {
			r.replicas.apply(file.Name, decoded)
			fault = decoded.check()
		}
		return visit(sources.Position{File: file.Name, Line: line}, decoded, fault)
	})
}

// life returns what the object has been through.
func (o object) life() []*events.Event {
	switch {
	case o.node != nil:
		return []*events.Event{o.node.Joining(o.node.Added)}
	case o.pod != nil:
		return o.pod.Life(o.lastSeen)
	}
	return nil
}

// check finds an invalid event before any of the object's events is sent, so that no pod begins without its end.
func (o object) check() error {
	for _, event := range o.life() {
		if err := sources.Identify(event); err != nil {
			return err
		}
	}
	// The latest time also dates whatever the dump shows to have changed or gone.
	return (&events.Event{Time: o.lastSeen}).CheckRecordedAt(time.Now())
}

func (r *reading) survey(ctx context.Context, file sources.File) (Dump, error) {
	d, namespaces, others := Dump{Name: file.Name}, map[string]bool{}, map[string]bool{}
	whole, hasNodes := true, false
	err := r.each(ctx, file, func(at sources.Position, o object, fault error) error {
		if fault != nil {
			whole = false // What could not be read is not thereby absent.
			return r.sink.Invalid(at, fault)
		}
		d.Taken = sources.Latest(d.Taken, o.lastSeen)
		switch {
		case o.node != nil:
			hasNodes = true
		case o.pod == nil:
			others[o.kind] = true
		default:
			namespaces[o.pod.Queue] = true
		}
		return nil
	})
	if len(others) > 0 {
		r.sink.Note(fmt.Sprintf("%s: only nodes and pods are read, not %v", d.Name, slices.Sorted(maps.Keys(others))))
	}
	d.ListsNodes = whole && hasNodes && len(namespaces) > 1
	return d, err
}

func (r *reading) readEvents(ctx context.Context, file sources.File) error {
	return r.each(ctx, file, func(at sources.Position, o object, fault error) error {
		if fault != nil {
			return nil //nolint:nilerr // The first reading reported it.
		}
		for _, event := range o.life() {
			event.Cluster, event.Source = r.options.Cluster, r.options.Source
			if err := sources.Identify(event); err != nil {
				return r.sink.Invalid(at, err)
			}
			if err := r.sink.Event(at, event); err != nil {
				return err
			}
		}
		return nil
	})
}
