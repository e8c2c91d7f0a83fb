-- This begins the second layout, in an empty schema: one of the first is never altered, but replayed into this.
--
-- Every row follows from the log alone, ids included, so that a replay can be compared with it row by row.
-- Times are Unix milliseconds. Amounts are held units: bytes, or thousandths. An id of 0 means none.
-- There are no foreign keys: one writer makes all rows, and checking would cost more than writing.

CREATE TABLE checkpoint (
    only_row    boolean PRIMARY KEY DEFAULT true CONSTRAINT one_checkpoint CHECK (only_row),
    sequence    bigint  NOT NULL DEFAULT 0,
    next_offset bigint  NOT NULL DEFAULT 0, -- moved by compare-and-set, which fences off any other writer
    recorded_at bigint  NOT NULL DEFAULT 0,
    head_hash   bytea   NOT NULL DEFAULT decode(repeat('00', 32), 'hex'),
    last_offset bigint  NOT NULL DEFAULT -1, -- the last record's offset and digest show whether the topic is still the same log
    last_sha256 bytea   NOT NULL DEFAULT '', -- the first release names this column otherwise, so it can neither write nor report here
    rules       bigint  NOT NULL DEFAULT 1, -- the version by which the next record is judged
    -- Up to this offset the chain was made by a release that believed every record's timestamp and sequence header. A replay must too.
    trusted_offset bigint NOT NULL DEFAULT 0,
    retired     boolean NOT NULL DEFAULT false -- a rebuild has replaced these tables
);
INSERT INTO checkpoint DEFAULT VALUES;

-- Dictionaries: repeated text is stored once. Ids are given out in order of first use.

CREATE TABLE apps (
    id      integer PRIMARY KEY,
    name    text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    CONSTRAINT apps_by_name UNIQUE (name, cluster)
);

CREATE TABLE nodes (
    id      integer PRIMARY KEY,
    name    text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    horizon bigint NOT NULL DEFAULT 0, -- the time of its latest posting ever, which decides whether overcommitted is raised
    CONSTRAINT nodes_by_name UNIQUE (name, cluster)
) WITH (fillfactor = 50);

-- An account is all that usage is grouped by, apart from what is too numerous for a rollup: app, node and container.
CREATE TABLE accounts (
    id        integer PRIMARY KEY,
    digest    text COLLATE "C" NOT NULL CONSTRAINT accounts_by_digest UNIQUE, -- the rest is too long for an index
    cluster   text COLLATE "C" NOT NULL,
    label     text COLLATE "C" NOT NULL,
    queue     text COLLATE "C" NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    tags      jsonb NOT NULL
);

CREATE TABLE sizes (
    id     integer PRIMARY KEY,
    digest text COLLATE "C" NOT NULL CONSTRAINT sizes_by_digest UNIQUE,
    cpu    bigint NOT NULL,
    memory bigint NOT NULL,
    others jsonb  NOT NULL
);

-- An origin is where records came from.
CREATE TABLE origins (
    id             integer PRIMARY KEY,
    digest         text COLLATE "C" NOT NULL CONSTRAINT origins_by_digest UNIQUE,
    cluster        text COLLATE "C" NOT NULL,
    source         text COLLATE "C" NOT NULL,
    import         text COLLATE "C" NOT NULL,
    sender         text COLLATE "C" NOT NULL,
    of_facts       boolean NOT NULL, -- facts and their voids make no cluster or source, and move none of their times
    records        bigint NOT NULL DEFAULT 0,
    first_sequence bigint,
    last_sequence  bigint,
    first_time     bigint, -- of the events applied, voids apart
    last_time      bigint
) WITH (fillfactor = 50);

-- The reasons that applied releases give.
CREATE TABLE reasons (
    id      integer PRIMARY KEY,
    digest  text COLLATE "C" NOT NULL CONSTRAINT reasons_by_digest UNIQUE,
    cluster text COLLATE "C" NOT NULL,
    reason  text NOT NULL
);

CREATE TYPE event_type AS ENUM (
    'node.added', 'node.updated', 'node.removed', 'container.requested', 'container.reserved', 'container.allocated',
    'container.updated', 'container.released', 'resources.added', 'resources.removed', 'label.configured',
    'queue.configured', 'cluster.configured', 'event.voided');

CREATE TYPE outcome AS ENUM ('applied', 'duplicate', 'conflict', 'rejected', 'stays_void', 'nothing_to_void');

-- The hashes and the bytes of consecutive records, each end to end. The log alone decides where a block ends.
-- Postgres compresses the bytes, since the view events must be able to read them.
CREATE TABLE blocks (
    first   bigint PRIMARY KEY, -- the sequence of its first record
    starts  integer[] NOT NULL, -- where each record begins, from 0
    hashes  bytea     NOT NULL,
    records bytea     NOT NULL
);
ALTER TABLE blocks ALTER starts SET STORAGE PLAIN, ALTER hashes SET STORAGE PLAIN,
    ALTER starts SET STATISTICS 0, ALTER hashes SET STATISTICS 0, ALTER records SET STATISTICS 0;
