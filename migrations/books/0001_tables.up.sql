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
    last_digest bytea   NOT NULL DEFAULT '',
    retired     boolean NOT NULL DEFAULT false -- a rebuild has replaced these tables
);
INSERT INTO checkpoint DEFAULT VALUES;

-- Dictionaries: repeated text is stored once. Ids are given out in order of first use.

CREATE TABLE containers (
    id      bigint PRIMARY KEY,
    name    text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    CONSTRAINT containers_by_name UNIQUE (name, cluster)
);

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
    records        bigint NOT NULL DEFAULT 0,
    first_sequence bigint,
    last_sequence  bigint,
    first_time     bigint, -- of the events applied, voids apart
    last_time      bigint
) WITH (fillfactor = 50);

CREATE TYPE event_type AS ENUM (
    'node.added', 'node.updated', 'node.removed', 'container.requested', 'container.reserved', 'container.allocated',
    'container.updated', 'container.released', 'resources.added', 'resources.removed', 'label.configured',
    'queue.configured', 'cluster.configured', 'event.voided');

CREATE TYPE outcome AS ENUM ('applied', 'duplicate', 'conflict', 'rejected', 'stays_void', 'nothing_to_void');

-- One row for each record, never changed. Columns are ordered by width, to leave no padding.
CREATE TABLE journal (
    sequence     bigint PRIMARY KEY,
    kafka_offset bigint  NOT NULL,
    recorded_at  bigint  NOT NULL,
    time         bigint  NOT NULL, -- recorded_at, if rejected
    identity     bigint,           -- a hash of cluster, source and id; the record itself settles a collision
    container    bigint,           -- what the event is about, or for a void, what the voided event was about
    voids        bigint,
    node         integer,          -- likewise, unless it is about a container
    origin       integer NOT NULL,
    type         event_type,
    outcome      outcome NOT NULL,
    hash         bytea   NOT NULL,
    name         text,
    record       bytea   NOT NULL
);
-- No plan depends on these, and ANALYZE would spend most of its time on them.
ALTER TABLE journal ALTER record SET STATISTICS 0, ALTER hash SET STATISTICS 0;
CREATE INDEX journal_by_identity ON journal (identity);
CREATE INDEX journal_by_container ON journal (container) WHERE container IS NOT NULL;
CREATE INDEX journal_by_node ON journal (node) WHERE node IS NOT NULL;
CREATE INDEX journal_by_voided ON journal (voids) WHERE voids IS NOT NULL;
CREATE INDEX journal_by_time ON journal USING brin (time int8_minmax_multi_ops) WITH (autosummarize = on);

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

-- A posting changes a book by sign times a size. A span, over which a node or container stays the same, is an opening
-- posting and perhaps a closing one. A wrong posting is never changed, but repeated with the other sign.
CREATE TABLE postings (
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
    by_node    boolean  NOT NULL, -- it is for a container, but its record is about the container's node
    sign       smallint NOT NULL,
    -- 0 for an opening. For a closing, the least n from 1 such that the span is shorter than 4^(7+n) ms. The spans that
    -- cover an instant are found by reading each class only as far past the instant as its spans can be long.
    span_class smallint NOT NULL
);
-- Times are indexed coarsely. A key that repeats is stored once, which makes an index about a quarter of the size.
CREATE FUNCTION minute_of(milliseconds bigint) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN milliseconds / 60000;
CREATE FUNCTION day_of(milliseconds bigint) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN milliseconds / 86400000;
CREATE INDEX postings_by_sequence ON postings (sequence);
CREATE INDEX postings_by_time ON postings (span_class, minute_of(time));
CREATE INDEX postings_by_node_events ON postings (container) WHERE by_node;
CREATE INDEX postings_by_app ON postings (app) WHERE app <> 0;
-- With open_spans, this finds every span that a node has ever had, for half the entries of a full index.
CREATE INDEX endings_by_node ON postings (node, day_of(time)) WHERE node <> 0 AND (span_class <> 0 OR sign < 0);

-- The records that are about a container or made a posting for it. Its postings are found through these, which
-- spares them an index.
CREATE VIEW container_records AS
SELECT container, sequence FROM journal WHERE container IS NOT NULL
UNION ALL
SELECT container, sequence FROM postings WHERE by_node;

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
    level      smallint NOT NULL, -- 1 hour, 2 day, 3 month, 4 year, all in UTC; 5 all time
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
) WITH (fillfactor = 80);

-- The same by label alone: the accounts have no owner. Level 5 holds the label totals.
CREATE TABLE label_rollups (LIKE account_rollups INCLUDING ALL) WITH (fillfactor = 50);

-- The same by cluster, queue and user, which most bills go by: the accounts have no label or tags.
CREATE TABLE user_rollups (LIKE account_rollups INCLUDING ALL) WITH (fillfactor = 80);

-- The same over all time, by application.
CREATE TABLE app_rollups (app integer NOT NULL, LIKE account_rollups) WITH (fillfactor = 80);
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
