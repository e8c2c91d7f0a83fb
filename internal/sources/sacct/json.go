package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
	"github.com/allocledger/allocledger/internal/sources/text"
)

// noValue is Slurm's NO_VAL. The one number above it is its INFINITE.
const noValue = 0xfffffffe

// jsonJob is a job as sacct --json gives it, from Slurm 21.08 on.
type jsonJob struct {
	ID        number `json:"job_id"`
	Name      string `json:"name"`
	Cluster   string `json:"cluster"`
	User      string `json:"user"`
	Account   string `json:"account"`
	Partition string `json:"partition"`
	QOS       string `json:"qos"`
	Nodes     string `json:"nodes"`
	NodeCount number `json:"allocation_nodes"`
	Array     struct {
		JobID  number `json:"job_id"`
		TaskID number `json:"task_id"`
	} `json:"array"`
	Het struct {
		JobID  number `json:"job_id"`
		Offset number `json:"job_offset"`
	} `json:"het"`
	State struct {
		Current words `json:"current"`
	} `json:"state"`
	Time *struct {
		Submission number `json:"submission"`
		Eligible   number `json:"eligible"`
		Start      number `json:"start"`
		End        number `json:"end"`
		Elapsed    number `json:"elapsed"`
		Suspended  number `json:"suspended"`
	} `json:"time"`
	TRES struct {
		Allocated []jsonTRES `json:"allocated"`
		Requested []jsonTRES `json:"requested"`
	} `json:"tres"`
}

type jsonTRES struct {
	Type  string         `json:"type"`
	Name  string         `json:"name"`
	Count jsontext.Value `json:"count"`
}

// number is written plainly, as null, or as an object that says whether it is set.
type number struct {
	Set   bool
	Value int64
}

func (n *number) UnmarshalJSON(value []byte) (err error) {
	switch jsontext.Value(value).Kind() {
	case 'n':
	case '{':
		var object struct {
			Set    bool   `json:"set"`
			Number number `json:"number"`
		}
		err = json.Unmarshal(value, &object)
		n.Set, n.Value = object.Set && object.Number.Set, object.Number.Value
	default:
		if n.Value, err = strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(value), `"`), ".0"), 10, 64); err != nil {
			return fmt.Errorf("%.40s is not a whole number", value)
		}
		n.Set = true
	}
	switch {
	case n.Value < 0 || n.Value > noValue+1:
		return fmt.Errorf("%d is out of range", n.Value)
	case !n.Set || n.Value >= noValue:
		*n = number{}
	}
	return err
}

func (n number) instant() time.Time {
	if n.Value == 0 {
		return time.Time{}
	}
	return time.Unix(n.Value, 0)
}

func (n number) span() time.Duration {
	if !n.Set {
		return unknown
	}
	return time.Duration(n.Value) * time.Second
}

// words is a list of strings, or in older versions one string.
type words []string

func (w *words) UnmarshalJSON(value []byte) error {
	if jsontext.Value(value).Kind() != '"' {
		return json.Unmarshal(value, (*[]string)(w))
	}
	*w = make(words, 1)
	return json.Unmarshal(value, &(*w)[0])
}

// jsonMeta says what wrote a document. It may come before or after the jobs.
type jsonMeta struct {
	Plugin struct {
		Type string `json:"type"`
	} `json:"plugin"`
	Slurm struct {
		Release string `json:"release"`
	} `json:"Slurm"`
}

var startlessRelease = regexp.MustCompile(`^(21\.08\.|22\.05\.[0-7]\b)`)

// lacksStarts reports whether each job's time.start is really the time at which it became eligible.
func (m *jsonMeta) lacksStarts() bool {
	return startlessRelease.MatchString(m.Slurm.Release) || slices.Contains([]string{"openapi/dbv0.0.36", "openapi/dbv0.0.37"}, m.Plugin.Type)
}

// jsonDocument is what has been read of one document.
type jsonDocument struct {
	meta        jsonMeta
	runningLine int // of a job that has not ended, whose start cannot be worked out from its end
}

