-- Null unless a value was purged from the schema. As JSON, what has become of the texts in its
-- metadata and rules, by the hash of each as it was.
ALTER TABLE registry_schemas ADD COLUMN replaced TEXT;

-- The hashes that a schema has had, once a purge has changed it or a schema that it refers to.
CREATE TABLE registry_forms (
    id BIGINT NOT NULL REFERENCES registry_schemas (id),
    identity_hash TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (id, identity_hash, fingerprint)
);
CREATE INDEX registry_forms_by_identity ON registry_forms (identity_hash, id);

-- The values that were purged, to be taken out of what is sent in later. None can be read.
CREATE TABLE purged_values (
    -- `contract` or `subject`, and its id or name. A row outlives a subject that is deleted.
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    number BIGINT NOT NULL,
    salt TEXT NOT NULL,
    -- Of the value in lower case: its bytes, 16 bits of a rolling hash, and its SHA-256.
    length BIGINT NOT NULL,
    sieve BIGINT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (kind, name, number)
);
