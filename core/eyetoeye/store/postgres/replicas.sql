-- What a file's owner has in memory, and a server's processes must share. A backup to a file needs none of it.
-- This file runs with each migration.

-- See Database.stamp.
CREATE TABLE IF NOT EXISTS live_stamps (
    name varchar PRIMARY KEY,
    stamp uuid NOT NULL DEFAULT gen_random_uuid()
);

-- See leases.py.
CREATE TABLE IF NOT EXISTS live_leases (
    kind varchar,
    key varchar,
    holder varchar NOT NULL,
    progress varchar NOT NULL,  -- JSON: what the holder last reported
    renewed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (kind, key)
) WITH (fillfactor = 50);

-- See queue/replicas.py.
CREATE TABLE IF NOT EXISTS live_queues (
    study_id integer,
    adjudicating boolean,
    stamp varchar NOT NULL,  -- the queue's, when its leases were last worked out from the assignments
    plan varchar NOT NULL,   -- a digest of the plan at that time
    turn bigint NOT NULL,    -- counts the transactions since
    PRIMARY KEY (study_id, adjudicating)
);

-- Each save changes a row. With room in its page, and no index on `turn`, that needs no vacuum.
CREATE TABLE IF NOT EXISTS live_workloads (
    study_id integer,
    adjudicating boolean,
    rater integer,
    turn bigint NOT NULL,
    lease_ends float8 NOT NULL,  -- seconds since 1970, by the server's clock
    state varchar NOT NULL,      -- JSON: leases, and whether the person is there
    PRIMARY KEY (study_id, adjudicating, rater)
) WITH (fillfactor = 50);

CREATE INDEX IF NOT EXISTS answers_in_order ON answers (study_id, number);
