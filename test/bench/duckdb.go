package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/allocledger/allocledger/internal/reports/usage"
)

const loadEvents = `CREATE TABLE events AS SELECT id, source, subject, type, epoch_ms(time) AS time, data.container, data.node, data.label, data.app,
		data.user AS user_name, data.queue, data.reason, data.active, data.resources.cpu, data.resources.memory, data.resources.gpu
	FROM read_json('events.jsonl', format = 'newline_delimited', columns = {id: 'UUID', source: 'TEXT', subject: 'TEXT', type: 'TEXT', time: 'TIMESTAMP',
		data: 'STRUCT(container TEXT, node TEXT, label TEXT, app TEXT, "user" TEXT, queue TEXT, reason TEXT, active BOOLEAN,
			resources STRUCT(cpu INTEGER, memory TEXT, gpu INTEGER))'})`

const usageOfEvents = `SELECT user_name, concat_ws(' ', sum(cpu * ms), sum(rtrim(memory, 'Mi')::BIGINT * ms) * 1048576, coalesce(sum(gpu * ms), 0)) AS used FROM (
		SELECT type, cpu, memory, gpu, max(user_name) OVER life AS user_name, least(lead(time) OVER life, %[2]d) - greatest(time, %[1]d) AS ms
		FROM events WHERE type IN ('container.allocated', 'container.updated', 'container.released') WINDOW life AS (PARTITION BY container ORDER BY time))
	WHERE type <> 'container.released' AND user_name IS NOT NULL AND ms > 0 GROUP BY user_name`

const usageOfSpans = `SELECT user_name,
		concat_ws(' ', sum(cpu::BIGINT * milliseconds), sum(memory::HUGEINT * milliseconds), sum(gpu::BIGINT * milliseconds)) AS used
	FROM 'spans/2026-03.parquet' WHERE book = 'allocated' GROUP BY user_name`

// compareWithDuckDB loads the same events into an engine that only stores and joins them, and then has it read the ledger's spans.
func (b *bench) compareWithDuckDB(ctx context.Context, _ pair) error {
	loading, err := timed(func() error { _, err := b.duckDB(ctx, loadEvents); return err })
	if err != nil {
		return err
	}
	took, size, err := b.timeDuckDB(ctx, fmt.Sprintf(usageOfEvents, march.from, march.to), "events.duckdb")
	if err != nil {
		return err
	}
	say("DuckDB on the events", "loads %.0f events/s, in %.0f bytes each; March by user, with the same figures, in %.0f ms",
		perSecond(b.events, loading), size, took)

	writing, err := timed(func() error {
		return execute(ctx, b.binary, "spans", filepath.Join(b.dir, "spans"), "--month", "2026-03", "--server", b.subject.Server)
	})
	if err != nil {
		return err
	}
	took, size, err = b.timeDuckDB(ctx, usageOfSpans, "spans/2026-03.parquet")
	say("March's spans as Parquet", "%.1f s and %.1f bytes for each event of the log; DuckDB gives the same figures in %.0f ms; server %s",
		writing.Seconds(), size, took, b.subject.peakMemory())
	return err
}

// timeDuckDB fails unless a query gives the ledger's March. It returns the milliseconds, and the size of a file for each event.
func (b *bench) timeDuckDB(ctx context.Context, query, file string) (took, bytesPerEvent float64, err error) {
	var answer []byte
	middle, err := medianOf(3, func(int) (err error) {
		answer, err = b.duckDB(ctx, query)
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	var rows []map[string]string
	info, statErr := os.Stat(filepath.Join(b.dir, file))
	ours, err := usageByUser[usage.Usage](ctx, &b.subject.Client, march)
	if err = errors.Join(err, statErr, json.Unmarshal(answer, &rows)); err != nil {
		return 0, 0, err
	}
	theirs := map[string]string{}
	for _, row := range rows {
		theirs[row["user_name"]] = row["used"]
	}
	return milliseconds(middle), float64(info.Size()) / float64(b.events), sameUsage(ours.Rows, theirs)
}

func (b *bench) duckDB(ctx context.Context, sql string) ([]byte, error) {
	command := exec.CommandContext(ctx, "duckdb", "-json", "events.duckdb", "-c", sql)
	command.Dir, command.Stderr = b.dir, os.Stderr
	return command.Output()
}
