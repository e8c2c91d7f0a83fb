package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/allocledger/allocledger/internal/reports/usage"
)

// compareWithEventByEvent times the usual consumer, on tables that are still small, which flatters it.
func (b *bench) compareWithEventByEvent(ctx context.Context) error {
	const events = 20_000
	return b.inScratchDatabase(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			CREATE TABLE journal (sequence bigint PRIMARY KEY, id text UNIQUE, record bytea);
			CREATE TABLE containers (id text PRIMARY KEY, state text, changed_at bigint, cpu bigint, memory bigint);
			CREATE TABLE label_totals (label integer PRIMARY KEY, cpu bigint, memory bigint);
			CREATE TABLE usage (user_id integer, day bigint, cpu numeric, memory numeric, PRIMARY KEY (user_id, day));
			CREATE TABLE checkpoint AS SELECT 0::bigint AS next_offset`)
		if err != nil {
			return err
		}
		var facts []fact
		for f := range take(newWorkload(1, firstDay).facts(), nodeCount+events) {
			if f.container != nil {
				facts = append(facts, f)
			}
		}
		took, err := timed(func() (err error) {
			for i := 0; i < len(facts) && err == nil; i++ {
				err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return applyOne(ctx, tx, i, facts[i]) })
			}
			return err
		})
		rate := perSecond(len(facts), took)
		say("a transaction per event", "%.0f events/s; projection is %.1f times that", rate, b.projectionRate/rate)
		return err
	})
}

func applyOne(ctx context.Context, tx pgx.Tx, offset int, f fact) error {
	c, cpu, memory := f.container, f.size.cores, f.size.mebibytes
	for _, statement := range []struct {
		sql       string
		arguments []any
	}{
		{`INSERT INTO journal VALUES ($1, $2, $3)`, []any{offset, f.id, f.json}},
		{`INSERT INTO containers VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET state = $2, changed_at = $3, cpu = $4, memory = $5`,
			[]any{c.name, f.kind, f.time, cpu, memory}},
		{`INSERT INTO label_totals AS t VALUES ($1, $2, $3) ON CONFLICT (label) DO UPDATE SET cpu = t.cpu + $2, memory = t.memory + $3`,
			[]any{c.label, cpu, memory}},
		{`INSERT INTO usage AS t VALUES ($1, $2, $3, $4) ON CONFLICT (user_id, day) DO UPDATE SET cpu = t.cpu + $3, memory = t.memory + $4`,
			[]any{c.app.user, f.time / 86_400_000, cpu, memory}},
		{`UPDATE checkpoint SET next_offset = $1`, []any{offset + 1}},
	} {
		if _, err := tx.Exec(ctx, statement.sql, statement.arguments...); err != nil {
			return err
		}
	}
	return nil
}

// compareWithCopy loads the same records into one table, with nothing but a primary key and a unique id.
func (b *bench) compareWithCopy(ctx context.Context, _ pair) error {
	file, err := os.Open(b.file.Name())
	if err != nil {
		return err
	}
	defer file.Close()
	return b.inScratchDatabase(ctx, func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, `CREATE TABLE raw (sequence bigint PRIMARY KEY, id text UNIQUE, record bytea)`); err != nil {
			return err
		}
		const idAt, idBytes = len(`{"specversion":"1.0","id":"`), 36
		lines, sequence := bufio.NewScanner(file), int64(0)
		lines.Buffer(make([]byte, 1<<20), 1<<20)
		began := time.Now()
		rows, err := conn.CopyFrom(ctx, pgx.Identifier{"raw"}, []string{"sequence", "id", "record"}, pgx.CopyFromFunc(func() ([]any, error) {
			if sequence++; !lines.Scan() {
				return nil, lines.Err()
			}
			return []any{sequence, string(lines.Bytes()[idAt : idAt+idBytes]), lines.Bytes()}, nil
		}))
		if err != nil {
			return err
		}
		rate := perSecond(int(rows), time.Since(began))
		var bytes int64
		err = conn.QueryRow(ctx, `SELECT pg_total_relation_size('raw')`).Scan(&bytes)
		say("COPY of the raw events", "%.0f events/s, in %d bytes each; rebuild is %.2f of that", rate, bytes/rows, b.rebuildRate/rate)
		return err
	})
}

