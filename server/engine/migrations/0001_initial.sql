CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

INSERT INTO meta VALUES ('format', '1');

-- `run` is what callers see and `state` is what its owner needs to carry on, both JSON.
-- The other columns repeat parts of `run`, to be searched and listed. `own` is 0 for an imported run.
CREATE TABLE agent_runs (
    id         TEXT PRIMARY KEY,
    cwd        TEXT NOT NULL,
    title      TEXT NOT NULL,
    status     TEXT NOT NULL,
    session_id TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    run        TEXT NOT NULL,
    state      TEXT NOT NULL,
    own        INTEGER NOT NULL
) STRICT;

CREATE INDEX runs_by_age ON agent_runs (own, created_at, id);
CREATE INDEX runs_by_change ON agent_runs (updated_at);
CREATE INDEX runs_by_workspace ON agent_runs (cwd, created_at);
CREATE INDEX runs_by_session ON agent_runs (session_id);
CREATE INDEX live_runs ON agent_runs (status) WHERE status IN ('running', 'waiting');

-- `anchor` is where the row ends in claude's session, for rewinding the conversation.
-- `output` is a step's whole output, or an imported row's whole text, if `entry` holds only its start.
-- `kind`, `step`, `changed_files` and `starts_agent` repeat parts of `entry`, to find rows by.
CREATE TABLE agent_events (
    id            INTEGER PRIMARY KEY,
    run_id        TEXT NOT NULL REFERENCES agent_runs ON DELETE CASCADE,
    seq           INTEGER NOT NULL,
    rev           INTEGER NOT NULL,
    at            INTEGER NOT NULL,
    parent        INTEGER,
    kind          TEXT NOT NULL,
    step          INTEGER,
    changed_files INTEGER NOT NULL,
    starts_agent  INTEGER NOT NULL,
    anchor        TEXT,
    entry         TEXT NOT NULL,
    output        TEXT
) STRICT;

CREATE UNIQUE INDEX events_in_order ON agent_events (run_id, seq);
CREATE INDEX events_by_change ON agent_events (run_id, rev);
CREATE INDEX events_by_step ON agent_events (run_id, step) WHERE step IS NOT NULL;
CREATE INDEX events_by_thread ON agent_events (run_id, parent, seq) WHERE parent IS NOT NULL;
CREATE INDEX checkpoints ON agent_events (run_id, seq) WHERE changed_files;
CREATE INDEX sub_agents ON agent_events (run_id, seq) WHERE starts_agent;

-- Its rowid is that of the row in `agent_events`. It holds terms that Belay has cut, and no text.
CREATE VIRTUAL TABLE search USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars './_-'"
);

CREATE TRIGGER unindex AFTER DELETE ON agent_events BEGIN
    DELETE FROM search WHERE rowid = old.id;
END;

-- A row outlives its run, so that a deleted run is not imported again unasked.
-- `stamp` is the state of the files from which the run's rows were made. It is null if Belay recorded them itself.
CREATE TABLE sessions (
    id     TEXT PRIMARY KEY,
    run_id TEXT REFERENCES agent_runs ON DELETE SET NULL,
    stamp  TEXT
) STRICT;

CREATE INDEX sessions_by_run ON sessions (run_id);

-- `name` is a path in the session's folder, or empty for its transcript. `cursor` says how far the file was read.
CREATE TABLE session_files (
    id      INTEGER PRIMARY KEY,
    run_id  TEXT NOT NULL REFERENCES agent_runs ON DELETE CASCADE,
    session TEXT NOT NULL,
    name    TEXT NOT NULL,
    cursor  TEXT NOT NULL,
    UNIQUE (session, name)
) STRICT;

CREATE INDEX files_by_run ON session_files (run_id);

CREATE TABLE session_text (
    id   INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES session_files ON DELETE CASCADE,
    lz4  BLOB NOT NULL
) STRICT;

CREATE INDEX text_by_file ON session_text (file);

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
