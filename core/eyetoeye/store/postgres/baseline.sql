-- The schema of format 19, where a PostgreSQL database starts. DuckDB's migrations explain the columns.
-- To change it, add a migration, which both stores run.

CREATE DOMAIN double AS float8;
CREATE DOMAIN tinyint AS int2;
CREATE DOMAIN utinyint AS int2;
CREATE DOMAIN ubigint AS numeric(20, 0);

CREATE SEQUENCE answer_numbers;
CREATE SEQUENCE assignment_ids;
CREATE SEQUENCE generation_ids;
CREATE SEQUENCE import_ids;
CREATE SEQUENCE item_keys;
CREATE SEQUENCE label_ids;
CREATE SEQUENCE rater_ids;
CREATE SEQUENCE sent_numbers;
CREATE SEQUENCE study_ids;

CREATE TABLE answers (
    id VARCHAR NOT NULL,
    number BIGINT NOT NULL DEFAULT nextval('answer_numbers'),
    study_id INTEGER NOT NULL,
    token VARCHAR NOT NULL,
    item_key BIGINT NOT NULL,
    rater_id INTEGER NOT NULL,
    person VARCHAR NOT NULL,
    choices JSON,
    skipped BOOLEAN NOT NULL,
    flagged BOOLEAN NOT NULL,
    note VARCHAR NOT NULL,
    seconds DOUBLE NOT NULL,
    judge_shown BOOLEAN NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    PRIMARY KEY (id)
);

CREATE TABLE assignments (
    token VARCHAR NOT NULL,
    id BIGINT NOT NULL DEFAULT nextval('assignment_ids'),
    study_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL,
    rater_id INTEGER NOT NULL,
    shown_first VARCHAR,
    stream VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    PRIMARY KEY (token)
);

CREATE TABLE batches (
    study_id INTEGER NOT NULL,
    rater_id INTEGER NOT NULL,
    file_id VARCHAR NOT NULL,
    batch_id VARCHAR
);

CREATE TABLE calls (
    id VARCHAR NOT NULL,
    study_id INTEGER NOT NULL,
    rater_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL,
    shown_first VARCHAR,
    repeat INTEGER NOT NULL,
    status VARCHAR NOT NULL,
    counts BOOLEAN NOT NULL,
    cause VARCHAR,
    error VARCHAR,
    prompt VARCHAR,
    reply VARCHAR,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cost DOUBLE,
    seconds DOUBLE,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    payer INTEGER,
    rowid BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY  -- DuckDB has it in every table
);

CREATE TABLE credentials (
    sha256 VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    person VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    CHECK (kind IN ('link', 'cookie'))
);

CREATE TABLE experiment_inputs (
    study_id INTEGER NOT NULL,
    role VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    body JSON NOT NULL,
    CHECK (role IN ('question', 'game', 'example', 'document'))
);

