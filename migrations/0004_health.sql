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
    rows BIGINT,
    -- In millionths of a percent.
    completeness BIGINT,
    error TEXT,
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
    failed_rows BIGINT,
    -- A retired check keeps its row for a while, so that a late result cannot bring it back.
    retired BIGINT NOT NULL DEFAULT 0,
    checked_at BIGINT NOT NULL,
    PRIMARY KEY (contract, identity)
);

-- The newest value of each thing that runs on production measure.
CREATE TABLE measures (
    contract TEXT NOT NULL REFERENCES contracts (id),
    kind TEXT NOT NULL,
    value BIGINT NOT NULL,
    note TEXT,
    checked_at BIGINT NOT NULL,
    PRIMARY KEY (contract, kind)
);

-- The runs on production by the hour. These outlive the runs themselves.
CREATE TABLE run_hours (
    contract TEXT NOT NULL REFERENCES contracts (id),
    hour BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    passed BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    fewest_rows BIGINT,
    greatest_age_seconds BIGINT,
    PRIMARY KEY (contract, hour)
);

-- Each lasts until the next starts. A promise is 1 if kept, 0 if broken and null if not measured.
CREATE TABLE health_periods (
    contract TEXT NOT NULL REFERENCES contracts (id),
    started_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    freshness BIGINT,
    volume BIGINT,
    completeness BIGINT,
    availability BIGINT,
    PRIMARY KEY (contract, started_at)
);

CREATE TABLE health_settings (
    contract TEXT PRIMARY KEY REFERENCES contracts (id),
    result_lifetime TEXT NOT NULL,
    public_badge BIGINT NOT NULL
);

-- The names, in lower case, by which other tools' results find a contract.
CREATE TABLE table_names (
    name TEXT NOT NULL,
    contract TEXT NOT NULL REFERENCES contracts (id),
    PRIMARY KEY (name, contract)
);
CREATE INDEX table_names_by_contract ON table_names (contract);

CREATE TABLE unmatched_results (
    -- A hash of the team, the source and the table.
    identity TEXT PRIMARY KEY,
    team TEXT NOT NULL REFERENCES teams (slug),
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    checks BIGINT NOT NULL,
    reason TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX unmatched_results_by_time ON unmatched_results (seen_at);

-- What OpenLineage events show a contract to be built from.
CREATE TABLE observed_upstreams (
    contract TEXT NOT NULL REFERENCES contracts (id),
    upstream TEXT NOT NULL REFERENCES contracts (id),
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (contract, upstream)
);
CREATE INDEX observed_upstreams_by_upstream ON observed_upstreams (upstream, contract);

CREATE TABLE incidents (
    id BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- The contract's owner when it opened.
    owner TEXT NOT NULL REFERENCES teams (slug),
    state TEXT NOT NULL,
    origin TEXT NOT NULL,
    cause TEXT NOT NULL,
    summary TEXT NOT NULL,
    -- A JSON list of the affected teams.
    teams TEXT NOT NULL,
    reporting_team TEXT,
    proposal BIGINT,
    -- What people say it cost. Without it, the time that it was open counts.
    stated_minutes BIGINT,
    opened_at BIGINT NOT NULL,
    resolved_at BIGINT
);
CREATE INDEX incidents_by_contract ON incidents (contract, id);
CREATE INDEX incidents_by_time ON incidents (opened_at);

-- Which events of the audit log make up an incident's timeline.
CREATE TABLE incident_events (
    incident BIGINT NOT NULL REFERENCES incidents (id),
    event BIGINT NOT NULL,
    PRIMARY KEY (incident, event)
);
