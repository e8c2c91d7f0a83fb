package importer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/books/imports"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// mostRereadings bounds the work for a cluster whose every import has settings of its own. The latest are tried.
const mostRereadings = 8

// checkSettings refuses an input that the ledger has as it was read with other settings: it would count twice.
func (j *job) checkSettings(ctx context.Context) error {
	var tried []string
	formats := report.Map(j.inputs, func(in *input) string { return in.format.name })
	for _, t := range j.targets {
		for _, earlier := range slices.Backward(t.earlier) {
			if err := j.checkNaming(t, earlier); err != nil {
				return err
			}
			other, differences, err := j.asEarlier(earlier.Settings, earlier.formatsAmong(formats))
			how := strings.Join(differences, ", and ")
			if err != nil || how == "" || slices.Contains(tried, how) || len(tried) == mostRereadings {
				continue
			}
			tried = append(tried, how)
			if holders, err := j.holdersIfReadWith(ctx, other); err != nil {
				return err
			} else if len(holders) > 0 {
				return fmt.Errorf("import %s has the same work, read with %s, and it would count twice; "+
					"give the same flags, or --replace %s if those were wrong (nothing was imported)", strings.Join(holders, " and "), how, strings.Join(holders, ","))
			}
		}
	}
	return nil
}

// formatsAmong returns those of some formats that the import may have had.
func (e earlierImport) formatsAmong(formats []string) []string {
	return slices.DeleteFunc(slices.Clone(formats), func(format string) bool {
		return format != eventsFormat.name && !slices.ContainsFunc(e.Readings, func(r events.ImportReading) bool { return r.Format == format })
	})
}

func (j *job) checkNaming(t *target, earlier earlierImport) error {
	for _, own := range j.readings(t.cluster) {
		for _, r := range earlier.Readings {
			if r.Source == own.Source && r.Naming != "" && own.Naming != "" && r.Naming != own.Naming && own.From.Before(r.TakenAt) && r.From.Before(own.TakenAt) {
				return fmt.Errorf("import %s covers some of the same time and names its jobs after %s, where this has %s, so the tasks of arrays would count twice; "+
					"give the same columns, or --replace %[1]s (nothing was imported)", earlier.id, r.Naming, own.Naming)
			}
		}
	}
	return nil
}

// holdersIfReadWith returns the imports that have events which the input gives under other options, and not under its own.
func (j *job) holdersIfReadWith(ctx context.Context, options Options) (holders []string, err error) {
	options.Note, options.SkipInvalid, options.TakenAt = func(string) {}, true, j.TakenAt
	other := newJob(j.importID, options)
	defer other.close()
	other.inputs, other.ledger = j.inputs, j.ledger
	if other.readInputs(ctx) != nil {
		return nil, ctx.Err() // The input cannot have been read in that way.
	}
	both, only := spool{limit: runBytes}, spool{limit: runBytes / 4}
	defer both.close()
	defer only.close()
	add := func(payload bool) func([]byte) error {
		return func(record []byte) error {
			digest := sha256.Sum256(record)
			if !payload {
				record = nil
			}
			return both.add(digest[:16], record)
		}
	}
	var last []byte
	err = cmp.Or(j.eachRecord(add(false)), other.eachRecord(add(true)), both.each(func(e entry) error {
		if bytes.Equal(e.key, last) {
			return nil
		}
		if last = append(last[:0], e.key...); len(e.payload) == 0 {
			return nil
		}
		// Nodes that state no start begin at --origin, which is how a later list of them is dated.
		if event, _ := events.Decode(e.payload); event.Data.Container != "" || options.Origin.Equal(j.Origin) {
			return only.add([]byte(event.Cluster), e.payload)
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	err = inBatches(ctx, &only, new(imports.Bits), func(ctx context.Context, batch [][]byte) error {
		found, err := j.holdersOf(ctx, batch)
		holders = append(holders, slices.DeleteFunc(found, func(id string) bool { return id == "" })...)
		return err
	})
	slices.Sort(holders)
	return slices.Compact(holders), err
}

// holdersOf returns the standing imports that have any of some records, which are in order of cluster.
func (j *job) holdersOf(ctx context.Context, records [][]byte) (holders []string, err error) {
	for len(records) > 0 {
		request := imports.Request{Cluster: events.ClusterOf(records[0]), Without: j.Replace}
		for ; len(records) > 0 && events.ClusterOf(records[0]) == request.Cluster; records = records[1:] {
			request.Events = append(request.Events, json.RawMessage(records[0]))
		}
		plan, err := j.ledger.PlanImport(ctx, &request)
		if err != nil {
			return nil, err
		}
		holders = append(holders, plan.Holders...)
	}
	return holders, nil
}

// eachRecord visits what the readers gave, in no useful order.
func (c *intake) eachRecord(visit func(record []byte) error) error {
	return cmp.Or(c.verbatim.each(func(e entry) error { return visit(e.payload) }), c.bySubject.each(func(e entry) error {
		if e.payload[0] == placeMark {
			return nil
		}
		return visit(c.unpack(e.payload).record)
	}))
}
