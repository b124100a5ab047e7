-- Authors' texts, byte for byte, under their SHA-256. Never changed or deleted.
CREATE TABLE documents (
    digest TEXT PRIMARY KEY,
    source BYTEA NOT NULL
);

CREATE TABLE contracts (
    id TEXT PRIMARY KEY,
    -- The id in lower case. The two databases fold case differently, so the server does it.
    folded_id TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL REFERENCES teams (slug),
    offered_to TEXT REFERENCES teams (slug),
    -- Copied from the current version, for lists.
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    health TEXT NOT NULL,
    health_since BIGINT NOT NULL,
    checked_at BIGINT,
    data_updated_at BIGINT,
    recent_runs TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX contracts_by_owner ON contracts (owner, id);
CREATE INDEX contracts_by_offer ON contracts (offered_to) WHERE offered_to IS NOT NULL;

CREATE TABLE versions (
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- Counts the contract's publishes.
    number BIGINT NOT NULL,
    version TEXT NOT NULL,
    revision BIGINT NOT NULL,
    -- Versions of one line are compatible. A breaking change starts the next line.
    line BIGINT NOT NULL,
    digest TEXT NOT NULL REFERENCES documents (digest),
    state TEXT NOT NULL,
    sunset_at BIGINT,
    replaces BIGINT,
    changes TEXT NOT NULL,
    proposal BIGINT,
    emergency_reason TEXT,
    undo_reason TEXT,
    published_by TEXT NOT NULL,
    published_at BIGINT NOT NULL,
    PRIMARY KEY (contract, number),
    UNIQUE (contract, version, revision)
);
CREATE UNIQUE INDEX one_current_version ON versions (contract) WHERE state = 'current';

-- The upstream contract need not exist yet.
CREATE TABLE upstreams (
    contract TEXT NOT NULL REFERENCES contracts (id),
    upstream TEXT NOT NULL,
    PRIMARY KEY (contract, upstream)
);
CREATE INDEX upstreams_by_upstream ON upstreams (upstream, contract);

CREATE TABLE subscriptions (
    id BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    team TEXT NOT NULL REFERENCES teams (slug),
    name TEXT NOT NULL,
    purpose TEXT NOT NULL,
    -- A JSON list of paths. An empty one means all fields.
    fields TEXT NOT NULL,
    version TEXT NOT NULL,
    -- The contract whose `upstream` list made this subscription.
    downstream TEXT,
    created_at BIGINT NOT NULL,
    confirmed_at BIGINT NOT NULL,
    UNIQUE (contract, team, name)
);
CREATE INDEX subscriptions_by_team ON subscriptions (team, id);

CREATE TABLE pii_reviews (
    id BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Whether it is about the current version, an open proposal, or neither any more.
    stage TEXT NOT NULL,
    -- What the field seems to hold. Null unless it is a suspicion.
    suspected_as TEXT,
    -- Declared by the contract, or found by governance to be personal data.
    confirmed BIGINT NOT NULL,
    reason TEXT NOT NULL,
    renewal BIGINT NOT NULL DEFAULT 0,
    legal_basis TEXT,
    retention TEXT,
    handling TEXT,
    category TEXT,
    meaning TEXT,
    -- A hash of the type, classification and meaning that the decision was about.
    reviewed_as TEXT NOT NULL,
    state TEXT NOT NULL,
    comment TEXT,
    decided_by TEXT,
    decided_at BIGINT,
    opened_at BIGINT NOT NULL
);
CREATE INDEX pii_reviews_by_contract ON pii_reviews (contract, id);
CREATE INDEX pii_reviews_by_state ON pii_reviews (state, id);
