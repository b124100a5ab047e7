-- For each new contract: about ten discovered readers, and the tables that are built from its fields.
BEGIN;
CREATE TEMPORARY TABLE fresh (n BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, team TEXT NOT NULL,
    a TEXT NOT NULL, b TEXT NOT NULL, c TEXT NOT NULL);
INSERT INTO fresh VALUES :contracts;
CREATE TEMPORARY TABLE crew (n BIGINT PRIMARY KEY, slug TEXT NOT NULL);
INSERT INTO crew VALUES :teams;
-- Of five sources, three are query logs.
CREATE TEMPORARY TABLE tools AS
WITH RECURSIVE twenty (k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM twenty WHERE k < 19)
SELECT k, CASE WHEN k = 0 THEN 'subscribed' WHEN k % 5 = 0 THEN 'own' WHEN k % 5 = 1 THEN 'unclaimed'
    ELSE 'occasional' END AS state, CASE WHEN k % 5 < 2 THEN 1 ELSE 0 END AS is_listed
FROM twenty;
ANALYZE fresh;
ANALYZE crew;
ANALYZE tools;

INSERT INTO reader_sources (id, reporter, identity, kind, name, reported_at, complete_at, statements, unread)
SELECT k + 1, 'platform', CAST(k AS TEXT), CASE is_listed WHEN 1 THEN 'metabase' ELSE 'query_log' END,
    'source ' || CAST(k AS TEXT), :now, :now, 1000, 0
FROM tools WHERE 1 = 1 ON CONFLICT DO NOTHING;
INSERT INTO counters VALUES ('reader_sources', 20), ('readers', 0) ON CONFLICT DO NOTHING;

-- A contract has 0, 5, 10, 15 or 20. Source by source, so that one contract's rows lie far apart.
-- The first is the dashboard that has a subscription.
CREATE TEMPORARY TABLE found AS
SELECT ROW_NUMBER() OVER (ORDER BY k, fresh.n) AS place, k, id, state, is_listed, fresh.team AS owner,
    CASE state WHEN 'subscribed' THEN crew.slug WHEN 'own' THEN fresh.team END AS team,
    CASE k WHEN 0 THEN 'dashboard' ELSE 'reader ' || CAST(fresh.n % 997 * 20 + k AS TEXT) END AS name,
    id || '.' || CASE k % 3 WHEN 0 THEN 'total' WHEN 1 THEN a ELSE b END AS one,
    id || '.' || CASE k % 2 WHEN 0 THEN 'id' ELSE c END AS other
FROM fresh CROSS JOIN tools JOIN crew ON crew.n = (fresh.n * 7 + 1) % :team_count
WHERE k < fresh.n % 5 * 5;
INSERT INTO readers (id, source, contract, reader_key, name, kind, attribution, trace, found_at,
    is_assigned, team, state, standing, was_unclaimed, fields, last_read_at, due_at, audience, news)
SELECT counter.value + place, k + 1, id, found.name, found.name,
    CASE is_listed WHEN 1 THEN 'dashboard' ELSE 'user' END,
    COALESCE('{"team":"' || team || '"}', '{}'),
    '{"fields":{"' || one || '":{"seen_at":":today","last_read_at":":today"},"'
        || other || '":{"seen_at":":today","last_read_at":":today"}}}',
    :now, 0, team, state, is_listed, CASE state WHEN 'unclaimed' THEN 1 ELSE 0 END,
    '["' || one || '","' || other || '"]', :now, :now + 2592000000,
    CASE state WHEN 'subscribed' THEN team WHEN 'unclaimed' THEN owner END, 0
FROM found JOIN counters counter ON counter.name = 'readers' ORDER BY place;
UPDATE counters SET value = value + (SELECT COUNT(*) FROM found) WHERE name = 'readers';
INSERT INTO source_contracts (contract, source) SELECT id, k + 1 FROM found ORDER BY id, k;
INSERT INTO timers SELECT 'readers', id, :now + 2592000000 FROM fresh WHERE n % 5 > 0
ON CONFLICT DO NOTHING;

-- Each feeds five columns of a table without a contract, and two fields of what is built from it.
INSERT INTO built_tables (id, report, team, name, address, contract, object, column_names, digest, seen_at)
SELECT 'mart ' || id, team, team, 'mart_' || id, '{"name":"mart_' || id || '"}', NULL, NULL,
    '["id","total","' || a || '","' || b || '","' || c || '"]', '', :now FROM fresh
UNION ALL SELECT 'own ' || id, team, team, id, '{"name":"' || id || '"}', id, id, '["id","total"]', '', :now
FROM fresh JOIN upstreams u ON u.contract = fresh.id;
INSERT INTO field_links (built, id, upstream, upstream_path, part, column_name, path, flow, through)
SELECT 'mart ' || id, field, id, id || '.' || field, 'column', field, NULL, 'copied', '[]' FROM (
    SELECT id, CASE k WHEN 0 THEN 'id' WHEN 1 THEN 'total' WHEN 2 THEN a WHEN 3 THEN b ELSE c END AS field
    FROM fresh CROSS JOIN tools WHERE k < 5) AS five
UNION ALL SELECT 'own ' || id, field, upstream, upstream || '.' || field, 'column', field,
    id || '.' || field, 'computed', '[]'
FROM fresh JOIN upstreams u ON u.contract = fresh.id
CROSS JOIN (SELECT 'id' AS field UNION ALL SELECT 'total') AS two;
INSERT INTO observed_upstreams (contract, upstream, source, seen_at)
SELECT id, upstream, 'discovered', :now FROM fresh JOIN upstreams u ON u.contract = fresh.id;

DROP TABLE fresh;
DROP TABLE crew;
DROP TABLE tools;
DROP TABLE found;
COMMIT;