DO $$ BEGIN
    ALTER TABLE blocks ALTER records SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL; -- A server built without lz4 uses its own, slower method.
END $$;

-- The last few records, which fill no block yet.
CREATE TABLE loose_records (
    sequence bigint PRIMARY KEY,
    hash     bytea NOT NULL,
    record   bytea NOT NULL
) WITH (autovacuum_vacuum_cost_delay = 0);

-- Times are indexed coarsely. A key that repeats is stored once, which makes an index about a quarter of the size.
CREATE FUNCTION minute_of(milliseconds bigint) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN milliseconds / 60000;
CREATE FUNCTION day_of(milliseconds bigint) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN milliseconds / 86400000;

-- One row for each record, never changed. A row and its index entries cost more than what is in them, so it also holds the
-- record's main posting and, if the record is the first about a container, that container's name. The container's id is the
-- sequence of that record. A null takes no room, so it stands for the usual value, and columns are ordered by width.
-- The views journal, postings and containers take the three apart again.
CREATE TABLE records (
    sequence       bigint PRIMARY KEY WITH (fillfactor = 100),
    time           bigint NOT NULL, -- recorded_at, if rejected
    recorded_at    bigint NOT NULL,
    since          bigint, -- null: time
    entered        bigint, -- null: since
    follows        bigint, -- the container that the event is about, or that a voided event was, unless this is its first record
    voids          bigint,
    skipped        bigint, -- how many offsets before this one have no sequence; null: none
    account        integer, -- the posting's columns are those of more_postings
    size           integer,
    node           integer,
    app            integer,
    about_node     integer, -- like follows, for an event about a node
    identity       integer, -- a hash of cluster, source and id; the record itself settles a collision
    origin         integer NOT NULL,
    reason         integer,
    type           event_type,
    outcome        outcome, -- null: applied
    book           smallint, -- null: there is no main posting
    span_class     smallint, -- null: 0
    own_label      boolean, -- null: false
    inferred       boolean, -- null: false
    container_name text COLLATE "C",
    name           text
);
-- No plan depends on these, and ANALYZE would sort them all.
ALTER TABLE records ALTER recorded_at SET STATISTICS 0, ALTER since SET STATISTICS 0, ALTER entered SET STATISTICS 0, ALTER name SET STATISTICS 0;
CREATE INDEX records_by_identity ON records (identity);
CREATE INDEX records_by_container ON records (follows) WHERE follows IS NOT NULL;
CREATE INDEX records_by_node ON records (about_node) WHERE about_node IS NOT NULL;
CREATE INDEX records_by_voided ON records (voids) WHERE voids IS NOT NULL;
CREATE INDEX records_by_guess ON records (time) WHERE inferred;
CREATE INDEX containers_by_name ON records USING hash (container_name) WITH (fillfactor = 100);
-- The runs of a job are named JOB@START, and an import looks for those that began in a range of time.
CREATE INDEX runs_by_name ON records (container_name) WHERE container_name LIKE '%@%';

-- The events that configure a label, queue or cluster, and those that name a label without posting to it.
CREATE TABLE settings (
    sequence bigint PRIMARY KEY,
    time     bigint NOT NULL,
    cluster  text COLLATE "C" NOT NULL,
    kind     text   NOT NULL CONSTRAINT known_setting CHECK (kind IN ('exclusive', 'share', 'calculator', 'mention')),
    label    text COLLATE "C" NOT NULL,
    queue    text COLLATE "C" NOT NULL,
    value    text   NOT NULL
);

-- The applied events of the types that post nothing. The records have their data and their voids.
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

-- A posting changes a book by sign times a size. A span, over which a node or container stays the same, is an opening
-- posting and perhaps a closing one. A wrong posting is never changed, but repeated with the other sign.
-- A record's main posting is its first for its own container or node, at its own time, that takes nothing back. These are the rest.
CREATE TABLE more_postings (
    sequence   bigint   NOT NULL,
    time       bigint   NOT NULL,
    since      bigint   NOT NULL, -- the start of the span
    entered    bigint   NOT NULL, -- when the container entered its stage
    container  bigint   NOT NULL,
    app        integer  NOT NULL,
    node       integer  NOT NULL,
    account    integer  NOT NULL,
    size       integer  NOT NULL,
    book       smallint NOT NULL, -- 1 pending, 2 reserved, 3 allocated, 4 preempted, 5 capacity, 6 inactive
    own_label  boolean  NOT NULL,
    sign       smallint NOT NULL,
    -- 0 for an opening. For a closing, the least n from 1 such that the span is shorter than 4^(7+n) ms. The spans that
    -- cover an instant are found by reading each class only as far past the instant as its spans can be long.
    span_class smallint NOT NULL
);
CREATE INDEX more_postings_by_sequence ON more_postings (sequence);
CREATE INDEX more_postings_by_container ON more_postings (container);

