-- A row is never removed, so that no id is given twice.
CREATE TABLE registry_schemas (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- Null once its last version is permanently deleted.
    source TEXT,
    -- A JSON list of {name, subject, version}.
    refs TEXT NOT NULL,
    -- Hashes of the type, the references, and the text as sent or in its normal form.
    -- They are not unique: another registry may have held one schema under two ids.
    fingerprint TEXT NOT NULL,
    normal_fingerprint TEXT NOT NULL
);
CREATE INDEX registry_schemas_by_fingerprint ON registry_schemas (fingerprint, id);
CREATE INDEX registry_schemas_by_normal_form ON registry_schemas (normal_fingerprint, id);

-- A subject has a row from its first version, setting or binding.
CREATE TABLE registry_subjects (
    name TEXT PRIMARY KEY,
    owner TEXT REFERENCES teams (slug),
    contract TEXT REFERENCES contracts (id),
    -- The highest version that is not deleted.
    latest BIGINT,
    -- Its own settings. Null stands for the registry's.
    level TEXT,
    level_since BIGINT,
    normalizes BIGINT,
    mode TEXT,
    -- When NONE ends on a bound subject, and the level that then comes back.
    none_until BIGINT,
    level_before TEXT
);
CREATE INDEX registry_subjects_by_contract ON registry_subjects (contract, name);
CREATE INDEX registry_subjects_by_owner ON registry_subjects (owner, name);
CREATE INDEX registry_subjects_by_level ON registry_subjects (level, name);

CREATE TABLE registry_versions (
    subject TEXT NOT NULL REFERENCES registry_subjects (name),
    version BIGINT NOT NULL,
    id BIGINT NOT NULL REFERENCES registry_schemas (id),
    deleted BIGINT NOT NULL,
    -- The number of the bound contract's publish that took this schema in.
    publish BIGINT,
    registered_by TEXT NOT NULL,
    registered_at BIGINT NOT NULL,
    PRIMARY KEY (subject, version)
);
CREATE INDEX registry_versions_by_id ON registry_versions (id, subject, version);

CREATE TABLE registry_references (
    subject TEXT NOT NULL,
    version BIGINT NOT NULL,
    -- The schema that refers to that version.
    id BIGINT NOT NULL REFERENCES registry_schemas (id),
    PRIMARY KEY (subject, version, id)
);
CREATE INDEX registry_references_by_id ON registry_references (id);

-- One row.
CREATE TABLE registry_defaults (
    level TEXT NOT NULL,
    level_since BIGINT,
    normalizes BIGINT,
    mode TEXT NOT NULL,
    -- Counts permanent deletes, by which each replica knows when to empty its cache.
    erasures BIGINT NOT NULL
);
INSERT INTO registry_defaults (level, mode, erasures) VALUES ('BACKWARD', 'READWRITE', 0);

-- As JSON, the registry's schemas that are laid over the text. They count in the digest.
ALTER TABLE documents ADD COLUMN overlay TEXT;

-- The server reads the contracts that are there already, and binds the subjects that they name.
INSERT INTO settings (name, value)
SELECT 'subjects_to_bind', '' WHERE EXISTS (SELECT 1 FROM contracts);
