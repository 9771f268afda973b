CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

INSERT INTO meta VALUES ('format', '1');

-- `run` is what callers see and `state` is what its owner needs to carry on, both JSON.
-- The other columns repeat parts of `run`, to be searched and listed.
CREATE TABLE agent_runs (
    id         TEXT PRIMARY KEY,
    cwd        TEXT NOT NULL,
    title      TEXT NOT NULL,
    status     TEXT NOT NULL,
    session_id TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    run        TEXT NOT NULL,
    state      TEXT NOT NULL
) STRICT;

CREATE INDEX runs_by_age ON agent_runs (created_at, id);
CREATE INDEX runs_by_change ON agent_runs (updated_at);
CREATE INDEX runs_by_workspace ON agent_runs (cwd, created_at);
CREATE INDEX runs_by_session ON agent_runs (session_id);
CREATE INDEX live_runs ON agent_runs (status) WHERE status IN ('running', 'waiting');

-- `anchor` is where the row ends in claude's session, for rewinding the conversation.
-- `output` is a step's whole output, if `entry` holds only its start.
CREATE TABLE agent_events (
    id     INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES agent_runs ON DELETE CASCADE,
    seq    INTEGER NOT NULL,
    rev    INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    parent INTEGER,
    kind   TEXT NOT NULL,
    step   INTEGER,
    anchor TEXT,
    entry  TEXT NOT NULL,
    output TEXT
) STRICT;

CREATE UNIQUE INDEX events_in_order ON agent_events (run_id, seq);
CREATE INDEX events_by_change ON agent_events (run_id, rev);
CREATE INDEX events_by_step ON agent_events (run_id, step) WHERE step IS NOT NULL;

-- `closed` says why a card is no longer open.
CREATE TABLE cards (
    run_id TEXT NOT NULL REFERENCES agent_runs ON DELETE CASCADE,
    id     TEXT NOT NULL,
    closed TEXT,
    card   TEXT NOT NULL,
    PRIMARY KEY (run_id, id)
) STRICT;

-- Money was spent whether or not the run is kept, so these rows outlive it.
CREATE TABLE spend (
    run_id                      TEXT NOT NULL,
    cwd                         TEXT NOT NULL,
    at                          INTEGER NOT NULL,
    model                       TEXT NOT NULL,
    input_tokens                INTEGER NOT NULL,
    output_tokens               INTEGER NOT NULL,
    cache_read_input_tokens     INTEGER NOT NULL,
    cache_creation_input_tokens INTEGER NOT NULL,
    cost_usd                    REAL NOT NULL
) STRICT;

CREATE INDEX spend_by_time ON spend (at);
CREATE INDEX spend_by_run ON spend (run_id);

CREATE TABLE workspaces (
    path      TEXT PRIMARY KEY,
    open      INTEGER NOT NULL,
    opened_at INTEGER NOT NULL
) STRICT;

-- `fingerprint` covers what executed when the folder was trusted. It is null if the user said no.
CREATE TABLE trust (
    path        TEXT PRIMARY KEY,
    fingerprint TEXT
) STRICT;

CREATE TABLE saved_rules (
    workspace TEXT NOT NULL,
    rule      TEXT NOT NULL,
    PRIMARY KEY (workspace, rule)
) STRICT;