const runsAgainstSQL = 7

// compareMonthWithSQL times plain SQL over a table of intervals, and checks that it gives the ledger's answer.
func (b *bench) compareMonthWithSQL(ctx context.Context) error {
	return b.inScratchDatabase(ctx, func(conn *pgx.Conn) error {
		if err := b.loadIntervals(ctx, conn); err != nil {
			return err
		}
		for _, month := range months {
			var answer map[string]string
			var theirs, own [runsAgainstSQL]time.Duration
			plain := func() error {
				return conn.QueryRow(ctx, `SELECT jsonb_object_agg(user_name, concat_ws(' ', cpu, memory * 1048576, gpu)) FROM (
					SELECT user_name, sum(cpu * ms) AS cpu, sum(memory * ms) AS memory, sum(gpu * ms) AS gpu
					FROM intervals, LATERAL (SELECT least(stop, $2) - greatest(start, $1) AS ms) part
					WHERE start < $2 AND stop > $1 GROUP BY user_name) users`, month.from, month.to).Scan(&answer)
			}
			// They take turns, so that both meet the same moods of a shared machine.
			for run := range runsAgainstSQL {
				var plainErr, ownErr error
				theirs[run], plainErr = timed(plain)
				own[run], ownErr = b.timeUsage(ctx, month, 3)
				if err := errors.Join(plainErr, ownErr); err != nil {
					return err
				}
			}
			ours, err := usageByUser[usage.Usage](ctx, &b.subject.Client, month)
			if err != nil {
				return err
			}
			if err := sameUsage(ours.Rows, answer); err != nil {
				return err
			}
			slow, quick := milliseconds(median(theirs[:])), milliseconds(median(own[:]))
			say("plain SQL, "+month.name, "%.0f ms, with the same figures; the ledger's %.1f ms is %.1f times as fast", slow, quick, slow/quick)
		}
		return nil
	})
}

func (b *bench) loadIntervals(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, `CREATE TABLE intervals (container bigint, user_name text, start bigint, stop bigint, cpu bigint, memory bigint, gpu bigint)`); err != nil {
		return err
	}
	next, done := iter.Pull2(b.digest.intervals())
	defer done()
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"intervals"}, []string{"container", "user_name", "start", "stop", "cpu", "memory", "gpu"},
		pgx.CopyFromFunc(func() ([]any, error) {
			c, end, ok := next()
			if !ok {
				return nil, nil
			}
			if end == 0 {
				end = 1 << 62
			}
			return []any{c.container, fmt.Sprint("u", c.user), c.time, end, c.cores, c.mebibytes, c.gpus}, nil
		}))
	for _, sql := range []string{`CREATE INDEX ON intervals (start)`, `CREATE INDEX ON intervals (stop)`, `VACUUM ANALYZE intervals`} {
		if err == nil {
			_, err = conn.Exec(ctx, sql)
		}
	}
	b.digest.changes = nil
	return err
}

// sameUsage takes each user's core-, byte- and GPU-milliseconds.
func sameUsage(rows []usage.Usage, want map[string]string) error {
	users := 0
	for _, row := range rows {
		if len(row.Allocated) == 0 {
			continue
		}
		users++
		inMilliseconds := func(resource string) string {
			return new(big.Rat).Mul(row.Allocated.Rat(resource), big.NewRat(1000, 1)).RatString()
		}
		user := row.Group["user"]
		if got := inMilliseconds("cpu") + " " + inMilliseconds("memory") + " " + inMilliseconds("gpu"); got != want[user] {
			return fmt.Errorf("the ledger gives %s %s, and the baseline %s", user, got, want[user])
		}
	}
	if users != len(want) {
		return fmt.Errorf("the ledger has %d users, and the baseline %d", users, len(want))
	}
	return nil
}
