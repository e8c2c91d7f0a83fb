// Package importer loads files into the ledger. It reads and validates all of them, and sets them against what the
// ledger has, before it sends anything.
package importer

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/kubernetes"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/table"
)

// Options holds the flags of import, and where it reads and writes.
type Options struct {
	rows.Options
	Table      table.Options
	Kubernetes kubernetes.Conversion

	Format      string            // one of Formats, or "" to recognise each file's
	Encoding    encoding.Encoding // nil to recognise it
	SkipInvalid bool
	DryRun      bool
	Covers      *events.Coverage // the stretch of which the files tell all, if the user said
	Replace     []string         // the imports whose place it takes
	ReportZone  *time.Location   // of the months in the summary; nil for UTC

	Stdin    io.Reader
	Note     func(message string) // takes what the user should know, and each line that is left out
	Terminal io.Writer            // for the progress bar; nil for none
}

// job is one run.
type job struct {
	Options
	*intake
	ledger   *client.Client // nil if there is none to ask
	progress progress
	summary  Summary

	inputs            []*input
	targets           []*target // by cluster
	replacedElsewhere map[string][]string
	slurmJobs         jobSample

	usage, corrections *imports.Usage
	touch              imports.Touch
}

func newJob(importID string, options Options) *job {
	j := &job{Options: options, progress: progress{terminal: options.Terminal}, touch: imports.Touch{}}
	j.Import, j.ReportZone = importID, cmp.Or(options.ReportZone, time.UTC)
	j.Options.Note = func(message string) {
		j.progress.clear()
		options.Note(message)
	}
	j.intake = newIntake(importID, &j.Options)
	j.summary = Summary{DryRun: options.DryRun, Files: []File{}, Rows: []report.Import{}}
	j.usage, j.corrections = imports.NewUsage(j.ReportZone, j.now), imports.NewUsage(j.ReportZone, j.now)
	return j
}

func (j *job) close() {
	j.progress.end()
	j.intake.close()
}

// Run imports the files, where "-" is standard input, and returns once their events are in the reports.
func Run(ctx context.Context, ledger *client.Client, paths []string, options Options) (*Summary, error) {
	j := newJob(time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]), options)
	defer j.close()
	_, err := ledger.Status(ctx, false)
	switch _, answered := errors.AsType[*report.Problem](err); {
	case err == nil:
		j.ledger = ledger
	case j.DryRun && !answered && ctx.Err() == nil:
		j.note("which events are new is not checked, since " + err.Error())
	default:
		return nil, err
	}
	defer j.closeInputs()
	if err := j.read(ctx, paths); err != nil {
		return nil, err
	}
	if j.ledger == nil {
		j.summary.Events = j.verbatim.count
		return &j.summary, j.eachSubject(func(s *subject) error {
			j.summary.Events += int64(len(s.told))
			return ctx.Err()
		})
	}
	if !j.DryRun {
		var release func()
		if ctx, release, err = j.ledger.LockImports(ctx, j.clusters(), func() { j.note("waiting for another import or void in the same cluster") }); err != nil {
			return nil, err
		}
		defer release()
	}
	if err := j.carryOut(ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &j.summary, nil
}

// Print writes the events that Run would send to an empty ledger as JSON Lines, under no import. It needs no ledger.
func Print(ctx context.Context, w io.Writer, paths []string, options Options) error {
	j := newJob("", options)
	defer j.close()
	defer j.closeInputs()
	if err := j.read(ctx, paths); err != nil {
		return err
	}
	j.progress.end()
	inOrder := newOutbox()
	defer inOrder.close()
	err := j.eachSubject(func(s *subject) error {
		for _, told := range s.told {
			if err := inOrder.addItem(told); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	write := func(e entry) error {
		_, _ = buffered.Write(e.payload) // WriteByte returns the first error.
		return cmp.Or(buffered.WriteByte('\n'), ctx.Err())
	}
	return cmp.Or(inOrder.each(write), j.verbatim.each(write), buffered.Flush())
}

func (j *job) closeInputs() {
	for _, in := range j.inputs {
		_ = in.close() // It was only read.
	}
}

// read validates and spools all the files.
func (j *job) read(ctx context.Context, paths []string) error {
	for _, path := range paths {
		in, err := openInput(ctx, path, j.Stdin)
		if err != nil {
			return err
		}
		j.inputs, in.encoding = append(j.inputs, in), j.Encoding
		if in.format, err = recognise(in, &j.Options); err != nil {
			return err
		}
		if in.format == nil {
			j.note(in.name + " is empty")
			j.inputs = j.inputs[:len(j.inputs)-1]
			_ = in.close()
			continue
		}
		digest, err := in.sha256()
		if err != nil {
			return err
		}
		j.summary.Files = append(j.summary.Files, File{in.name, in.format.name, digest})
	}
	if len(j.inputs) == 0 {
		return errors.New("the input is empty")
	}
	if err := j.readInputs(ctx); err != nil {
		return err
	}
	if j.bySubject.count+j.verbatim.count == 0 {
		j.note("no events were found")
	}
	if err := cmp.Or(j.checkClaims(), j.settleParts(j.TakenAt, cmp.Or(j.Cluster, sources.DefaultCluster))); err != nil {
		return err
	}
	j.summary.Invalid, j.summary.From, j.summary.To = j.invalid, j.first, j.last
	for _, p := range j.parts {
		if p.file != nil && p.TakenAt.After(j.summary.TakenAt) {
			j.summary.TakenAt = p.TakenAt
		}
	}
	return nil
}

func (j *job) readInputs(ctx context.Context) error {
	var size int64
	for _, in := range j.inputs {
		size, in.position, in.advance = size+in.size, 0, j.progress.add
	}
	j.progress.begin("reading", size, true)
	for _, f := range formats {
		var sets [][]sources.File
		for _, in := range j.inputs {
			if in.format == f && f.asSet && len(sets) > 0 {
				sets[0] = append(sets[0], in.file(ctx))
			} else if in.format == f {
				sets = append(sets, []sources.File{in.file(ctx)})
			}
		}
		for _, files := range sets {
			j.beginPart(files[0].Name, events.ImportReading{Source: cmp.Or(j.Source, f.source), Format: f.name, Manner: f.manner})
			if err := f.read(ctx, files, j); err != nil {
				if line, ok := errors.AsType[*lineError](err); ok {
					return line
				}
				return err
			}
		}
	}
	return nil
}

func (j *job) stopped(err error) error {
	j.note(fmt.Sprintf("import %s stopped before it was recorded in full; run it again, or the next import or void in its cluster takes it out", j.importID))
	return err
}