-- Both tables of postings have these indexes, in the words of the view postings. The first also finds any record by its time.
CREATE INDEX records_by_time ON records (coalesce(span_class, 0::smallint), minute_of(time));
CREATE INDEX more_postings_by_time ON more_postings (span_class, minute_of(time));
-- An application's accounts are in app_rollups.
CREATE INDEX records_by_owner ON records (account, app) WHERE account IS NOT NULL;
CREATE INDEX more_postings_by_owner ON more_postings (account, app);
-- With open_spans, these find every span that a node has ever had, for half the entries of a full index.
CREATE INDEX endings_by_node ON records (node, day_of(time)) WHERE node <> 0 AND coalesce(span_class, 0::smallint) <> 0;
CREATE INDEX more_endings_by_node ON more_postings (node, day_of(time)) WHERE node <> 0 AND (span_class <> 0 OR sign < 0);
-- These hold only the rare rows that a check looks for: spans on no node, and lives of over half a week.
CREATE INDEX unplaced_endings ON records (coalesce(span_class, 0::smallint), minute_of(time))
    WHERE node = 0 AND book = 3 AND coalesce(span_class, 0::smallint) <> 0;
CREATE INDEX more_unplaced_endings ON more_postings (span_class, minute_of(time)) WHERE node = 0 AND book = 3 AND span_class <> 0;
CREATE INDEX long_endings ON records ((time - coalesce(entered, since, time))) WHERE book = 3 AND time - coalesce(entered, since, time) >= 302400000;
CREATE INDEX more_long_endings ON more_postings ((time - entered)) WHERE book = 3 AND time - entered >= 302400000;

CREATE VIEW journal AS
SELECT sequence, sequence - 1 + coalesce(skipped, 0) AS kafka_offset, recorded_at, time, coalesce(span_class, 0::smallint) AS span_class, identity,
    CASE WHEN container_name IS NULL THEN follows ELSE sequence END AS container, follows, voids, about_node AS node, origin, type,
    coalesce(outcome, 'applied') AS outcome, inferred, name, reason
FROM records;

-- The condition is outside, where it does not keep the planner from merging each half into a query.
CREATE VIEW postings AS
SELECT * FROM (
    SELECT sequence, time, coalesce(since, time) AS since, coalesce(entered, since, time) AS entered,
        CASE WHEN about_node IS NULL THEN coalesce(follows, sequence) ELSE 0 END AS container, app, node, account, size, book,
        own_label IS TRUE AS own_label, CASE WHEN span_class IS NULL THEN 1::smallint ELSE '-1' END AS sign,
        coalesce(span_class, 0::smallint) AS span_class
    FROM records
    UNION ALL
    SELECT * FROM more_postings
) both_tables
WHERE book IS NOT NULL;

CREATE VIEW containers AS
SELECT sequence AS id, container_name AS name, (SELECT cluster FROM origins WHERE id = origin) AS cluster
FROM records WHERE container_name IS NOT NULL;

-- The records that are about a container or made a posting for it, with repeats. Its postings are found through these.
CREATE VIEW container_records AS
SELECT sequence AS container, sequence FROM records
UNION ALL
SELECT follows, sequence FROM records
UNION ALL
SELECT container, sequence FROM more_postings;

CREATE FUNCTION record_within(records bytea, starts integer[], place integer) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substr(records, starts[place + 1] + 1, greatest(coalesce(starts[place + 2], 1 << 30) - starts[place + 1], 0));

-- Each record's hash and bytes, for reading a few. Reading the bytes inflates their block that far.
CREATE VIEW entries AS
SELECT sequence,
    coalesce((SELECT hash FROM loose_records l WHERE l.sequence = r.sequence), (
        SELECT substr(hashes, 32 * (sequence - first)::integer + 1, 32) FROM blocks WHERE first <= sequence ORDER BY first DESC LIMIT 1
    )) AS hash,
    coalesce((SELECT record FROM loose_records l WHERE l.sequence = r.sequence), (
        SELECT record_within(records, starts, (sequence - first)::integer) FROM blocks WHERE first <= sequence ORDER BY first DESC LIMIT 1
    )) AS record
FROM records r;

