-- The newest value of each thing that runs on production measure, for each object and server.
CREATE TABLE observations (
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- Stands for the columns down to the promise, and for the source where each has its own value.
    identity TEXT NOT NULL,
    -- These four are empty where the report did not say.
    object TEXT NOT NULL,
    server TEXT NOT NULL,
    origin TEXT NOT NULL,
    promise TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    -- For every kind, the lower is the worse.
    value BIGINT NOT NULL,
    note TEXT,
    checked_at BIGINT NOT NULL,
    PRIMARY KEY (contract, identity)
) /* clustered */;

-- The place that the tool reported, as JSON.
ALTER TABLE check_results ADD COLUMN origin TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN object TEXT;

-- Evidence about data that a later version moved or dropped. An undo brings it back.
CREATE TABLE shelved_evidence (
    contract TEXT NOT NULL REFERENCES contracts (id),
    -- The number of the last version that it counted for.
    version BIGINT NOT NULL,
    -- A JSON list.
    items TEXT NOT NULL,
    shelved_at BIGINT NOT NULL,
    PRIMARY KEY (contract, version)
);

CREATE TABLE incident_causes (
    incident BIGINT NOT NULL REFERENCES incidents (id),
    -- A hash of the object, the server and the check or promise.
    identity TEXT NOT NULL,
    state TEXT NOT NULL,
    object TEXT,
    server TEXT,
    check_name TEXT,
    message TEXT NOT NULL,
    opened_at BIGINT NOT NULL,
    ended_at BIGINT,
    ending TEXT,
    PRIMARY KEY (incident, identity)
);

-- `measures` kept one value for a whole contract. The runs still tell each server's and source's.
CREATE TABLE measured (
    contract TEXT NOT NULL,
    server TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    value BIGINT,
    note TEXT,
    checked_at BIGINT NOT NULL
);

INSERT INTO measured
SELECT contract, server, source, kind, value, note, checked_at FROM (
    SELECT r.contract, COALESCE(r.server, '') AS server, r.source, k.kind, r.checked_at,
        CASE k.kind
            WHEN 'reached' THEN CASE WHEN r.error IS NULL THEN 1 ELSE 0 END
            WHEN 'data_time' THEN r.data_updated_at
            WHEN 'rows' THEN r.rows
            ELSE r.completeness END AS value,
        CASE WHEN k.kind = 'reached' THEN r.error END AS note
    FROM runs r CROSS JOIN (
        SELECT 'reached' AS kind UNION ALL SELECT 'data_time'
        UNION ALL SELECT 'rows' UNION ALL SELECT 'completeness') k
    WHERE r.production = 1
) all_kinds WHERE value IS NOT NULL;

INSERT INTO measured
SELECT m.contract, COALESCE(r.server, ''), COALESCE(r.source, 'api'), m.kind, m.value, m.note,
    m.checked_at
FROM measures m
LEFT JOIN runs r ON r.contract = m.contract AND r.checked_at = m.checked_at AND r.production = 1
WHERE r.id IS NULL OR m.kind = 'rows_in_period';

INSERT INTO observations
SELECT contract, kind || ' ' || LENGTH(server) || ' ' || server || source, '', server, '', '', kind,
    source, value, note, checked_at
FROM (
    SELECT measured.*, ROW_NUMBER() OVER (
        PARTITION BY contract, server, source, kind ORDER BY checked_at DESC, value) AS place
    FROM measured
) ranked WHERE place = 1;

INSERT INTO observations
SELECT contract, 'seen ' || server, '', server, '', '', 'seen', '', 1, NULL, MAX(checked_at)
FROM measured GROUP BY contract, server;

-- Until the next report, a contract is no better than it was.
INSERT INTO observations
SELECT id, 'carried', '', '', '', '', 'carried', '', 1, health, checked_at
FROM contracts WHERE checked_at IS NOT NULL AND health <> 'healthy';

INSERT INTO incident_causes (incident, identity, state, message, opened_at)
SELECT id, 'carried', CASE WHEN cause = 'stale' THEN 'stale' ELSE 'failing' END, summary, opened_at
FROM incidents WHERE state = 'open' AND origin = 'health';

DROP TABLE measured;
DROP TABLE measures;

-- The server goes through the contracts, to list their tables' names and judge their health anew.
INSERT INTO timers (kind, subject, due_at)
SELECT 'review_health', '', MIN(health_since) FROM contracts HAVING COUNT(*) > 0;
