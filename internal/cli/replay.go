package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
)

// replayer asks the server to replay its log.
type replayer func(*client.Client, context.Context, func(report.Progress)) (*report.Replay, error)

func newRebuildCommand() *cobra.Command {
	return withReplay(&cobra.Command{
		Use:   "rebuild",
		Short: "Replay the log into fresh tables and switch to them",
		Long: `Replay the log into fresh tables, report how the live ones differ, and switch to the fresh ones.
Writes and reports go on meanwhile. If it is interrupted, nothing has changed and it can be run again.`,
		Example: "  allocledger rebuild",
	}, (*client.Client).Rebuild)
}

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Replay the log and compare it with what Postgres holds",
		Long: `Replay the log without touching the live tables, and compare the journal, its hash chain and every derived table.
It prints the head hash, to be noted elsewhere, and exits with 1 if there is a difference.`,
		Example: `  allocledger verify
  allocledger verify --expect "$(cat march.head)"`,
	}
	expect := cmd.Flags().StringArray("expect", nil, "also check a `SEQUENCE:HASH` that was noted earlier; may be repeated")
	return withReplay(cmd, func(ledger *client.Client, ctx context.Context, progress func(report.Progress)) (*report.Replay, error) {
		return ledger.Verify(ctx, *expect, progress)
	})
}

func withReplay(cmd *cobra.Command, replay replayer) *cobra.Command {
	output, connection := addOutputFlag(cmd), addConnectionFlags(cmd)
	cmd.Args = noArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ledger, err := connection.client()
		if err != nil {
			return err
		}
		meter := &replayMeter{w: cmd.ErrOrStderr()}
		result, err := replay(ledger, cmd.Context(), meter.show)
		meter.clear()
		switch {
		case err != nil:
			return err
		case output.format == render.JSON:
			err = render.WriteJSON(cmd.OutOrStdout(), result)
		default:
			err = render.Replay(cmd.OutOrStdout(), result)
		}
		if err == nil && len(result.Differences) > 0 && !result.Switched {
			return errors.New("the replay found " + render.Count(int64(len(result.Differences)), "difference"))
		}
		return err
	}
	return cmd
}

// replayMeter shows progress as a bar on a terminal, and elsewhere as a line now and then.
// A failure to show progress is no reason to stop a replay.
type replayMeter struct {
	w       io.Writer
	stage   string
	bar     *progressbar.ProgressBar
	printed time.Time
}

func (m *replayMeter) show(progress report.Progress) {
	if progress.Stage != m.stage {
		m.clear()
		m.stage, m.printed = progress.Stage, time.Time{}
	}
	if isTerminal(m.w) && progress.Total > 0 {
		if m.bar == nil {
			m.bar = progressbar.NewOptions64(progress.Total, progressbar.OptionSetWriter(m.w),
				progressbar.OptionSetDescription(m.stage), progressbar.OptionShowCount())
		}
		m.bar.ChangeMax64(progress.Total)
		_ = m.bar.Set64(progress.Done)
		return
	}
	if time.Since(m.printed) < 10*time.Second {
		return
	}
	m.printed = time.Now()
	line := m.stage
	if progress.Total > 0 {
		line += fmt.Sprintf(": %d of %d", progress.Done, progress.Total)
	}
	_, _ = fmt.Fprintln(m.w, line)
}

func (m *replayMeter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}
