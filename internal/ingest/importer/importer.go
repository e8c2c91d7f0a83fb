// Package importer loads files into the ledger. It reads and validates all of them before it sends anything.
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

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/kubernetes"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/sacct"
	"github.com/allocledger/allocledger/internal/sources/table"
)

// Options holds the flags of import, and where it reads and writes.
type Options struct {
	rows.Options
	Table      table.Options
	Kubernetes kubernetes.Conversion

	Format      string            // one of Formats, or "" to recognise each file's
	Encoding    encoding.Encoding // nil for UTF-8
	SkipInvalid bool
	DryRun      bool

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

	slurmJobs sacct.Sample
}

func newJob(importID string, options Options) *job {
	j := &job{Options: options, progress: progress{terminal: options.Terminal}}
	j.Import = importID
	j.Options.Note = func(message string) {
		j.progress.clear()
		options.Note(message)
	}
	j.intake = newIntake(importID, &j.Options)
	j.summary = Summary{DryRun: options.DryRun, Files: []File{}, Rows: []report.Import{}}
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
	if err := j.read(ctx, paths); err != nil || j.ledger == nil {
		return &j.summary, err
	}
	// What an interrupted import sent must be in the reports to count as known.
	j.progress.await("waiting for the reports")
	status, err := ledger.Status(ctx, true)
	if err != nil {
		return nil, err
	}
	overlaps := mayBeKnown(status, j.intake)
	if overlaps {
		if err := j.checkZone(ctx); err != nil {
			return nil, err
		}
	}
	if j.DryRun {
		return &j.summary, j.rehearse(ctx, status.Sequence)
	}
	return &j.summary, j.record(ctx, overlaps)
}

func (j *job) rehearse(ctx context.Context, sequence int64) error {
	_, unknown, err := findKnown(ctx, j.ledger, j.intake, &j.progress)
	j.summary.Sequence = sequence
	j.summary.setNew(unknown)
	return err
}

func (j *job) record(ctx context.Context, skipKnown bool) error {
	j.summary.Import = j.importID
	accepted, err := send(ctx, j.ledger, j.intake, skipKnown, &j.progress)
	if err != nil {
		j.note(fmt.Sprintf("import %s stopped after %d new events were acknowledged; run it again to send the rest", j.importID, accepted))
		return err
	}
	j.summary.setNew(accepted)
	j.progress.await("waiting for the reports")
	if err := j.summary.fetch(ctx, j.ledger); err != nil {
		j.note(fmt.Sprintf("import %s is recorded in full, but may not be in the reports yet", j.importID))
		return err
	}
	return nil
}

// Print writes the events that Run would send as JSON Lines, under no import. It needs no ledger.
func Print(ctx context.Context, w io.Writer, paths []string, options Options) error {
	j := newJob("", options)
	defer j.close()
	if err := j.read(ctx, paths); err != nil {
		return err
	}
	j.progress.end()
	buffered := bufio.NewWriter(w)
	err := j.each(func(record []byte) error {
		_, _ = buffered.Write(record) // WriteByte returns the first error.
		return cmp.Or(buffered.WriteByte('\n'), ctx.Err())
	})
	return cmp.Or(err, buffered.Flush())
}

// read validates and spools all the files.
func (j *job) read(ctx context.Context, paths []string) error {
	var inputs []*input
	var size int64
	for _, path := range paths {
		in, err := openInput(ctx, path, j.Stdin)
		if err != nil {
			return err
		}
		defer in.close() //nolint:errcheck // It was only read.
		in.encoding, in.advance = j.Encoding, j.progress.add
		if in.format, err = recognise(in, &j.Options); err != nil {
			return err
		}
		if in.format == nil {
			j.note(in.name + " is empty")
			continue
		}
		inputs, size = append(inputs, in), size+in.size
		j.summary.Files = append(j.summary.Files, File{in.name, in.format.name})
	}
	if inputs == nil {
		return errors.New("the input is empty")
	}
	j.progress.begin("reading", size, true)
	for _, f := range formats {
		if err := j.readFormat(ctx, f, inputs); err != nil {
			return err
		}
	}
	if j.count() == 0 {
		j.note("no events were found")
	}
	j.summary.Events, j.summary.Invalid, j.summary.From, j.summary.To = j.count(), j.invalid, j.first, j.last
	return j.checkClaims()
}

func (j *job) readFormat(ctx context.Context, f *format, inputs []*input) error {
	var files []sources.File
	for _, in := range inputs {
		if in.format == f {
			files = append(files, in.file(ctx))
		}
	}
	if len(files) == 0 {
		return nil
	}
	err := f.read(ctx, files, j)
	if line, ok := errors.AsType[*lineError](err); ok {
		return line
	}
	return err
}