CREATE TABLE experiments (
    study_id INTEGER NOT NULL,
    setup JSON NOT NULL,
    arms JSON NOT NULL DEFAULT '[]',
    run JSON,
    stopped VARCHAR,
    published BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE generations (
    id BIGINT NOT NULL DEFAULT nextval('generation_ids'),
    study_id INTEGER NOT NULL,
    job VARCHAR NOT NULL,
    arm VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    move INTEGER NOT NULL,
    status VARCHAR NOT NULL,
    cause VARCHAR,
    cut_off BOOLEAN NOT NULL,
    unreadable BOOLEAN NOT NULL,
    correct BOOLEAN,
    solved BOOLEAN,
    scores JSON NOT NULL,
    helper VARCHAR,
    tokens BIGINT NOT NULL,
    cost DOUBLE,
    detail JSON NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    PRIMARY KEY (id)
);

CREATE TABLE given_again (
    study_id INTEGER NOT NULL,
    import_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL,
    label_id BIGINT,
    with_texts BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE imports (
    id INTEGER NOT NULL DEFAULT nextval('import_ids'),
    study_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    items BIGINT NOT NULL,
    labels BIGINT NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC')
);

CREATE TABLE items (
    key BIGINT NOT NULL DEFAULT nextval('item_keys'),
    study_id INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    prompt VARCHAR,
    response_a VARCHAR,
    response_b VARCHAR,
    reference VARCHAR,
    context VARCHAR,
    prompt_is_chat BOOLEAN NOT NULL DEFAULT false,
    response_a_is_chat BOOLEAN NOT NULL DEFAULT false,
    response_b_is_chat BOOLEAN NOT NULL DEFAULT false,
    reference_is_chat BOOLEAN NOT NULL DEFAULT false,
    tools JSON,
    model_a VARCHAR,
    model_b VARCHAR,
    metadata JSON NOT NULL DEFAULT '{}',
    position UBIGINT NOT NULL,
    cluster UBIGINT NOT NULL,
    length_a INTEGER,
    length_b INTEGER,
    formatting_a UTINYINT,
    formatting_b UTINYINT,
    removed_at TIMESTAMP,
    import_id INTEGER,
    filled_by INTEGER,
    PRIMARY KEY (key)
);

CREATE TABLE judges (
    rater_id INTEGER NOT NULL,
    study_id INTEGER NOT NULL,
    state VARCHAR NOT NULL,
    cause VARCHAR,
    problem VARCHAR,
    limits JSON NOT NULL,
    dropped VARCHAR[] NOT NULL DEFAULT '{}',
    version INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE labels (
    id BIGINT NOT NULL DEFAULT nextval('label_ids'),
    study_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL,
    rater_id INTEGER NOT NULL,
    criterion VARCHAR NOT NULL,
    value VARCHAR,
    status VARCHAR NOT NULL DEFAULT 'ok',
    shown_first VARCHAR,
    repeat INTEGER NOT NULL DEFAULT 0,
    rationale VARCHAR,
    stream VARCHAR,
    saw_judge BOOLEAN NOT NULL DEFAULT false,
    seconds DOUBLE,
    cost DOUBLE,
    source VARCHAR,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    import_id INTEGER,
    confidence DOUBLE,
    PRIMARY KEY (id),
    CHECK ((status = 'ok') = (value IS NOT NULL)),
    CHECK (shown_first IN ('a', 'b'))
);

CREATE TABLE ledger (
    study_id INTEGER NOT NULL,
    rater_id INTEGER NOT NULL,
    spender VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    spent DOUBLE NOT NULL,
    reserved DOUBLE NOT NULL,
    dearest DOUBLE NOT NULL
);

CREATE TABLE memberships (
    study_id INTEGER NOT NULL,
    person VARCHAR NOT NULL
);

CREATE TABLE migrations (
    version INTEGER,
    release VARCHAR
);

CREATE TABLE people (
    name VARCHAR NOT NULL,
    admin BOOLEAN NOT NULL,
    email VARCHAR,
    revoked BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE plans (
    study_id INTEGER NOT NULL,
    plan JSON NOT NULL
);

CREATE TABLE raters (
    id INTEGER NOT NULL DEFAULT nextval('rater_ids'),
    study_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    excluded BOOLEAN NOT NULL DEFAULT false,
    family VARCHAR[] NOT NULL DEFAULT '{}',
    settings JSON NOT NULL DEFAULT '{}',
    import_id INTEGER,
    away BOOLEAN DEFAULT false,
    PRIMARY KEY (id),
    CHECK (kind IN ('human', 'judge', 'gold'))
);

CREATE TABLE retired_criteria (
    study_id INTEGER NOT NULL,
    criterion VARCHAR NOT NULL
);

CREATE TABLE sent_items (
    number BIGINT NOT NULL DEFAULT nextval('sent_numbers'),
    study_id INTEGER NOT NULL,
    rater_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL
);

CREATE TABLE sign_in_names (
    study_id INTEGER NOT NULL,
    person VARCHAR NOT NULL,
    rater_id INTEGER NOT NULL
);

CREATE TABLE site (
    id VARCHAR NOT NULL,
    url VARCHAR
);

CREATE TABLE studies (
    id INTEGER NOT NULL DEFAULT nextval('study_ids'),
    name VARCHAR NOT NULL,
    task JSON NOT NULL,
    about VARCHAR NOT NULL DEFAULT '',
    seed BIGINT NOT NULL DEFAULT 0,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
    standard JSON DEFAULT '{}',
    finished BOOLEAN DEFAULT true
);

CREATE TABLE test_looks (
    study_id INTEGER NOT NULL,
    result JSON NOT NULL,
    created_at TIMESTAMP NOT NULL DEFAULT (now() AT TIME ZONE 'UTC')
);

CREATE TABLE trial_calls (
    study_id INTEGER NOT NULL,
    trial VARCHAR NOT NULL,
    call_id VARCHAR NOT NULL,
    reading JSON NOT NULL
);

CREATE TABLE tuning_items (
    study_id INTEGER NOT NULL,
    rater_id INTEGER NOT NULL,
    item_key BIGINT NOT NULL,
    import_id INTEGER
);

CREATE TABLE tunings (
    id BIGINT NOT NULL,
    study_id INTEGER NOT NULL,
    plan JSON NOT NULL,
    state VARCHAR NOT NULL,
    problem VARCHAR,
    result JSON
);

INSERT INTO site (id) VALUES (substr(md5(gen_random_uuid()::text), 1, 12));

CREATE UNIQUE INDEX study_names ON studies (name);
CREATE UNIQUE INDEX rater_names ON raters (study_id, name);
CREATE UNIQUE INDEX person_names ON people (name);
-- An item's id may be longer than an entry of a B-tree.
CREATE UNIQUE INDEX item_ids ON items (study_id, md5(id::text));
CREATE INDEX ON items USING hash (id);

-- DuckDB does without these, since it reads only the columns and row groups that a query needs.
CREATE INDEX ON labels (study_id);
CREATE INDEX ON labels (item_key);
CREATE INDEX ON labels (rater_id);
CREATE INDEX ON assignments (study_id, created_at);
CREATE INDEX ON answers (study_id);
CREATE INDEX ON answers (item_key);
CREATE INDEX ON calls (rater_id, item_key);
CREATE INDEX ON calls (id);
CREATE INDEX ON generations (study_id, id);

CREATE VIEW current_items AS SELECT * FROM items WHERE removed_at IS NULL;

CREATE VIEW current_labels AS
SELECT id, study_id, item_key, rater_id, criterion, value, status, shown_first, repeat, rationale, stream,
    saw_judge, seconds, cost, source, created_at, import_id, confidence, rater, kind, excluded
FROM (
    SELECT labels.*, raters.name AS rater, raters.kind, raters.excluded,
        max(labels.id) OVER question AS newest,
        max(CASE shown_first WHEN 'a' THEN labels.id ELSE 0 END) OVER question AS newest_a,
        max(CASE shown_first WHEN 'b' THEN labels.id ELSE 0 END) OVER question AS newest_b
    FROM labels JOIN raters ON raters.id = labels.rater_id
    WHERE NOT EXISTS (
        SELECT 1 FROM retired_criteria AS retired
        WHERE retired.study_id = labels.study_id AND retired.criterion = labels.criterion
    )
    WINDOW question AS (PARTITION BY labels.study_id, item_key, rater_id, criterion, repeat, raters.kind)
) AS ranked
WHERE id = newest OR (kind = 'judge' AND newest IN (newest_a, newest_b) AND id IN (newest_a, newest_b));

CREATE VIEW current_answers AS
SELECT study_id, token, item_key, rater_id,
    min(number) AS number,
    (array_agg(choices ORDER BY number DESC) FILTER (WHERE choices IS NOT NULL))[1] AS choices,
    bool_or(skipped) AND count(choices) = 0 AS skipped,
    (array_agg(flagged ORDER BY number DESC))[1] AS flagged,
    (array_agg(note ORDER BY number DESC))[1] AS note,
    max(seconds) AS seconds,
    max(created_at) AS changed_at
FROM answers
GROUP BY study_id, token, item_key, rater_id;

CREATE VIEW current_generations AS
SELECT * FROM generations
WHERE id IN (SELECT max(id) FROM generations GROUP BY study_id, job, arm, subject, move);
