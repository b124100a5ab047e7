-- What an upgrade hid on a guess, until its owner has decided. It may be a secret.
CREATE TABLE suspects (
    -- Empty for the texts that belong to no contract.
    contract TEXT NOT NULL,
    tag TEXT NOT NULL,
    value TEXT NOT NULL,
    -- What the texts have now, and what they had there.
    stand_in TEXT NOT NULL,
    written BYTEA NOT NULL,
    -- The words around the stand-in, in one of those texts.
    context TEXT NOT NULL,
    told BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (contract, tag)
);

-- The values that an owner has declared to be no secrets.
CREATE TABLE allowed_values (
    contract TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (contract, digest)
);
