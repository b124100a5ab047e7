-- The author's word for the kind of data, which governance's category no longer replaces.
ALTER TABLE pii_reviews ADD COLUMN declared_as TEXT;
UPDATE pii_reviews SET declared_as = SUBSTR(reason, 44, LENGTH(reason) - 44)
WHERE reason LIKE 'The contract declares it as personal data: %.';

-- A rejection that stands, and whose subject has changed since.
ALTER TABLE pii_reviews ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;

-- The first review of the same field, under whatever name it had.
ALTER TABLE pii_reviews ADD COLUMN first_id BIGINT NOT NULL DEFAULT 0;
UPDATE pii_reviews SET first_id = firsts.id
FROM (SELECT contract, path, MIN(id) AS id FROM pii_reviews GROUP BY contract, path) AS firsts
WHERE firsts.contract = pii_reviews.contract AND firsts.path = pii_reviews.path;

-- The review of an access outlives its subscription.
CREATE TABLE kept_access_reviews (
    id BIGINT PRIMARY KEY,
    subscription BIGINT NOT NULL,
    contract TEXT NOT NULL REFERENCES contracts (id),
    team TEXT NOT NULL REFERENCES teams (slug),
    name TEXT NOT NULL,
    -- The purpose, the JSON list of paths and the usage terms that the decision is about.
    purpose TEXT NOT NULL,
    fields TEXT NOT NULL,
    terms TEXT,
    state TEXT NOT NULL,
    changed BIGINT NOT NULL DEFAULT 0,
    comment TEXT,
    decided_by TEXT,
    decided_at BIGINT,
    opened_at BIGINT NOT NULL,
    -- When the access ended, or another review took this one's place.
    closed_at BIGINT
);
INSERT INTO kept_access_reviews (id, subscription, contract, team, name, purpose, fields, terms,
    state, comment, decided_by, decided_at, opened_at)
SELECT a.id, a.subscription, a.contract, s.team, s.name, a.purpose, a.fields, a.terms,
    a.state, a.comment, a.decided_by, a.decided_at, a.opened_at
FROM access_reviews a JOIN subscriptions s ON s.id = a.subscription;
DROP TABLE access_reviews;
ALTER TABLE kept_access_reviews RENAME TO access_reviews;
CREATE UNIQUE INDEX one_open_access_review ON access_reviews (subscription) WHERE closed_at IS NULL;
CREATE INDEX access_reviews_by_contract ON access_reviews (contract, id);
CREATE INDEX access_reviews_by_reader ON access_reviews (contract, team, name, id);
CREATE INDEX access_reviews_by_state ON access_reviews (state, id);
CREATE INDEX access_reviews_by_contract_and_state ON access_reviews (contract, state, id);

-- Earlier decisions join the history of their team's access.
UPDATE events SET about_team = (
    SELECT MIN(slug) FROM teams WHERE events.summary LIKE '%` of ' || slug || ' to `%'
)
WHERE kind = 'access.decided';

-- Only the server can follow a field through its renames, to its decisions and its rejection.
INSERT INTO settings (name, value)
SELECT 'decisions_to_restore', '' WHERE EXISTS (SELECT 1 FROM pii_reviews);
