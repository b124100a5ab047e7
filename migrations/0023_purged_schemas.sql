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
