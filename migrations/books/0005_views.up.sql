-- The schema allocledger shows each public_<name> here as <name>. Their columns are promises to users.
-- Units are scaled by multiplying, since numeric division rounds.

CREATE FUNCTION milliseconds(instant timestamptz) RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
RETURN floor(extract(epoch FROM instant) * 1000)::bigint;

CREATE FUNCTION instant(milliseconds bigint) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_timestamp(milliseconds / 1000) + (milliseconds % 1000) * interval '1 millisecond';

CREATE FUNCTION in_units(resource text, held numeric) RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN trim_scale(coalesce(held, 0) * CASE
    WHEN resource IN ('memory', 'storage', 'ephemeral-storage') OR resource LIKE 'hugepages-%' THEN 1 ELSE 0.001 END);

CREATE FUNCTION in_seconds(resource text, held_ms numeric) RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN in_units(resource, held_ms * 0.001);

-- The next three have a row for each resource.
CREATE VIEW size_amounts AS
SELECT s.id AS size, a.resource, a.amount::numeric
FROM sizes s, LATERAL (
    VALUES ('cpu', s.cpu), ('memory', s.memory) UNION ALL SELECT key, value::bigint FROM jsonb_each_text(s.others)
) a (resource, amount)
WHERE a.amount <> 0;

CREATE VIEW rollup_amounts AS
SELECT r.rollup, r.app, r.level, r.bucket, r.account, r.book, a.*
FROM (
    SELECT 'account' AS rollup, 0 AS app, level, bucket, account, book, resource, cpu, memory, other, cpu_ms, memory_ms, other_ms
    FROM account_rollups
    UNION ALL
    SELECT 'label', 0, level, bucket, account, book, resource, cpu, memory, other, cpu_ms, memory_ms, other_ms FROM label_rollups
    UNION ALL
    SELECT 'app', app, 5::smallint, 0::bigint, account, book, resource, cpu, memory, other, cpu_ms, memory_ms, other_ms FROM app_rollups
) r, LATERAL (
    VALUES ('cpu', r.cpu, r.cpu_ms), ('memory', r.memory, r.memory_ms), (r.resource, r.other, r.other_ms)
) a (resource, amount, amount_ms)
WHERE a.amount <> 0 OR a.amount_ms <> 0;

-- Events may be dated up to a day ahead. The rollups include them, and the views take them out again.
CREATE VIEW future_amounts AS
SELECT p.app, p.time, p.account, p.book, a.resource, -p.sign * a.amount AS amount, -p.sign * a.amount * p.time AS amount_ms
FROM postings p JOIN size_amounts a USING (size)
WHERE p.span_class = ANY (span_classes()) AND minute_of(p.time) >= minute_of(milliseconds(now())) AND p.time > milliseconds(now());

CREATE VIEW public_usage_reports AS
SELECT apps.cluster, apps.name AS app, t.*
FROM apps, LATERAL (
    SELECT resource,
        in_units(resource, sum(amount) FILTER (WHERE book = 3)) AS used,
        in_units(resource, sum(amount) FILTER (WHERE book = 2)) AS reserved,
        in_units(resource, sum(amount) FILTER (WHERE book IN (2, 3))) AS needed,
        in_units(resource, sum(amount) FILTER (WHERE book = 1)) AS pending,
        in_seconds(resource, sum(used_ms) FILTER (WHERE book = 3)) AS allocated_seconds,
        in_seconds(resource, sum(used_ms) FILTER (WHERE book = 2)) AS reserved_seconds,
        in_seconds(resource, sum(used_ms) FILTER (WHERE book = 1)) AS pending_seconds,
        in_seconds(resource, sum(used_ms) FILTER (WHERE book = 4)) AS preempted_seconds
    FROM (
        SELECT book, resource, amount, amount_ms FROM rollup_amounts WHERE rollup = 'app' AND app = apps.id
        UNION ALL
        SELECT book, resource, amount, amount_ms FROM future_amounts WHERE app = apps.id
    ) sums, LATERAL (SELECT amount * milliseconds(now()) - amount_ms AS used_ms) used
    GROUP BY resource
) t
WHERE t.needed + t.pending + t.allocated_seconds + t.reserved_seconds + t.pending_seconds <> 0;

