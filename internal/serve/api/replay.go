package api

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/projections"
)

func (a *API) rebuild(c *call) error {
	return a.replay(c, a.Projector.Rebuild)
}

var expectation = regexp.MustCompile(`^(\d{1,18}):([0-9a-f]{64})$`)

type verifyParams struct {
	Expect []string `param:"expect,SEQUENCE:HASH" help:"a hash that was noted earlier"`
}

func (a *API) verify(c *call, params verifyParams) error {
	expected := map[int64]string{}
	for _, text := range params.Expect {
		match := expectation.FindStringSubmatch(strings.ToLower(text))
		if match == nil {
			return report.Invalid(fmt.Sprintf("expect: %q is not SEQUENCE:HASH, with all 64 digits of the hash", text))
		}
		sequence, _ := strconv.ParseInt(match[1], 10, 64)
		if earlier, repeated := expected[sequence]; repeated && earlier != match[2] {
			return report.Invalid(fmt.Sprintf("expect: sequence %d is given two hashes", sequence))
		}
		expected[sequence] = match[2]
	}
	return a.replay(c, func(ctx context.Context, progress func(report.Progress)) (*report.Replay, error) {
		result, err := a.Projector.Verify(ctx, expected, progress)
		if errors.Is(err, projections.ErrBrokenLog) {
			result.Differences, err = append(result.Differences, report.Difference{Table: "log", Detail: err.Error()}), nil
		}
		return result, err
	})
}

// replay answers line by line. It stops if the client goes away.
func (a *API) replay(c *call, run func(context.Context, func(report.Progress)) (*report.Replay, error)) error {
	begun := false
	write := func(line report.ReplayLine) {
		begun = true
		c.writeLine(line)
	}
	result, err := run(c.Context(), func(progress report.Progress) { write(report.ReplayLine{Progress: &progress}) })
	switch {
	case err == nil:
		write(report.ReplayLine{Result: result})
	case begun:
		write(report.ReplayLine{Problem: a.problemOf(c, err)})
	default:
		return err
	}
	return nil
}
