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
	// Held may be nil. With it a dump also ends and resizes what an earlier import began.
	Held sources.Held
}

// dump is what a first reading of a file shows.
type dump struct {
	sources.File
	taken      time.Time // the latest time in it, as a dump has none of its own
	hasNodes   bool
	namespaces map[string]bool
}

type reading struct {
	Conversion
	options  sources.Options
	sink     sources.Sink
	known    known
	replicas dumpedReplicas
}

// Read reads files as one set. It reads each file twice, for ends and then for starts, so that it need not keep the pods.
func (d Dumps) Read(ctx context.Context, files []sources.File, options sources.Options, sink sources.Sink) error {
	options.Cluster, options.Source = cmp.Or(options.Cluster, sources.DefaultCluster), cmp.Or(options.Source, Source)
	r := &reading{Conversion: d.Conversion, options: options, sink: sink, known: knownFrom(&sources.Snapshot{}), replicas: dumpedReplicas{}}
	if d.Held != nil {
		held, err := d.Held(ctx, options.Cluster, options.Source)
		if err != nil {
			return err
		}
		r.known = knownFrom(held)
	}
	dumps := make([]dump, len(files))
	for i, file := range files {
		dumps[i] = dump{File: file, namespaces: map[string]bool{}}
		if err := r.readEnds(ctx, &dumps[i]); err != nil {
			return err
		}
	}
	slices.SortStableFunc(dumps, func(a, b dump) int { return a.taken.Compare(b.taken) })
	running := 0
	for i := range dumps {
		var err error
		if running, err = r.readStarts(ctx, &dumps[i], i < len(dumps)-1); err != nil {
			return err
		}
	}
	if running > 0 {
		sink.Note(fmt.Sprintf("pods that had not ended: %d; they count until a later dump or `allocledger collect kubernetes` ends them", running))
	}
	return nil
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

// check finds an invalid event before any of the object's events is sent, so that no pod begins without its end.
func (o object) check() error {
	var all []*events.Event
	if o.node != nil {
		all = append(all, o.node.Joining(o.node.Added))
	}
	if o.pod != nil {
		all = o.pod.Life(o.lastSeen)
	}
	for _, event := range all {
		if err := sources.Identify(event); err != nil {
			return err
		}
	}
	// The latest time also dates whatever the dump shows to have changed or gone.
	return (&events.Event{Time: o.lastSeen}).CheckRecordedAt(time.Now())
}

func (r *reading) readEnds(ctx context.Context, d *dump) error {
	others := map[string]bool{}
	whole := true
	err := r.each(ctx, d.File, func(at sources.Position, o object, fault error) error {
		if fault != nil {
			whole = false
			return r.sink.Invalid(at, fault)
		}
		d.taken = later(d.taken, o.lastSeen)
		switch {
		case o.node != nil:
			d.hasNodes = true
		case o.pod == nil:
			others[o.kind] = true
		default:
			d.namespaces[o.pod.Queue] = true
			whole = whole && !o.bare // kubectl cluster-info dump has all the nodes, but only some namespaces.
			if o.pod.Ended.Time.After(o.pod.Started.Time) {
				return r.emit(at, o.pod.Release(r.known.end(o.pod)))
			}
		}
		return nil
	})
	if len(others) > 0 {
		r.sink.Note(fmt.Sprintf("%s: only nodes and pods are read, not %v", d.Name, slices.Sorted(maps.Keys(others))))
	}
	// What could not be read is not thereby absent.
	d.hasNodes = d.hasNodes && whole
	return err
}

func (r *reading) readStarts(ctx context.Context, d *dump, remember bool) (running int, err error) {
	before := r.known.begin(remember)
	err = r.each(ctx, d.File, func(at sources.Position, o object, fault error) error {
		switch {
		case fault != nil:
			return nil //nolint:nilerr // The first reading reported it.
		case o.node != nil:
			return r.emit(at, before.node(o.node, d.taken)...)
		case o.pod != nil:
			if !o.pod.Ended.Known() {
				running++
			}
			return r.emit(at, before.pod(o.pod, d.taken)...)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return running, r.emit(sources.Position{File: d.Name, Line: 1}, before.absent(d)...)
}

func (r *reading) emit(at sources.Position, all ...*events.Event) error {
	for _, event := range all {
		event.Cluster, event.Source = r.options.Cluster, r.options.Source
		if err := sources.Identify(event); err != nil {
			return r.sink.Invalid(at, err)
		}
		if err := r.sink.Event(at, event); err != nil {
			return err
		}
	}
	return nil
}
