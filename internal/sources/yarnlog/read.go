// Package yarnlog turns the logs of a YARN ResourceManager into events.
package yarnlog

import (
	"context"
	"errors"

	"github.com/allocledger/allocledger/internal/sources"
)

// Read reads ResourceManager and audit logs, given in any order, as one history.
func Read(context.Context, []sources.File, sources.Options, sources.Sink) error {
	return errors.New("the yarn-log format is not readable yet")
}