CREATE VIEW public_usage_daily AS
WITH changes AS (
    SELECT account, book, resource, bucket, sum(amount) AS amount, sum(amount_ms) AS amount_ms
    FROM (
        SELECT account, book, resource, bucket, amount, amount_ms FROM rollup_amounts WHERE rollup = 'account' AND level = 2
        UNION ALL
        SELECT account, book, resource, time - time % 86400000, amount, amount_ms FROM future_amounts
    ) sums
    WHERE bucket < milliseconds(now()) AND book <= 5
    GROUP BY account, book, resource, bucket
), balances AS (
    SELECT *, sum(amount) OVER days AS balance, lead(bucket, 1, milliseconds(now())) OVER days AS next_bucket
    FROM changes
    WINDOW days AS (PARTITION BY account, book, resource ORDER BY bucket)
), days AS (
    -- A day uses its closing balance throughout, less each change from the day's start until it was made.
    SELECT account, book, resource, day, balance * least(86400000, milliseconds(now()) - day)
        - CASE WHEN day = bucket THEN amount_ms - amount * bucket ELSE 0 END AS used_ms
    FROM balances, generate_series(bucket, CASE WHEN balance = 0 THEN bucket ELSE next_bucket - 1 END, 86400000) day
)
SELECT (instant(d.day) AT TIME ZONE 'UTC')::date AS day, a.cluster, a.label, a.queue, a.user_name, a.tags, d.resource,
    in_seconds(d.resource, sum(used_ms) FILTER (WHERE book = 3)) AS allocated_seconds,
    in_seconds(d.resource, sum(used_ms) FILTER (WHERE book = 2)) AS reserved_seconds,
    in_seconds(d.resource, sum(used_ms) FILTER (WHERE book = 1)) AS pending_seconds,
    in_seconds(d.resource, sum(used_ms) FILTER (WHERE book = 4)) AS preempted_seconds,
    in_seconds(d.resource, sum(used_ms) FILTER (WHERE book = 5)) AS capacity_seconds
FROM days d JOIN accounts a ON a.id = d.account
WHERE used_ms <> 0
GROUP BY d.day, a.cluster, a.label, a.queue, a.user_name, a.tags, d.resource;

-- Usage from the beginning to an instant: whole years, months, days and quarters of a day, then the postings of the last quarter.
CREATE FUNCTION used_before(until bigint)
RETURNS TABLE (account integer, book smallint, resource text, used_ms numeric) LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH edges AS (
        SELECT level, milliseconds(date_trunc(unit, instant(until), 'UTC')) AS stop
        FROM (VALUES (4, 'year'), (3, 'month'), (2, 'day')) levels (level, unit)
        UNION ALL
        SELECT 1, until - until % 21600000
    ), ranges AS (
        SELECT level, lag(stop, 1, 0::bigint) OVER (ORDER BY level DESC) AS start, stop FROM edges
    )
    SELECT r.account, r.book, r.resource, r.amount * until - r.amount_ms
    FROM ranges JOIN rollup_amounts r ON r.rollup = 'account' AND r.level = ranges.level AND r.bucket >= start AND r.bucket < stop
    UNION ALL
    SELECT p.account, p.book, a.resource, p.sign * a.amount * (until - p.time)
    FROM postings p JOIN size_amounts a USING (size)
    WHERE p.span_class = ANY (span_classes()) AND minute_of(p.time) BETWEEN minute_of(until - until % 21600000) AND minute_of(until)
        AND p.time < until;
END;

CREATE FUNCTION public_usage(from_time timestamptz, to_time timestamptz)
RETURNS TABLE (
    cluster text, label text, queue text, user_name text, tags jsonb, resource text, allocated_seconds numeric,
    reserved_seconds numeric, pending_seconds numeric, preempted_seconds numeric, capacity_seconds numeric
) LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT a.cluster, a.label, a.queue, a.user_name, a.tags, u.resource,
        in_seconds(u.resource, sum(used_ms) FILTER (WHERE book = 3)),
        in_seconds(u.resource, sum(used_ms) FILTER (WHERE book = 2)),
        in_seconds(u.resource, sum(used_ms) FILTER (WHERE book = 1)),
        in_seconds(u.resource, sum(used_ms) FILTER (WHERE book = 4)),
        in_seconds(u.resource, sum(used_ms) FILTER (WHERE book = 5))
    FROM (
        SELECT account, book, resource, sum(sign * used_ms) AS used_ms
        FROM (VALUES (1, to_time), (-1, from_time)) edges (sign, edge),
            used_before(milliseconds(greatest(least(edge, now()), 'epoch')))
        WHERE from_time < to_time AND book <= 5
        GROUP BY account, book, resource
    ) u JOIN accounts a ON a.id = u.account
    WHERE used_ms <> 0
    GROUP BY a.id, u.resource;
