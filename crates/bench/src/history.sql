-- For each new contract: its owner, about two subscriptions, and ten daily runs.
BEGIN;
CREATE TEMPORARY TABLE fresh (n BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, team TEXT NOT NULL);
INSERT INTO fresh VALUES :contracts;
CREATE TEMPORARY TABLE crew (n BIGINT PRIMARY KEY, slug TEXT NOT NULL);
INSERT INTO crew VALUES :teams;
CREATE TEMPORARY TABLE ten (k BIGINT PRIMARY KEY);
INSERT INTO ten VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
ANALYZE fresh;
ANALYZE crew;
ANALYZE ten;

UPDATE contracts SET owner = fresh.team, health = 'healthy', health_since = :now - 864000000,
    checked_at = :now, data_updated_at = :now,
    recent_runs = '["healthy","healthy","healthy","healthy","healthy","healthy","healthy","healthy","healthy","healthy"]'
FROM fresh WHERE fresh.id = contracts.id;
UPDATE subscriptions SET team = fresh.team FROM fresh WHERE fresh.id = subscriptions.downstream;

-- A contract has 0, 1, 2, 3 or 3 readers beside those built from it. Every team reads the first.
CREATE TEMPORARY TABLE readers AS
SELECT ROW_NUMBER() OVER (ORDER BY id, slug) AS place, id, slug FROM (
    SELECT fresh.id, crew.slug FROM fresh CROSS JOIN ten
    JOIN crew ON crew.n = (fresh.n * 7 + k * 3 + 1) % :team_count
    WHERE k < fresh.n % 5 AND k < 3
    UNION ALL SELECT fresh.id, crew.slug FROM fresh CROSS JOIN crew WHERE fresh.n = 0
) AS pairs;
INSERT INTO counters VALUES ('subscriptions', 0), ('notifications', 0), ('runs', 0)
ON CONFLICT DO NOTHING;
INSERT INTO subscriptions (id, contract, team, name, purpose, fields, version, created_at, confirmed_at)
SELECT c.value + place, id, slug, 'dashboard', 'The weekly report.', '["' || id || '.total"]',
    '1.0.0', :now, :now
FROM readers JOIN counters c ON c.name = 'subscriptions';
INSERT INTO timers SELECT 'confirmation', CAST(c.value + place AS TEXT), :now + 31536000000
FROM readers JOIN counters c ON c.name = 'subscriptions';
INSERT INTO notifications (id, audience, kind, contract, title, body, created_at)
SELECT c.value + place, slug, 'published', id, id || ' 1.0.0 was published', 'A field was added.', :now
FROM readers JOIN counters c ON c.name = 'notifications';
UPDATE counters SET value = value + (SELECT COUNT(*) FROM readers)
WHERE name IN ('subscriptions', 'notifications');

-- Day by day, as they would have come in, so that one contract's rows lie far apart.
CREATE TEMPORARY TABLE reports AS
SELECT ROW_NUMBER() OVER (ORDER BY k DESC, n) AS place, id, team, :now - k * 86400000 AS at
FROM fresh CROSS JOIN ten;
INSERT INTO runs (id, contract, digest, source, production, outcome, passed, failed, checked_at,
    data_updated_at, rows)
SELECT c.value + place, id, CAST(at AS TEXT), 'dbt', 1, 'healthy', 3, 0, at, at, 120000
FROM reports JOIN counters c ON c.name = 'runs';
INSERT INTO events (number, at, kind, actor, team, contract, summary)
SELECT c.value + place, at, 'run.reported', 'token ci', team, id, 'reported 3 checks from dbt, 0 failed'
FROM reports JOIN counters c ON c.name = 'events';
UPDATE counters SET value = value + (SELECT COUNT(*) FROM reports) WHERE name IN ('runs', 'events');
INSERT INTO run_hours (contract, hour, runs, passed, failed, fewest_rows, greatest_age_seconds)
SELECT id, at - at % 3600000, 1, 3, 0, 120000, 0 FROM reports;
INSERT INTO check_results (contract, identity, source, name, path, severity, passed, checked_at)
SELECT id, CAST(k AS TEXT), 'dbt', 'check ' || CAST(k AS TEXT), id || '.id', 'error', 1, :now
FROM fresh CROSS JOIN ten WHERE k < 3;
INSERT INTO observations (contract, identity, object, server, origin, promise, kind, source, value, checked_at)
SELECT id, kind, id, '', '', '', kind, 'dbt', value, :now FROM fresh CROSS JOIN (
    SELECT 'seen' AS kind, 1 AS value UNION ALL SELECT 'reached', 1 UNION ALL SELECT 'checked', 1
    UNION ALL SELECT 'data_time', :now UNION ALL SELECT 'rows', 120000) AS measured;
INSERT INTO health_periods (contract, started_at, state, freshness, availability)
SELECT id, :now - 864000000, 'healthy', 1, 1 FROM fresh;
INSERT INTO timers SELECT 'health', id, :now + 86400001 FROM fresh
UNION ALL SELECT 'roll_up', id, :now + 86400000 FROM fresh;

DROP TABLE fresh;
DROP TABLE crew;
DROP TABLE ten;
DROP TABLE readers;
DROP TABLE reports;
COMMIT;
