// Package sacct reads Slurm's accounting records from the output of sacct, and its capacity from that of sinfo.
package sacct

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/rows"
)

const (
	// Source is the default source of the events.
	Source = "slurm"

	separators = "|\t;, "

	sacctColumns = "JobID,Cluster,User,Account,Partition,QOS,State,Submit,Start,End,Elapsed,Suspended,NodeList,ReqTRES,AllocTRES,JobName"
	sacctCommand = "sacct -a -X -D -P --noconvert -S 2026-01-01 -E now -o " + sacctColumns
	sinfoCommand = `sinfo -N -a -o '%N|%P|%c|%m|%G'`
)

var (
	jsonStart = regexp.MustCompile(`^\s*\{`)
	jsonJobs  = regexp.MustCompile(`"jobs"\s*:\s*\[`)
	jsonSlurm = regexp.MustCompile(`(?i)slurm|"job_id"`)
	jsonNodes = regexp.MustCompile(`"sinfo"\s*:\s*\[|(?s)"nodes"\s*:\s*\[.*"real_memory"|"[Ss]lurm"\s*:\s*\{.*"nodes"\s*:\s*\[`)
	// A row with no header above it: bars, with a job's id between two of them and a time or state between others.
	bareID   = regexp.MustCompile(`(?m)(^|\|)\d+([_+]\d+)?(\.\w+)?\|`)
	bareCell = regexp.MustCompile(`(?m)(^|\|)(\d{4}-\d\d-\d\dT[\d:]{8}|COMPLETED|RUNNING|FAILED|cpu=\d+[^|]*)(\||$)`)
)

// Detect reports whether the start of a file looks like the output of sacct or sinfo. The columns are those
// that the user named, if any.
func Detect(head []byte, columns []string) bool {
	if jsonStart.Match(head) {
		return (jsonJobs.Match(head) && jsonSlurm.Match(head)) || jsonNodes.Match(head)
	}
	if columns != nil {
		return isSlurms(columns)
	}
	header, found := findHeader(head)
	return found && isSlurms(header.Names) && (hasTRES(header.Names) || stepsHaveJobs(head, header))
}

// DetectBare reports whether the start of a file looks like the output of sacct with no header.
func DetectBare(head []byte) bool {
	_, hasHeader := findHeader(head)
	return !hasHeader && bareID.Match(head) && bareCell.Match(head)
}

func findHeader(head []byte) (rows.Header, bool) {
	if header, _, found := delimitedHeader(head); found {
		return header, true
	}
	for _, header := range rows.Candidates(head, separators) {
		if header.Separator == ' ' && slices.ContainsFunc(header.Names, isSeparator) {
			continue
		}
		if l := newLayout(header.Names); (l.namesJobs() && l.known > 1) || isNodeHeader(header.Names) {
			return header, true
		}
	}
	return rows.Header{}, false
}

func isSeparator(word string) bool { return len(word) == 1 && strings.Contains(separators, word) }

// Read reads one file. A job's containers are named after its id and start, so requeues and reused ids stay apart,
// and a later dump ends what an earlier one left running.
func Read(file sources.File, options rows.Options, sink rows.Sink) error {
	head, err := rows.Head(file)
	if err != nil {
		return err
	}
	w := rows.NewWriter(file.Name, options, Source, sink)
	defer w.Finish()
	if jsonStart.Match(head) {
		return readJSON(file, w)
	}
	header, found := findHeader(head)
	if !found {
		if header, err = headerFrom(options.Columns, head); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if isNodeHeader(header.Names) && !newLayout(header.Names).namesJobs() {
		return readNodes(file, head, header, options, w)
	}
	return readJobs(file, head, header, options, w)
}

// headerFrom finds how the rows of a file with no header are split.
func headerFrom(columns []string, head []byte) (rows.Header, error) {
	if columns == nil {
		return rows.Header{}, errors.New("there is no header; name the columns with --columns, as they were given to sacct -o")
	}
	names := slices.Clone(columns)
	candidates := rows.Candidates(head, separators)
	for _, separator := range []byte(separators) {
		var fitting []rows.Header
		for _, row := range candidates {
			if row.Separator == separator && (len(row.Names) >= len(names) || separator == '|') {
				fitting = append(fitting, row)
			}
		}
		if fitting == nil {
			continue
		}
		// sacct -p ends every row with a separator.
		if !slices.ContainsFunc(fitting[:max(len(fitting)-1, 1)], func(row rows.Header) bool {
			return len(row.Names) <= len(names) || row.Names[len(row.Names)-1] != ""
		}) {
			names = append(names, "")
		}
		return rows.Header{Dialect: rows.Dialect{Separator: separator, Quotes: separator == ',' || separator == ';'}, Names: names}, nil
	}
	return rows.Header{}, fmt.Errorf("--columns names %d columns, but no row has that many", len(columns))
}