// readJSON reads one job at a time, from one document or from several that were joined.
func readJSON(file sources.File, w *rows.Writer) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	w.NamedAfter("JobID")
	decoder := text.NewJSON(content)
	var document jsonDocument
	sawJobs := false
	for {
		depth, kind := decoder.StackDepth(), decoder.PeekKind()
		var value jsontext.Value
		var member string
		if (depth == 2 && kind != ']') || (depth == 1 && kind == '{') {
			value, err = decoder.ReadValue()
			member, _, _ = strings.Cut(strings.TrimPrefix(string(decoder.StackPointer()), "/"), "/")
		} else if _, err = decoder.ReadToken(); kind == '[' {
			sawJobs = sawJobs || decoder.StackPointer() == "/jobs"
		}
		switch {
		case errors.Is(err, io.EOF) && !sawJobs:
			return fmt.Errorf("%s: the JSON has no list of \"jobs\", as sacct --json gives; for the nodes, run this instead:\n  %s", file.Name, sinfoCommand)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return decoder.Explain(file.Name, err)
		case depth == 0:
			document = jsonDocument{}
		case member == "meta":
			_ = json.Unmarshal(value, &document.meta) // One of another shape is not from the releases that matter.
		case member == "jobs" && depth == 2:
			err = document.writeJob(w, decoder.LineOf(value), value)
		case member == "errors" && depth == 2:
			err = w.Invalid(w.At(decoder.LineOf(value)), fmt.Errorf("sacct itself failed, so jobs may be missing: %.200s",
				strings.Join(strings.Fields(string(value)), " ")))
		}
		if err != nil {
			return err
		}
		if document.runningLine > 0 && document.meta.lacksStarts() {
			return fmt.Errorf("%s: from Slurm 21.08 to 22.05.7, --json does not say when a running job started; "+
				"run this instead, with your own dates:\n  %s", w.At(document.runningLine), sacctCommand)
		}
	}
}

func (d *jsonDocument) writeJob(w *rows.Writer, line int, value []byte) error {
	var record jsonJob
	err := text.Unmarshal("job", value, &record)
	var j *job
	if err == nil {
		j, err = record.job()
	}
	if err != nil {
		return w.Invalid(w.At(line), err)
	}
	switch mayBeEligible := record.Time.Eligible.Set && record.Time.Eligible == record.Time.Start && j.suspended != unknown; {
	case j.state == "PENDING" || strings.HasPrefix(j.nodeList, "None"):
	case j.end.IsZero():
		d.runningLine = cmp.Or(d.runningLine, line)
	case j.elapsed != unknown && (mayBeEligible || d.meta.lacksStarts()):
		j.start = j.end.Add(-j.elapsed - max(j.suspended, 0))
	}
	return j.write(w, line)
}

func (r *jsonJob) job() (*job, error) {
	if r.Time == nil || r.ID.Value == 0 {
		return nil, errors.New("the job has no job_id or no time; the output must be that of sacct --json, not of squeue or scontrol")
	}
	j := &job{
		id: r.displayID(), name: text.Clean(r.Name), cluster: text.Clean(r.Cluster), user: text.Clean(r.User),
		account: text.Clean(r.Account), partition: text.Clean(r.Partition), qos: text.Clean(r.QOS),
		nodeList: text.Clean(r.Nodes), nodeCount: int(r.NodeCount.Value),
		submit: r.Time.Submission.instant(), start: r.Time.Start.instant(), end: r.Time.End.instant(),
		elapsed: r.Time.Elapsed.span(), suspended: r.Time.Suspended.span(),
	}
	// Flags such as REQUEUED follow the base state, and are what sacct -P shows in its place.
	for _, word := range r.State.Current {
		if word = strings.ToUpper(text.Clean(word)); j.state == "" || (j.state != "PREEMPTED" && slices.Contains(endStates, word)) {
			j.state = word
		}
	}
	var sizeErr, requestErr error
	j.allocated, sizeErr = addUp(r.TRES.Allocated)
	j.requested, requestErr = addUp(r.TRES.Requested)
	return j, cmp.Or(sizeErr, requestErr)
}

// displayID returns the JobID that sacct -P shows.
func (r *jsonJob) displayID() string {
	switch {
	case r.Array.JobID.Value != 0 && r.Array.TaskID.Set:
		return fmt.Sprintf("%d_%d", r.Array.JobID.Value, r.Array.TaskID.Value)
	case r.Array.JobID.Value != 0:
		return fmt.Sprint(r.Array.JobID.Value, unstartedTasks)
	case r.Het.JobID.Value != 0:
		return fmt.Sprintf("%d+%d", r.Het.JobID.Value, r.Het.Offset.Value)
	}
	return strconv.FormatInt(r.ID.Value, 10)
}

func addUp(list []jsonTRES) (allotment, error) {
	var t tally
	for _, item := range list {
		name := strings.TrimSuffix(text.Clean(item.Type)+"/"+text.Clean(item.Name), "/")
		count := strings.TrimSuffix(strings.Trim(string(item.Count), `"`), ".0")
		if count == "null" || count == "-2" { // Both stand for NO_VAL64.
			continue
		}
		if err := t.add(name, count); err != nil {
			return allotment{}, fmt.Errorf("the job's tres: %w", err)
		}
	}
	return t.finish(), nil
}
