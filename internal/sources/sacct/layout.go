package sacct

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// field is something that a column can hold.
type field int

const (
	jobID field = iota
	jobName
	cluster
	user
	account
	partition
	qos
	state
	submit
	start
	end
	elapsed
	suspended
	nodeList
	nodeCount
	allocTRES
	allocGRES
	reqTRES
	cpus
	reqCPUs
	reqMem
	fieldCount
)

// fieldColumns lists the columns that can give each field, the best first.
var fieldColumns = [fieldCount][]string{
	jobID: {"jobid", "jobidraw"}, jobName: {"jobname"}, cluster: {"cluster"}, user: {"user", "uid"}, account: {"account"},
	partition: {"partition"}, qos: {"qos"}, state: {"state"}, submit: {"submit", "eligible"}, start: {"start"}, end: {"end"},
	elapsed: {"elapsed", "elapsedraw"}, suspended: {"suspended"}, nodeList: {"nodelist"}, nodeCount: {"allocnodes", "nnodes"},
	allocTRES: {"alloctres"}, reqTRES: {"reqtres"}, cpus: {"ncpus", "alloccpus"}, reqCPUs: {"reqcpus"}, reqMem: {"reqmem"},
	allocGRES: {"allocgres"},
}

// freeText lists the columns that users fill. sacct does not escape the separators and line breaks in them.
var freeText = []string{
	"jobname", "comment", "admincomment", "systemcomment", "constraints", "submitline", "workdir", "extra", "licenses",
	"stdin", "stdout", "stderr", "container",
}

var (
	idShape    = regexp.MustCompile(`^\d+(_\d+|_\[[\d,:%.-]+\]?|\+\d+)?(\.[\w+-]+)?$`)
	timeShape  = regexp.MustCompile(`(?i)^(|unknown|none|.*\d\d.*)$`)
	countShape = regexp.MustCompile(`^([\d.]+[KMGTP]?)?$`)
	tresShape  = regexp.MustCompile(`^([^=]+=[^=]+)*$`)
	stateShape = regexp.MustCompile(`^([A-Z_]+( by \d+)?\+?)?$`)
	spanShape  = regexp.MustCompile(`^(?:(?:(?:([12]?\d{1,4})-)?(\d{1,5}):)?(\d\d?):)?(\d{1,9})(?:\.\d+)?$`)

	shapes = map[string]*regexp.Regexp{
		"jobid": idShape, "jobidraw": idShape, "submit": timeShape, "eligible": timeShape, "start": timeShape, "end": timeShape,
		"elapsed": spanShape, "elapsedraw": spanShape, "state": stateShape, "alloctres": tresShape, "reqtres": tresShape,
		"ncpus": countShape, "alloccpus": countShape, "reqcpus": countShape, "nnodes": countShape, "allocnodes": countShape,
		"uid": countShape, "gid": countShape, "priority": countShape, "exitcode": regexp.MustCompile(`^(\d+:\d+)?$`),
	}
)

// layout says where a file's fields are.
type layout struct {
	names  []string
	keys   []string
	column [fieldCount]int // -1 for none
	free   []int
	known  int
}

func newLayout(names []string) *layout {
	l := &layout{names: names, keys: make([]string, len(names))}
	for i, name := range names {
		name, _, _ = strings.Cut(name, "%") // sacct -o takes a width there.
		if l.keys[i] = text.Key(name); slices.Contains(freeText, l.keys[i]) {
			l.free = append(l.free, i)
		}
	}
	for f, candidates := range fieldColumns {
		l.column[f] = -1
		for _, key := range candidates {
			if l.column[f] = slices.Index(l.keys, key); l.column[f] >= 0 {
				l.known++
				break
			}
		}
	}
	return l
}

func (l *layout) has(f field) bool { return l.column[f] >= 0 }

func (l *layout) namesJobs() bool { return l.has(jobID) }

func (l *layout) cell(cells []string, f field) string {
	if !l.has(f) || l.column[f] >= len(cells) {
		return ""
	}
	return text.Clean(cells[l.column[f]])
}

func (l *layout) check() error {
	var lacks string
	switch {
	case !l.has(jobID):
		lacks = "JobID"
	case !l.has(start):
		lacks = "Start, so it does not say when the jobs ran"
	case !l.has(end) && !l.has(elapsed):
		lacks = "End, so it does not say how long the jobs ran"
	case !l.has(allocTRES) && !l.has(cpus):
		lacks = "AllocTRES, so it does not say what the jobs held"
	default:
		return nil
	}
	return fmt.Errorf("the output has no %s; run this instead, with your own dates:\n  %s", lacks, sacctCommand)
}

// maxAlignments bounds the search in a row with many stray separators and many columns that could hold them.
const maxAlignments = 20_000

// align gives a row's surplus cells back to the free text that they were split from.
func (l *layout) align(cells []string, separator string) ([]string, error) {
	if len(cells) == len(l.keys) {
		return cells, nil
	}
	a := alignment{layout: l, separator: separator}
	if len(cells) > len(l.keys) {
		a.try(make([]string, 0, len(l.keys)), cells)
	}
	switch {
	case a.found == nil:
		return nil, fmt.Errorf("the row has %d cells, but there are %d columns", len(cells), len(l.keys))
	case a.ambiguous || a.steps > maxAlignments:
		return nil, errors.New("the row has a " + separator + " in its free text, and could be split in several ways; " +
			"run sacct with JobName as its only such column")
	}
	return a.found, nil
}

type alignment struct {
	*layout
	separator string
	found     []string
	ambiguous bool
	steps     int
}

func (a *alignment) try(placed, rest []string) {
	if a.steps++; a.steps > maxAlignments {
		return
	}
	column := len(placed)
	if column == len(a.keys) {
		if len(rest) == 0 {
			a.keep(placed)
		}
		return
	}
	if !slices.Contains(a.free, column) {
		cell := text.Clean(rest[0])
		if shape := shapes[a.keys[column]]; (shape == nil || shape.MatchString(cell)) && (a.keys[column] != "" || cell == "") {
			a.try(append(placed, rest[0]), rest[1:])
		}
		return
	}
	for taken := len(rest) - (len(a.keys) - column - 1); taken >= 1 && a.steps <= maxAlignments; taken-- {
		a.try(append(placed, strings.Join(rest[:taken], a.separator)), rest[taken:])
	}
}

// keep takes the first way that fits. Others may differ from it in the job's name, which is not in the books.
func (a *alignment) keep(cells []string) {
	if a.found == nil {
		a.found = slices.Clone(cells)
	}
	for f := range fieldCount {
		a.ambiguous = a.ambiguous || (f != jobName && a.cell(cells, f) != a.cell(a.found, f))
	}
}
