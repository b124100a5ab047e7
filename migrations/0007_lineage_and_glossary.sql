-- A link is kept once for each tool that reports it.
CREATE TABLE reported_upstreams (
    contract TEXT NOT NULL REFERENCES contracts (id),
    upstream TEXT NOT NULL REFERENCES contracts (id),
    source TEXT NOT NULL DEFAULT 'openlineage',
    job TEXT,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (contract, upstream, source)
);
INSERT INTO reported_upstreams (contract, upstream, seen_at)
SELECT contract, upstream, seen_at FROM observed_upstreams;
DROP TABLE observed_upstreams;
ALTER TABLE reported_upstreams RENAME TO observed_upstreams;
CREATE INDEX observed_upstreams_by_upstream ON observed_upstreams (upstream, contract);

-- The contracts that flowed into a table without a contract, or into a run that has not yet
-- named its outputs. A later event of the same team carries them on.
CREATE TABLE lineage_steps (
    team TEXT NOT NULL,
    -- A hash of the table's name or of the run's id.
    step TEXT NOT NULL,
    upstream TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (team, step, upstream)
);
CREATE INDEX lineage_steps_by_time ON lineage_steps (seen_at);

CREATE TABLE terms (
    slug TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    -- Copied from the newest revision. `names` has the name and the synonyms as slugs, each
    -- between bars, and `words` the definition in lower case.
    owner TEXT NOT NULL REFERENCES teams (slug),
    names TEXT NOT NULL,
    words TEXT NOT NULL
);

CREATE TABLE term_revisions (
    slug TEXT NOT NULL REFERENCES terms (slug),
    revision BIGINT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    definition TEXT NOT NULL,
    formula TEXT,
    synonyms TEXT NOT NULL,
    owner TEXT NOT NULL,
    reason TEXT,
    changed_by TEXT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (slug, revision)
);

-- Where current versions link to a term, which need not exist yet.
CREATE TABLE term_links (
    term TEXT NOT NULL,
    contract TEXT NOT NULL,
    -- Counts the contract's links. A path can be too long for a key.
    place BIGINT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (term, contract, place)
);
CREATE INDEX term_links_by_contract ON term_links (contract);

-- What current versions mean by a field's name, unless the name is too common to compare.
CREATE TABLE field_meanings (
    name TEXT NOT NULL,
    -- A hash of the term, the unit and the gist, by which a query steps over equal meanings.
    meaning BIGINT NOT NULL,
    contract TEXT NOT NULL,
    path TEXT NOT NULL,
    term TEXT,
    unit TEXT,
    gist TEXT,
    PRIMARY KEY (name, meaning, contract)
) /* clustered */;
CREATE INDEX field_meanings_by_contract ON field_meanings (contract, name);

-- A hash of the contract's rows in those two tables. Null until they have been written.
ALTER TABLE contracts ADD COLUMN meanings TEXT;
CREATE INDEX contracts_without_meanings ON contracts (id) WHERE meanings IS NULL;

ALTER TABLE notifications ADD COLUMN term TEXT;
