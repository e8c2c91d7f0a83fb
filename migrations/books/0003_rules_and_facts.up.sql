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
    cluster  text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL
);
CREATE INDEX facts_by_type ON facts (type, cluster, sequence);

-- Up to this offset the chain was made by a release that believed every record's timestamp and sequence header. A replay must too.
ALTER TABLE checkpoint ADD trusted_offset bigint NOT NULL DEFAULT 0;
UPDATE checkpoint SET trusted_offset = next_offset;