END;

CREATE VIEW public_nodes AS
WITH held AS (
    SELECT node, container, account, size, book, 1 AS weight FROM open_spans WHERE since <= milliseconds(now())
    UNION ALL
    SELECT node, container, account, size, book, -sign FROM postings
    WHERE span_class = ANY ((span_classes())[2:]) AND minute_of(time) >= minute_of(milliseconds(now()))
        AND time > milliseconds(now()) AND since <= milliseconds(now())
), present AS (
    SELECT node, account, book = 5 AS active FROM held WHERE container = 0 GROUP BY node, account, book HAVING sum(weight) > 0
), totals AS (
    SELECT node, resource,
        in_units(resource, sum(weight * amount) FILTER (WHERE book = 5)) AS capacity,
        in_units(resource, sum(weight * amount) FILTER (WHERE book = 3)) AS allocated,
        in_units(resource, sum(weight * amount) FILTER (WHERE book = 2)) AS reserved
    FROM held JOIN size_amounts USING (size)
    GROUP BY node, resource
)
SELECT n.cluster, n.name AS node, a.label, p.active,
    coalesce(jsonb_object_agg(resource, capacity) FILTER (WHERE capacity <> 0), '{}') AS capacity,
    coalesce(jsonb_object_agg(resource, allocated) FILTER (WHERE allocated <> 0), '{}') AS allocated,
    coalesce(jsonb_object_agg(resource, reserved) FILTER (WHERE reserved <> 0), '{}') AS reserved,
    coalesce(jsonb_object_agg(resource, trim_scale(capacity - allocated)) FILTER (WHERE capacity > allocated), '{}') AS available
FROM present p JOIN nodes n ON n.id = p.node JOIN accounts a ON a.id = p.account LEFT JOIN totals t ON t.node = p.node
GROUP BY n.cluster, n.name, a.label, p.active;

-- What is available is what is free on a label's nodes. It is null where an allocation on no known node may be on one of them.
CREATE VIEW public_label_totals AS
WITH totals AS (
    SELECT a.cluster, a.label, t.resource,
        in_units(t.resource, sum(t.amount) FILTER (WHERE t.book = 5)) AS capacity,
        in_units(t.resource, sum(t.amount) FILTER (WHERE t.book = 3)) AS allocated,
        in_units(t.resource, sum(t.amount) FILTER (WHERE t.book = 2)) AS reserved,
        in_units(t.resource, sum(t.amount) FILTER (WHERE t.book = 1)) AS pending
    FROM (
        SELECT account, book, resource, amount FROM rollup_amounts WHERE rollup = 'label' AND level = 5
        UNION ALL
        SELECT account, book, resource, amount FROM future_amounts
    ) t JOIN accounts a ON a.id = t.account
    GROUP BY a.cluster, a.label, t.resource
), free AS (
    SELECT cluster, label, f.key AS resource, sum(f.value::numeric) AS amount FROM public_nodes, jsonb_each_text(available) f GROUP BY 1, 2, 3
), held AS (
    SELECT node, container, account, size, book, sum(weight) AS weight FROM (
        SELECT node, container, account, size, book, 1 AS weight FROM open_spans WHERE since <= milliseconds(now())
        UNION ALL
        SELECT node, container, account, size, book, -sign FROM postings
        WHERE span_class = ANY ((span_classes())[2:]) AND minute_of(time) >= minute_of(milliseconds(now()))
            AND time > milliseconds(now()) AND since <= milliseconds(now())
    ) spans GROUP BY 1, 2, 3, 4, 5 HAVING sum(weight) > 0
), unplaced AS (
    SELECT cluster, label, label = '' OR (cluster, label) NOT IN (SELECT cluster, label FROM totals WHERE capacity > 0) AS anywhere
    FROM accounts WHERE id IN (
        SELECT account FROM held JOIN size_amounts USING (size) WHERE book = 3 AND node NOT IN (SELECT node FROM held WHERE container = 0))
)
SELECT t.*, CASE WHEN NOT EXISTS (SELECT FROM unplaced u WHERE u.cluster = t.cluster AND (u.anywhere OR u.label = t.label))
    THEN trim_scale(coalesce(free.amount, 0)) END AS available
FROM totals t LEFT JOIN free USING (cluster, label, resource)
WHERE capacity + allocated + reserved + pending <> 0;

