-- One set of migrations serves SQLite and PostgreSQL, so columns are TEXT, BIGINT or BYTEA.
-- A time is milliseconds since 1970 in UTC. A flag is 0 or 1.

-- Numbers come from here, not from sequences, which can commit out of order.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('events', 0);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE teams (
    slug TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    governance BIGINT NOT NULL,
    platform BIGINT NOT NULL,
    -- A JSON list of the identity provider's groups whose people are members.
    provider_groups TEXT NOT NULL DEFAULT '[]',
    created_at BIGINT NOT NULL,
    deleted_at BIGINT
);

CREATE TABLE people (
    id BIGINT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    admin BIGINT NOT NULL,
    active BIGINT NOT NULL DEFAULT 1,
    password_hash TEXT,
    -- Who the person is at the identity provider, and a JSON list of their groups there.
    issuer TEXT,
    subject TEXT,
    provider_groups TEXT NOT NULL DEFAULT '[]',
    -- Raising it ends all the person's sessions.
    session_generation BIGINT NOT NULL DEFAULT 0,
    failed_sign_ins BIGINT NOT NULL DEFAULT 0,
    locked_until BIGINT,
    signed_in_at BIGINT,
    created_at BIGINT NOT NULL,
    UNIQUE (issuer, subject)
);

CREATE TABLE memberships (
    team TEXT NOT NULL REFERENCES teams (slug),
    person BIGINT NOT NULL REFERENCES people (id),
    -- It came with a group at the identity provider, and goes with it.
    from_provider BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (team, person)
);
CREATE INDEX memberships_by_person ON memberships (person);

-- One-time links to choose a password. The set-up link has no person yet.
CREATE TABLE invitations (
    hash TEXT PRIMARY KEY,
    person BIGINT REFERENCES people (id),
    expires_at BIGINT NOT NULL
);
CREATE INDEX invitations_by_person ON invitations (person);

CREATE TABLE tokens (
    id BIGINT PRIMARY KEY,
    team TEXT NOT NULL REFERENCES teams (slug),
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    read_only BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT,
    revoked_at BIGINT
);
CREATE INDEX tokens_by_team ON tokens (team, id);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

-- The audit log. Timelines and comment threads are views of it, and the search index follows it.
CREATE TABLE events (
    number BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    team TEXT,
    contract TEXT,
    proposal BIGINT,
    request BIGINT,
    summary TEXT NOT NULL,
    comment TEXT
);
CREATE INDEX events_by_contract ON events (contract, number) WHERE contract IS NOT NULL;
CREATE INDEX events_by_proposal ON events (proposal, number) WHERE proposal IS NOT NULL;
CREATE INDEX events_by_request ON events (request, number) WHERE request IS NOT NULL;

-- What the clock must do next for one proposal, contract or subscription.
CREATE TABLE timers (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (kind, subject)
);
CREATE INDEX timers_by_time ON timers (due_at);
