CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- A hash of the report, so that one sent twice counts once.
    digest TEXT NOT NULL,
    source TEXT NOT NULL,
    server TEXT,
    production BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    passed BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    checked_at BIGINT NOT NULL,
    data_updated_at BIGINT,
    UNIQUE (contract, digest)
);
CREATE INDEX runs_by_time ON runs (contract, checked_at);

-- The newest result of each check on production.
CREATE TABLE check_results (
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- A hash of the source, server, name and path.
    identity TEXT NOT NULL,
    source TEXT NOT NULL,
    server TEXT,
    name TEXT NOT NULL,
    path TEXT,
    severity TEXT NOT NULL,
    passed BIGINT,
    checked_at BIGINT NOT NULL,
    PRIMARY KEY (contract, identity)
);

CREATE TABLE incidents (
    id BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    state TEXT NOT NULL,
    cause TEXT NOT NULL,
    summary TEXT NOT NULL,
    -- A JSON list of the teams that were told.
    teams TEXT NOT NULL,
    opened_at BIGINT NOT NULL,
    resolved_at BIGINT
);
CREATE INDEX incidents_by_contract ON incidents (contract, id);
