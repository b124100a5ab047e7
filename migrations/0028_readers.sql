-- Where readers were looked for. Two teams' sources of one name are two sources.
CREATE TABLE reader_sources (
    id BIGINT PRIMARY KEY,
    -- The team that reports it. Empty for an admin in no team.
    reporter TEXT NOT NULL,
    -- Stands for the reporter, the team that it reports for, the kind and the name.
    identity TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    -- How far back its history reaches, over all its reports.
    since BIGINT,
    reported_at BIGINT NOT NULL,
    -- Its last complete report, which renews all its readers without a write to any.
    complete_at BIGINT,
    -- The time that its last complete report stated for itself. An older report is not taken.
    as_of BIGINT,
    statements BIGINT NOT NULL,
    unread BIGINT NOT NULL
);
CREATE INDEX reader_sources_by_time ON reader_sources (reported_at);

-- The contracts of which a source has ever shown a read.
CREATE TABLE source_contracts (
    contract TEXT NOT NULL REFERENCES contracts (id),
    source BIGINT NOT NULL REFERENCES reader_sources (id),
    PRIMARY KEY (contract, source)
);

-- One for each reader of a source and each contract that it reads.
CREATE TABLE readers (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL REFERENCES reader_sources (id),
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- The hash of what its source knows it by.
    reader_key TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT,
    -- JSON: what its source says of its team, and the counts and times of its reads.
    attribution TEXT NOT NULL,
    trace TEXT NOT NULL,
    found_at BIGINT NOT NULL,

    -- What people have decided.
    claimed_by TEXT,
    claim_reason TEXT,
    -- A platform team or an admin made the claim, so no team can challenge it.
    is_assigned BIGINT NOT NULL,
    disowned_by TEXT,
    purpose TEXT,
    -- The team that muted it. Empty if the producer has set it aside.
    dismissed_for TEXT,
    reason TEXT,
    dismissed_by TEXT,
    dismissed_at BIGINT,

    -- What follows from all that, until `due_at`.
    team TEXT,
    state TEXT NOT NULL,
    standing BIGINT NOT NULL,
    -- It has held changes up without a team, so the producer hears if a team mutes it.
    was_unclaimed BIGINT NOT NULL,
    -- A JSON list of paths. An empty one means all fields.
    fields TEXT NOT NULL,
    last_read_at BIGINT,
    due_at BIGINT NOT NULL,
    -- The team whose digest it belongs in, and a number that rose when it came to belong there.
    audience TEXT,
    news BIGINT NOT NULL,
    UNIQUE (source, contract, reader_key)
);
CREATE INDEX readers_by_name ON readers (contract, name);
CREATE INDEX readers_by_contract ON readers (contract, state, id);
CREATE INDEX readers_by_time ON readers (contract, due_at);
CREATE INDEX readers_by_team ON readers (team, id);
CREATE INDEX readers_by_state ON readers (state, id);
CREATE INDEX readers_by_kind ON readers (kind, id);
CREATE INDEX readers_to_tell ON readers (audience, news);

ALTER TABLE subscriptions ADD COLUMN origin TEXT NOT NULL DEFAULT 'declared';
-- The name of the readers that it was made for. It stays when the team adopts it.
ALTER TABLE subscriptions ADD COLUMN reader TEXT;
ALTER TABLE subscriptions ADD COLUMN last_read_at BIGINT;
CREATE INDEX subscriptions_by_reader ON subscriptions (contract, reader);
CREATE INDEX subscriptions_by_name ON subscriptions (contract, name);

-- When the newest dbt manifest that builds it was generated.
ALTER TABLE contracts ADD COLUMN manifest_at BIGINT;

-- JSON: the readers that a proposal broke when it closed, and for which no team was asked.
ALTER TABLE proposals ADD COLUMN final_unasked TEXT;

-- Its last digest, and the greatest `news` in it.
ALTER TABLE teams ADD COLUMN readers_told_at BIGINT;
ALTER TABLE teams ADD COLUMN readers_told BIGINT NOT NULL DEFAULT 0;
