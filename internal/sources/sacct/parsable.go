package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/dates"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// jobReader reads the text that sacct prints.
type jobReader struct {
	*layout
	writer    *rows.Writer
	separator string // "" for fixed widths
	dates     dates.Parser

	held     []string // a row that the next line may go on with
	heldLine int
	heldSize int

	lastJob     string // with a partition
	jobs, steps int
	resized     map[string]time.Time // when, by cluster and container
}

func readJobs(file sources.File, head []byte, header rows.Header, options rows.Options, w *rows.Writer) error {
	r := &jobReader{layout: newLayout(header.Names), writer: w, separator: string(rune(header.Separator)), resized: map[string]time.Time{}}
	if err := r.check(); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	w.NamedAfter(map[string]string{"jobid": "JobID", "jobidraw": "JobIDRaw"}[r.keys[r.column[jobID]]])
	switch {
	case header.Split != nil:
		_, r.separator, _ = delimitedHeader(head)
	case header.Separator == ' ' && isUnderlined(header, head):
		r.separator, header.Split = "", new(fixedWidths).split
	case header.Separator == ' ':
		return fmt.Errorf("%s: without -P, sacct's columns cannot be told apart unless the dashes below their names are there; "+
			"run this instead, with your own dates:\n  %s", file.Name, sacctCommand)
	}
	r.dates = dates.Parser{Options: options.Dates, Survey: func(see func(string)) error {
		l := newLayout(header.Names)
		survey := header
		if r.separator == "" {
			survey.Split = new(fixedWidths).split
		}
		return survey.Each(file, nil, func(_ int, cells []string) error {
			for _, f := range []field{submit, start, end} {
				see(l.cell(cells, f))
			}
			return nil
		})
	}}
	if err := header.Each(file, w, r.take); err != nil {
		return err
	}
	if err := r.flush(); err != nil {
		return err
	}
	if r.jobs == 0 && r.steps > 0 {
		return fmt.Errorf("%s: every JobID has a dot, so all the rows are steps and none is a job", file.Name)
	}
	return nil
}

// take holds each row back for a line, since free text may have line breaks in it.
func (r *jobReader) take(line int, cells []string) error {
	if r.continues(cells) {
		r.writer.Remark(line, "read as more of the free text in the row above")
		r.held[len(r.held)-1] += "\n" + cells[0]
		r.held, r.heldSize = append(r.held, cells[1:]...), r.heldSize+1
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	if slices.ContainsFunc(cells, isIDHeading) {
		// Dumps that were joined have a header each, and perhaps other columns.
		if next := newLayout(rows.Clean(slices.Clone(cells))); next.known > 2 {
			r.layout = next
			if err := r.check(); err != nil {
				return fmt.Errorf("%s: %w", r.writer.At(line), err)
			}
			return nil
		}
	}
	r.held, r.heldLine, r.heldSize = cells, line, 1
	return nil
}

func isIDHeading(cell string) bool {
	return len(cell) >= 5 && len(cell) < 16 && cell[len(cell)-1] > '9' && slices.Contains(fieldColumns[jobID], text.Key(cell))
}

// continues holds for a line that cannot be a row of its own, after one that ends in free text.
func (r *jobReader) continues(cells []string) bool {
	const maxLines = 1000
	if r.held == nil || r.separator == "" || len(cells) >= len(r.keys) || r.heldSize >= maxLines || idShape.MatchString(r.cell(cells, jobID)) && r.column[jobID] < len(r.held) {
		return false
	}
	if len(r.held) < len(r.keys) {
		return len(r.free) > 0 && r.free[0] < len(r.held)
	}
	last := r.keys[len(r.keys)-1]
	return r.column[jobID] == 0 && last != "jobname" && slices.Contains(freeText, last)
}

func (r *jobReader) flush() error {
	if r.held == nil {
		return nil
	}
	cells, err := r.whole(r.held)
	r.held = nil
	var j *job
	if err == nil {
		j, err = r.parse(cells, func(message string) { r.writer.Remark(r.heldLine, message) })
	}
	if err == nil && j != nil {
		err = r.checkResize(j)
	}
	switch {
	case err != nil:
		return r.writer.Invalid(r.writer.At(r.heldLine), err)
	case j == nil:
		r.steps++
		return nil
	}
	r.jobs++
	return j.write(r.writer, r.heldLine)
}

// checkResize refuses the record after a resize if nothing says when it began.
func (r *jobReader) checkResize(j *job) error {
	if !j.submit.IsZero() && !j.submitIsEligible {
		return nil
	}
	id := j.cluster + " " + containerID(j.id, j.start)
	if end, seen := r.resized[id]; seen && !end.Equal(j.end) {
		return text.Unsettled("the job was resized and kept its Start, so only Submit says from when this size counts; "+
			"run this instead, with your own dates:\n  %s", sacctCommand)
	}
	if j.state == "RESIZING" && j.end.After(j.start) {
		r.resized[id] = j.end
	}
	return nil
}

// whole returns a row with one whole value for each column.
func (r *jobReader) whole(cells []string) ([]string, error) {
	switch {
	case r.separator != "":
		return r.align(cells, r.separator)
	case len(cells) != len(r.keys):
		return nil, errors.New("the row does not line up with the dashes below the header")
	}
	if f, cut := r.mendCuts(cells); cut {
		return nil, r.blame(f, text.Unsettled("%q is cut short, as sacct does without -P; run this instead, with your own dates:\n  %s",
			r.cell(cells, f), sacctCommand))
	}
	return cells, nil
}

// parse returns nil for a step.
func (r *jobReader) parse(cells []string, remark func(string)) (*job, error) {
	cell := func(f field) string { return r.cell(cells, f) }
	id := cell(jobID)
	if !idShape.MatchString(id) {
		return nil, r.blame(jobID, fmt.Errorf("%.60q is not a job's id", id))
	}
	if array, _, isRest := strings.Cut(id, "_["); isRest {
		id = array + unstartedTasks
	}
	// A spreadsheet may turn step 12.0 into 12, or job 12 into 12.0. Only a job has a partition.
	placed := cell(partition) != ""
	if whole, cut := strings.CutSuffix(id, ".0"); cut && placed && whole != r.lastJob {
		id = whole
	}
	if strings.Contains(id, ".") || (id == r.lastJob && !placed) {
		return nil, nil
	}
	if placed {
		r.lastJob = id
	}
	j := &job{
		id: id, name: cell(jobName), cluster: cell(cluster), user: cell(user), account: cell(account),
		partition: cell(partition), qos: cell(qos), nodeList: cell(nodeList), reqMem: cell(reqMem), endIsUnlisted: cell(end) == "",
	}
	j.submitIsEligible = r.has(submit) && r.keys[r.column[submit]] == "eligible"
	j.state, _, _ = strings.Cut(strings.ToUpper(cell(state)), " ")
	if j.state != "" && !slices.Contains(endStates, j.state) && !slices.Contains(liveStates, j.state) {
		if !stateShape.MatchString(j.state) || strings.HasSuffix(j.state, "+") {
			return nil, r.blame(state, fmt.Errorf("%.60q is not a job's state", cell(state)))
		}
		remark("a job in a state that is not known is taken to run until its End")
	}
	j.nodeCount, _ = strconv.Atoi(cell(nodeCount)) // It only checks NodeList, and may be rounded to 1K.
	var sizeErr, requestErr error
	j.allocated, sizeErr = r.size(cells, allocTRES, cpus)
	j.requested, requestErr = r.size(cells, reqTRES, reqCPUs)
	switch {
	case cell(allocTRES) != "" || j.allocated.IsZero():
	case r.has(allocGRES):
		remark("with no AllocTRES a job's memory is not known")
	default:
		remark("with no AllocTRES only a job's cpus are known, not its memory or GPUs")
	}
	gresErr := r.blame(allocGRES, j.allocated.include(cell(allocGRES)))
	return j, cmp.Or(sizeErr, requestErr, gresErr, r.readTimes(cells, j))
}

func (r *jobReader) size(cells []string, tres, count field) (allotment, error) {
	from, list := tres, r.cell(cells, tres)
	if list == "" && r.cell(cells, count) != "" {
		from, list = count, "cpu="+r.cell(cells, count)
	}
	size, err := parseTRES(list)
	return size, r.blame(from, err)
}

func (r *jobReader) blame(f field, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.names[r.column[f]], err)
}