-- The same, for a run of many. Appending nothing inflates a block once, rather than for each record.
CREATE FUNCTION entries_from(low bigint, high bigint) RETURNS SETOF loose_records LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT first + place - 1, substr(hashes, 32 * place - 31, 32), record_within(records, starts, place - 1)
    FROM (
        SELECT first, starts, hashes, records || '' AS records FROM blocks
        WHERE first BETWEEN coalesce((SELECT max(first) FROM blocks WHERE first <= low), low) AND high OFFSET 0
    ) b, generate_subscripts(starts, 1) place
    WHERE first + place - 1 BETWEEN low AND high
    UNION ALL
    SELECT * FROM loose_records WHERE sequence BETWEEN low AND high;
END;

-- The spans that have no end: at most one for each node and container.
CREATE TABLE open_spans (
    since     bigint   NOT NULL,
    entered   bigint   NOT NULL,
    container bigint   NOT NULL,
    app       integer  NOT NULL,
    node      integer  NOT NULL,
    account   integer  NOT NULL,
    size      integer  NOT NULL,
    book      smallint NOT NULL,
    own_label boolean  NOT NULL,
    PRIMARY KEY (node, container)
) WITH (autovacuum_vacuum_cost_delay = 0);

-- A rollup sums the postings of one bucket of time: their amounts, and (_ms) their amounts times their times.
-- The state at T is the first sum up to T, and usage up to T is T times that, less the second.
-- other is the amount of the row's resource. So that most buckets need one row, that of gpu also has the holders, cpu and memory.
CREATE TABLE account_rollups (
    bucket     bigint   NOT NULL, -- its start
    account    integer  NOT NULL,
    level      smallint NOT NULL, -- 1 six hours here and one in the other rollups, 2 day, 3 month, 4 year, all in UTC; 5 all time
    book       smallint NOT NULL,
    resource   text COLLATE "C" NOT NULL,
    holders    bigint   NOT NULL,
    cpu        numeric  NOT NULL,
    memory     numeric  NOT NULL,
    other      numeric  NOT NULL,
    holders_ms numeric  NOT NULL,
    cpu_ms     numeric  NOT NULL,
    memory_ms  numeric  NOT NULL,
    other_ms   numeric  NOT NULL,
    PRIMARY KEY (level, bucket, account, book, resource)
) WITH (fillfactor = 90);

-- The same by label alone: the accounts have no owner. Level 5 holds the label totals.
CREATE TABLE label_rollups (LIKE account_rollups INCLUDING ALL) WITH (fillfactor = 50);

-- The same by cluster, queue and user, which most bills go by: the accounts have no label or tags.
CREATE TABLE user_rollups (LIKE account_rollups INCLUDING ALL) WITH (fillfactor = 90);

-- The same over all time, by application.
CREATE TABLE app_rollups (app integer NOT NULL, LIKE account_rollups) WITH (fillfactor = 90);
ALTER TABLE app_rollups DROP COLUMN bucket, DROP COLUMN level, ADD PRIMARY KEY (app, account, book, resource);

-- No plan depends on the sums, and ANALYZE would spend most of its time on them.
DO $$
DECLARE
    sums record;
BEGIN
    FOR sums IN SELECT attrelid::regclass AS rollup, attname FROM pg_attribute
        WHERE attrelid = ANY ('{account_rollups, label_rollups, user_rollups, app_rollups}'::regclass[]) AND atttypid = 'numeric'::regtype
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', sums.rollup, sums.attname);
    END LOOP;
END $$;

CREATE TABLE anomalies (
    id                text COLLATE "C" PRIMARY KEY,
    cluster           text COLLATE "C" NOT NULL,
    kind              text   NOT NULL,
    time              bigint NOT NULL,
    cause_source      text   NOT NULL,
    cause_id          text   NOT NULL,
    cause_sequence    bigint NOT NULL,
    raised_sequence   bigint NOT NULL,
    node              text COLLATE "C" NOT NULL,
    container         text COLLATE "C" NOT NULL,
    requested         jsonb, -- in cores, bytes and devices
    applied           jsonb,
    shortfall         jsonb,
    lost              jsonb,
    reason            text   NOT NULL,
    resolved_sequence bigint -- set once
);
CREATE INDEX anomalies_by_raising ON anomalies (raised_sequence, id);
CREATE INDEX anomalies_by_resolving ON anomalies (resolved_sequence, id) WHERE resolved_sequence IS NOT NULL;
CREATE INDEX open_anomalies ON anomalies (container, node) WHERE resolved_sequence IS NULL;

-- A size in the shape of a rollup's rows.
CREATE VIEW size_parts AS
SELECT s.id AS size, part.*
FROM sizes s, LATERAL (
    SELECT 'gpu'::text COLLATE "C" AS resource, 1::bigint AS holders, s.cpu, s.memory, coalesce(s.others -> 'gpu', '0')::bigint AS other
    UNION ALL
    SELECT key, 0, 0, 0, value::bigint FROM jsonb_each_text(s.others - 'gpu')
) part;

CREATE FUNCTION span_classes() RETURNS smallint[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16}'::smallint[];
