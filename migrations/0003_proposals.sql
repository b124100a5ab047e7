CREATE TABLE proposals (
    number BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    state TEXT NOT NULL,
    revision BIGINT NOT NULL,
    digest TEXT NOT NULL REFERENCES documents (digest),
    version TEXT NOT NULL,
    base_digest TEXT NOT NULL REFERENCES documents (digest),
    base_version TEXT NOT NULL,
    meaning_changed TEXT NOT NULL,
    -- For lists and the record. A release works the changes out again from the documents.
    changes TEXT NOT NULL,
    git_ref TEXT,
    reason TEXT,
    notes TEXT,
    release_at BIGINT,
    release_missed BIGINT NOT NULL DEFAULT 0,
    opened_at BIGINT NOT NULL,
    notice_started_at BIGINT NOT NULL,
    notice_ends_at BIGINT NOT NULL,
    notice_end_told BIGINT NOT NULL DEFAULT 0,
    active_at BIGINT NOT NULL,
    closed_at BIGINT,
    -- Where each team stood when the proposal closed.
    final_consumers TEXT
);
CREATE INDEX proposals_by_contract ON proposals (contract, state, number);
CREATE INDEX proposals_by_state ON proposals (state, number);

-- One row for each team that a proposal asks.
CREATE TABLE questions (
    proposal BIGINT NOT NULL REFERENCES proposals (number),
    team TEXT NOT NULL REFERENCES teams (slug),
    -- A hash of the breaking changes that affect the team. The answer holds for these alone.
    fingerprint TEXT NOT NULL,
    summary TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    reminded_at BIGINT,
    answer TEXT,
    comment TEXT,
    needs_until BIGINT,
    answered_by TEXT,
    answered_at BIGINT,
    waiver TEXT,
    PRIMARY KEY (proposal, team)
);
CREATE INDEX questions_by_team ON questions (team, proposal);

CREATE TABLE requests (
    number BIGINT PRIMARY KEY,
    contract TEXT NOT NULL REFERENCES contracts (id),
    team TEXT NOT NULL REFERENCES teams (slug),
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    proposal BIGINT REFERENCES proposals (number),
    opened_at BIGINT NOT NULL
);
CREATE INDEX requests_by_contract ON requests (contract, number);

CREATE TABLE notifications (
    id BIGINT PRIMARY KEY,
    -- A team's slug, or '@admins'.
    audience TEXT NOT NULL,
    kind TEXT NOT NULL,
    contract TEXT NOT NULL,
    proposal BIGINT,
    request BIGINT,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    read_at BIGINT
);
CREATE INDEX notifications_by_audience ON notifications (audience, id);
CREATE INDEX unread_notifications ON notifications (audience) WHERE read_at IS NULL;
