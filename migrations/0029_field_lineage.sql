-- A table or view that one source of one team builds from contracts' fields.
CREATE TABLE built_tables (
    -- A hash of the report and the address.
    id TEXT PRIMARY KEY,
    -- A hash of the team, and of the source's kind and name.
    report TEXT NOT NULL,
    team TEXT NOT NULL,
    -- The last part of its name, in lower case.
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    contract TEXT REFERENCES contracts (id),
    object TEXT,
    reader TEXT,
    -- The names of its columns, those too that come from no contract.
    column_names TEXT NOT NULL,
    -- A hash of what was last reported, so that the same again writes no link.
    digest TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX built_tables_by_report ON built_tables (report);
CREATE INDEX built_tables_by_name ON built_tables (name);
CREATE INDEX built_tables_by_contract ON built_tables (contract, id);
CREATE INDEX built_tables_by_time ON built_tables (seen_at);

-- A contract's field, and what it does for a built table.
CREATE TABLE field_links (
    built TEXT NOT NULL REFERENCES built_tables (id),
    -- A hash of the rest as it was reported. A path can be too long for a key.
    id TEXT NOT NULL,
    upstream TEXT NOT NULL,
    upstream_path TEXT NOT NULL,
    -- `column`, `rows`, or `others` for the columns that are not listed.
    part TEXT NOT NULL,
    column_name TEXT,
    -- The column's path in the table's contract.
    path TEXT,
    flow TEXT NOT NULL,
    through TEXT NOT NULL,
    -- Null while it is in the table's latest report.
    last_seen_at BIGINT,
    PRIMARY KEY (built, id)
) /* clustered */;
CREATE INDEX field_links_by_upstream ON field_links (upstream);
CREATE INDEX field_links_by_time ON field_links (last_seen_at) WHERE last_seen_at IS NOT NULL;

-- What OpenLineage's events have said of a job. It is kept as it was said, since the job that
-- builds its input may report later.
CREATE TABLE lineage_jobs (
    team TEXT NOT NULL,
    -- A hash of its namespace and name.
    id TEXT NOT NULL,
    job TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (team, id)
);
CREATE INDEX lineage_jobs_by_time ON lineage_jobs (seen_at);

CREATE TABLE lineage_job_inputs (
    team TEXT NOT NULL,
    -- As in `built_tables`.
    name TEXT NOT NULL,
    job TEXT NOT NULL,
    PRIMARY KEY (team, name, job),
    FOREIGN KEY (team, job) REFERENCES lineage_jobs (team, id)
) /* clustered */;
CREATE INDEX lineage_job_inputs_by_job ON lineage_job_inputs (team, job);
