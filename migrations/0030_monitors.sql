-- The part of the data that a result speaks for. Null for all of it.
ALTER TABLE runs ADD COLUMN part TEXT;
ALTER TABLE check_results ADD COLUMN part TEXT;

-- One process of `countersign monitor`.
CREATE TABLE monitors (
    id TEXT PRIMARY KEY,
    -- The team of its token.
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    -- The teams whose contracts it takes.
    owners TEXT NOT NULL,
    state TEXT NOT NULL,
    -- 0 for a single run that nobody has promised to repeat.
    watches BIGINT NOT NULL,
    without_connection BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at BIGINT NOT NULL,
    -- Null once it has expired.
    expires_at BIGINT
);
CREATE INDEX monitors_by_team ON monitors (team, name);

-- The checking of one contract on one server. With an empty contract, the finding of readers.
CREATE TABLE monitor_tasks (
    contract TEXT NOT NULL,
    server TEXT NOT NULL,
    -- Null while it is leased, unless a new version has come meanwhile.
    due_at BIGINT,
    holder TEXT,
    finished_at BIGINT,
    outcome TEXT,
    -- How many runs before the last had the same outcome.
    repeats BIGINT NOT NULL DEFAULT 0,
    -- What the last run left for the next.
    memo TEXT,
    -- Since when no monitor has covered it.
    unwatched_at BIGINT,
    PRIMARY KEY (contract, server)
) /* clustered */;
CREATE INDEX monitor_tasks_by_holder ON monitor_tasks (holder);

CREATE TABLE monitor_covers (
    monitor TEXT NOT NULL REFERENCES monitors (id),
    contract TEXT NOT NULL,
    server TEXT NOT NULL,
    PRIMARY KEY (monitor, contract, server),
    FOREIGN KEY (contract, server) REFERENCES monitor_tasks (contract, server)
) /* clustered */;
CREATE INDEX monitor_covers_by_task ON monitor_covers (contract, server);
