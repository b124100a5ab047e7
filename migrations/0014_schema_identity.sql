-- What a schema is found by. For Avro it is a hash of the schema with its references resolved,
-- which the server fills in. For the others it is the hash of the normal form.
ALTER TABLE registry_schemas ADD COLUMN identity_hash TEXT;
UPDATE registry_schemas SET identity_hash = normal_fingerprint WHERE kind <> 'AVRO';
CREATE INDEX registry_schemas_by_identity ON registry_schemas (identity_hash, id);

-- As JSON, `metadata` and `ruleSet`.
ALTER TABLE registry_schemas ADD COLUMN annotations TEXT NOT NULL DEFAULT '{}';
-- As JSON, their defaults and overrides.
ALTER TABLE registry_subjects ADD COLUMN presets TEXT NOT NULL DEFAULT '{}';
ALTER TABLE registry_defaults ADD COLUMN presets TEXT NOT NULL DEFAULT '{}';

-- The server reads the stored schemas again, for their identities and for the contracts on them.
INSERT INTO settings (name, value)
SELECT 'schemas_to_read_again', '' WHERE EXISTS (SELECT 1 FROM registry_schemas);
