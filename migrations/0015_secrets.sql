-- Wrong passwords count for an address whether or not it has an account, so the wait tells nothing.
CREATE TABLE sign_in_attempts (
    -- A hash, since people also type their password into the wrong box.
    address TEXT PRIMARY KEY,
    failures BIGINT NOT NULL,
    last_at BIGINT NOT NULL
);
CREATE INDEX sign_in_attempts_by_time ON sign_in_attempts (last_at);
ALTER TABLE people DROP COLUMN failed_sign_ins;
ALTER TABLE people DROP COLUMN locked_until;

-- A document that loses a secret gets another digest, in every row that names it.
CREATE INDEX versions_by_digest ON versions (digest);
CREATE INDEX proposals_by_digest ON proposals (digest);
CREATE INDEX proposals_by_base_digest ON proposals (base_digest);
CREATE INDEX products_by_digest ON products (digest);

-- The server redacts what is stored, before it answers anybody.
INSERT INTO settings (name, value)
SELECT 'secrets_to_redact', '' WHERE EXISTS (SELECT 1 FROM events);
