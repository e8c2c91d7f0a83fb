package swf

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/allocledger/allocledger/internal/values/decimal"
	"github.com/allocledger/allocledger/resources"
)

// The fields that are read, by their place in a line.
const (
	number          = 0
	submitTime      = 1
	waitTime        = 2
	runTime         = 3
	processors      = 4
	askedProcessors = 7
	askedMemory     = 9 // in KiB for each processor
	status          = 10
	user            = 11
	group           = 12
	executable      = 13
	queue           = 14
	partition       = 15
	fieldCount      = 18
)

var (
	reasons    = map[string]string{"0": "failed", "1": "completed", "2": "preempted", "3": "completed", "4": "failed", "5": "cancelled"}
	fieldShape = regexp.MustCompile(`^-?\d{1,15}(\.\d{0,15})?([eE][+-]?\d\d?)?$`)
	notKnown   = regexp.MustCompile(`^-1(\.0*)?$`)
)

// job is one line. A field that is not known is "", and such a time is negative.
type job struct {
	fields            [fieldCount]string
	submit, wait, run time.Duration
}

func parseJob(line string) (j job, err error) {
	fields := strings.Fields(line)
	if len(fields) != fieldCount {
		return j, fmt.Errorf("the line has %d fields, but a job has %d, and a comment starts with ;", len(fields), fieldCount)
	}
	for i, field := range fields {
		switch {
		case field == "-1" || (field[0] == '-' && notKnown.MatchString(field)):
		case strings.Trim(field, "0123456789") != "" && !fieldShape.MatchString(field), len(field) > 40:
			return j, fmt.Errorf("field %d: %.40q is not a number", i+1, field)
		default:
			j.fields[i] = field
		}
	}
	if j.fields[number] == "" {
		return j, fmt.Errorf("field %d: the job has no number", number+1)
	}
	var errs [3]error
	j.submit, errs[0] = j.seconds(submitTime)
	j.wait, errs[1] = j.seconds(waitTime)
	j.run, errs[2] = j.seconds(runTime)
	return j, cmp.Or(errs[:]...)
}

func (j *job) seconds(field int) (time.Duration, error) {
	const limit = 80 * 365 * 86_400_000 // Three of these fit in a Duration.
	if j.fields[field] == "" {
		return -1, nil
	}
	milliseconds, err := decimal.Scale(j.fields[field], 3, 0)
	if err == nil && milliseconds > limit {
		err = decimal.ErrTooLarge
	}
	if err != nil {
		return 0, fmt.Errorf("field %d: the time %s %w", field+1, j.fields[field], err)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

// isPart holds for one of the stretches in which a job that was checkpointed or swapped out ran.
func (j *job) isPart() bool {
	return j.fields[status] == "2" || j.fields[status] == "3" || j.fields[status] == "4"
}

func (j *job) start() time.Duration { return j.submit + max(j.wait, 0) }

func (j *job) end() time.Duration { return j.start() + max(j.run, 0) }

// size takes the memory that was asked for, since the memory that was used is not an allocation.
func (j *job) size() (resources.Resources, error) {
	count := cmp.Or(j.fields[processors], j.fields[askedProcessors], "0")
	amounts := map[string]string{resources.CPU: count}
	if j.fields[askedMemory] != "" {
		each, _ := new(big.Rat).SetString(j.fields[askedMemory]) // Both have the shape of a number.
		total, _ := new(big.Rat).SetString(count)
		amounts[resources.Memory] = total.Mul(total, each).FloatString(6) + "Ki"
	}
	return resources.FromMap(amounts)
}
