-- The release before this migration checks the schema only at its start, but names last_digest whenever it reads or
-- moves the checkpoint. So an instance of it that was left running can neither write nor report.
ALTER TABLE checkpoint RENAME last_digest TO last_sha256;
ALTER TABLE checkpoint ADD rules bigint NOT NULL DEFAULT 1; -- the version by which the next record is judged

-- Facts, and their voids, have origins of their own, so that they make no cluster or source and move none of their times.
ALTER TABLE origins ADD of_facts boolean NOT NULL DEFAULT false;

-- The applied events of the types that post nothing. The journal has their data and their voids.
CREATE TABLE facts (
    sequence bigint PRIMARY KEY,
    time     bigint NOT NULL,
    since    bigint NOT NULL, -- the stretch that it speaks of, or 0 to 0
    until    bigint NOT NULL,
    cluster  text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL,
    key      text COLLATE "C" NOT NULL -- what it is about, such as an import or an anomaly
);
CREATE INDEX facts_by_type ON facts (type, cluster, sequence);
CREATE INDEX facts_by_end ON facts (type, cluster, until) WHERE until <> 0;
CREATE INDEX facts_by_key ON facts (key, type) WHERE key <> '';

-- Up to this offset the chain was made by a release that believed every record's timestamp and sequence header. A replay must too.
ALTER TABLE checkpoint ADD trusted_offset bigint NOT NULL DEFAULT 0;
UPDATE checkpoint SET trusted_offset = next_offset;

-- These hold only the rare rows that a check looks for: guessed times, spans on no node, and lives of over half a week.
CREATE INDEX journal_by_guess ON journal (time) WHERE container IS NOT NULL AND position('"inferred"'::bytea IN record) > 0;
CREATE INDEX unplaced_endings ON postings (span_class, minute_of(time)) WHERE node = 0 AND book = 3 AND span_class <> 0;
CREATE INDEX long_endings ON postings ((time - entered)) WHERE book = 3 AND span_class <> 0 AND time - entered >= 302400000;

-- What is available is what is free on a label's nodes. It is null where an allocation on no known node may be on one of them.
CREATE OR REPLACE VIEW public_label_totals AS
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

-- What was sent: the lines of every statement that stands. One whose month is not its statement's is an adjustment.
CREATE VIEW public_statement_lines AS
WITH standing AS NOT MATERIALIZED (
    SELECT f.sequence, f.type, f.key, (SELECT convert_from(record, 'UTF8')::json -> 'data' FROM journal WHERE sequence = f.sequence) AS data
    FROM facts f WHERE NOT EXISTS (SELECT FROM journal v WHERE v.voids = f.sequence)
)
SELECT s.data ->> 'month' AS statement, (s.data ->> 'sequence')::bigint AS sequence, s.data ->> 'currency' AS currency,
    l.month <> s.data ->> 'month' AS adjustment, l.*
FROM (SELECT * FROM standing WHERE type = 'statement.closed' OFFSET 0) s
JOIN standing part ON part.key = s.key AND part.key <> '' AND part.type = 'statement.lines',
    json_to_recordset(part.data -> 'lines') l (
        month text, team text, kind text, cluster text, label text, resource text, price numeric, reason text,
        seconds numeric, quantity numeric, unit text, amount numeric);
