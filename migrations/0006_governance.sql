-- The reviews that an open proposal needs.
CREATE TABLE pii_holds (
    proposal BIGINT NOT NULL REFERENCES proposals (number),
    review BIGINT NOT NULL REFERENCES pii_reviews (id) ON DELETE CASCADE,
    PRIMARY KEY (proposal, review)
);
CREATE INDEX pii_holds_by_review ON pii_holds (review, proposal);

-- One row for each subscription of another team that covers personal data.
CREATE TABLE access_reviews (
    id BIGINT PRIMARY KEY,
    subscription BIGINT NOT NULL UNIQUE REFERENCES subscriptions (id) ON DELETE CASCADE,
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- The purpose, the JSON list of paths and the usage terms that the decision is about.
    purpose TEXT NOT NULL,
    fields TEXT NOT NULL,
    terms TEXT,
    state TEXT NOT NULL,
    comment TEXT,
    decided_by TEXT,
    decided_at BIGINT,
    opened_at BIGINT NOT NULL
);
CREATE INDEX access_reviews_by_contract ON access_reviews (contract, id);
CREATE INDEX access_reviews_by_state ON access_reviews (state, id);

CREATE INDEX events_by_team ON events (team, number) WHERE team IS NOT NULL;
CREATE INDEX notifications_by_contract ON notifications (contract, id);