func (r *jobReader) readTimes(cells []string, j *job) (err error) {
	if j.elapsed, err = parseSpan(r.cell(cells, elapsed)); err != nil {
		return r.blame(elapsed, err)
	}
	if j.suspended, err = parseSpan(r.cell(cells, suspended)); err != nil {
		return r.blame(suspended, err)
	}
	j.spansAreRewritten = slices.ContainsFunc([]field{elapsed, suspended}, func(f field) bool {
		cell := r.cell(cells, f)
		return strings.Count(cell, ":") < 2 && spanShape.MatchString(cell) && r.keys[r.column[f]] != "elapsedraw"
	})
	readings := make([]dates.Reading, 3)
	for i, f := range []field{submit, start, end} {
		if readings[i], err = r.parseTime(r.cell(cells, f)); err != nil {
			return r.blame(f, err)
		}
	}
	if readings[1].Text != "" {
		j.zone = r.dates.Zone
	}
	times, err := r.dates.Settle(readings, func(times []time.Time) bool {
		return times[2].Sub(times[1]) == j.elapsed+max(j.suspended, 0)
	})
	if err == nil {
		j.submit, j.start, j.end = times[0], times[1], times[2]
	}
	return err
}

func (r *jobReader) parseTime(cell string) (dates.Reading, error) {
	if cell == "" || strings.EqualFold(cell, "Unknown") || strings.EqualFold(cell, "None") {
		return dates.Reading{}, nil
	}
	if len(cell) == 10 || len(cell) == 9 { // from SLURM_TIME_FORMAT=%s
		if seconds, err := strconv.ParseUint(cell, 10, 32); err == nil {
			return dates.Exactly(time.Unix(int64(seconds), 0)), nil
		}
	}
	return r.dates.Parse(cell)
}

// parseSpan reads [[DD-]HH:]MM:SS, or seconds.
func parseSpan(cell string) (time.Duration, error) {
	if cell == "" || cell == "INVALID" {
		return unknown, nil
	}
	parts := spanShape.FindStringSubmatch(cell)
	if parts == nil {
		return 0, fmt.Errorf("%.60q is not a length of time such as 1-02:03:04", cell)
	}
	var span time.Duration
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.Atoi(parts[i+1]) // A part that is left out is 0.
		span += time.Duration(count) * unit
	}
	return span, nil
}
