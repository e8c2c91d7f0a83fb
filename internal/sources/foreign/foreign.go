// Package foreign knows the files of schedulers that are not read, so that a refusal can say what a file is.
package foreign

import (
	"fmt"
	"regexp"
)

var signs = []struct {
	what    string
	pattern *regexp.Regexp
}{
	{"an accounting log of PBS or Torque", regexp.MustCompile(`(?m)^\d\d/\d\d/\d{4} \d\d:\d\d:\d\d;[A-Za-z];[^;\n]+;\S*[=:]`)},
	{"output of PBS's qstat", regexp.MustCompile(`(?m)^Job Id: \S+\n\s+Job_Name = |^Job [Ii][Dd] +Name +User +Time Use +S |^\s*"pbs_version"\s*:`)},
	{"an accounting or event log of LSF", regexp.MustCompile(`(?m)^"[A-Z]+_[A-Z_0-9]+" "\d+\.\d+[\w.]*" \d+ `)},
	{"output of LSF's bjobs or bacct", regexp.MustCompile(`(?m)^JOBID +USER +STAT +QUEUE |^Job <\d+(\[\d+\])?>, |^\s*"COMMAND"\s*:\s*"bjobs"`)},
	{"an accounting file of Grid Engine", regexp.MustCompile(`(?m)^(\d+:acct:)?([^:\n]*:){5}\d+:[^:\n]*:-?\d+:(\d+:){5}|^\{"job_number":\d+,.*"qname":`)},
	{"output of Grid Engine's qacct or qstat", regexp.MustCompile(`(?m)^qname +\S+ *\nhostname |^job-ID +prior +name +user `)},
}

// Refusal returns an error if the start of a file is that of PBS, LSF or Grid Engine.
func Refusal(head []byte) error {
	for _, sign := range signs {
		if sign.pattern.Match(head[:min(len(head), 4<<10)]) {
			return fmt.Errorf("this is %s, and that scheduler's files are not read; "+
				"write its jobs as CSV with the columns container, user, queue, start, end, cpu and memory", sign.what)
		}
	}
	return nil
}
