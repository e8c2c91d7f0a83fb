package sacct

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/allocledger/allocledger/internal/sources/rows"
)

// A table of the user's own may well have a job_id, a state and ncpus. Read as Slurm's, it would lose its other resources,
// and its rows with a dot in the id.

// foreignResource matches the key of a column that holds a resource, and that sacct does not have.
var foreignResource = regexp.MustCompile(`gpu|^mem|^ram|^(v?cpus?|v?cores|cpumilli)$`)

func hasTRES(names []string) bool { return newLayout(names).has(allocTRES) }

func isSlurms(names []string) bool {
	l, keys := newLayout(names), keysOf(names)
	switch {
	case isNodeHeader(names):
		return !slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "gpu") })
	case !l.namesJobs() || l.has(allocTRES):
		return l.namesJobs()
	case strings.ContainsAny(names[l.column[jobID]], "_- "), slices.ContainsFunc(keys, foreignResource.MatchString):
		return false
	}
	return l.has(cpus) || !slices.Contains(keys, "container") && (l.has(state) || l.has(partition) || l.has(jobName) || l.has(elapsed))
}

// stepsHaveJobs fails if the first id with a dot in it has no job to be a step of, like a task of another scheduler's array.
func stepsHaveJobs(head []byte, header rows.Header) bool {
	l, ids, parent := newLayout(header.Names), map[string]bool{}, ""
	for line := range bytes.Lines(head) {
		for _, row := range rows.Candidates(line, string(rune(header.Separator))) {
			id := l.cell(row.Names, jobID)
			if job, _, isStep := strings.Cut(id, "."); isStep && parent == "" && idShape.MatchString(id) {
				parent = job
			}
			ids[id] = true
		}
	}
	return parent == "" || ids[parent]
}