CREATE VIEW public_containers AS
SELECT c.cluster, c.name AS container,
    CASE WHEN last.until IS NULL THEN (ARRAY['pending', 'reserved', 'allocated'])[last.book] ELSE 'ended' END AS state,
    coalesce(n.name, '') AS node, a.label, coalesce(apps.name, '') AS app, a.user_name, a.queue, a.tags,
    (SELECT coalesce(jsonb_object_agg(resource, in_units(resource, amount)), '{}') FROM size_amounts WHERE size = last.size) AS resources,
    instant(last.allocated_at) AS allocated_at, instant(last.until) AS ended_at,
    (
        SELECT coalesce(jsonb_object_agg(resource, in_seconds(resource, used_ms)), '{}')
        FROM (
            SELECT resource, sum(sign * amount * (milliseconds(now()) - time)) AS used_ms
            FROM postings p JOIN size_amounts USING (size)
            WHERE p.container = c.id AND p.sequence = ANY (own.records) AND book = 3 AND time < milliseconds(now())
            GROUP BY resource
        ) used
        WHERE used_ms <> 0
    ) AS allocated_seconds
FROM containers c, LATERAL (
    SELECT ARRAY(SELECT sequence FROM container_records WHERE container = c.id) AS records OFFSET 0
) own, LATERAL (
    SELECT node, app, account, size, book, min(since) FILTER (WHERE book = 3) OVER () AS allocated_at,
        CASE WHEN sum(sign) = 0 THEN since + sum(sign * (since - time))::bigint END AS until
    FROM postings p
    WHERE p.container = c.id AND p.sequence = ANY (own.records) AND book <= 3 AND time <= milliseconds(now())
    GROUP BY since, node, app, account, size, book
    HAVING sum(sign) FILTER (WHERE span_class = 0) > 0
    ORDER BY since DESC, until DESC, book DESC
    LIMIT 1
) last
JOIN accounts a ON a.id = last.account LEFT JOIN nodes n ON n.id = last.node LEFT JOIN apps ON apps.id = last.app;

-- data is json, not jsonb, which cannot hold every number that JSON can. The record is an aggregate, so that it is read once
-- for each row, and not at all by a query that has no use for it.
CREATE VIEW public_events AS
SELECT j.sequence, instant(j.recorded_at) AS recorded_at, o.sender, o.cluster, instant(j.time) AS time,
    coalesce(j.type::text, '') AS type, o.source, coalesce(e.event ->> 'id', '') AS id, o.import, e.event -> 'data' AS data,
    j.outcome::text AS outcome, (SELECT v.sequence FROM journal v WHERE v.voids = j.sequence) AS voided_by,
    j.kafka_offset, (SELECT encode(hash, 'hex') FROM entries WHERE sequence = j.sequence) AS hash, b.record
FROM journal j JOIN origins o ON o.id = j.origin
LEFT JOIN LATERAL (SELECT string_agg(record, '') AS record FROM entries WHERE sequence = j.sequence) b ON true,
    LATERAL (SELECT CASE WHEN j.outcome <> 'rejected' THEN convert_from(b.record, 'UTF8')::json END AS event) e;

CREATE VIEW public_anomalies AS
SELECT id, cluster, kind, instant(time) AS time, resolved_sequence IS NOT NULL AS resolved, cause_source, cause_id,
    cause_sequence, raised_sequence, resolved_sequence, node, container, requested, applied, shortfall, lost, reason
FROM anomalies;

-- What was sent: the lines of every statement that stands. One whose month is not its statement's is an adjustment.
CREATE VIEW public_statement_lines AS
WITH standing AS NOT MATERIALIZED (
    SELECT f.sequence, f.type, f.key, (SELECT convert_from(record, 'UTF8')::json -> 'data' FROM entries WHERE sequence = f.sequence) AS data
    FROM facts f WHERE NOT EXISTS (SELECT FROM journal v WHERE v.voids = f.sequence)
)
SELECT s.data ->> 'month' AS statement, (s.data ->> 'sequence')::bigint AS sequence, s.data ->> 'currency' AS currency,
    l.month <> s.data ->> 'month' AS adjustment, l.*
FROM (SELECT * FROM standing WHERE type = 'statement.closed' OFFSET 0) s
JOIN standing part ON part.key = s.key AND part.key <> '' AND part.type = 'statement.lines',
    json_to_recordset(part.data -> 'lines') l (
        month text, team text, kind text, cluster text, label text, resource text, price numeric, reason text,
        seconds numeric, quantity numeric, unit text, amount numeric);
