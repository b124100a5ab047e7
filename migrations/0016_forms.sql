-- What an event changed, and whose that is. `team` is the actor's own, which an admin may lack.
ALTER TABLE events ADD COLUMN about TEXT;
ALTER TABLE events ADD COLUMN about_team TEXT;
UPDATE events SET about_team = (
    SELECT MIN(slug) FROM teams
    WHERE events.summary || ' ' LIKE CASE events.kind
        WHEN 'team.created' THEN 'created the team ' || slug || ' '
        WHEN 'team.joined' THEN '% to ' || slug || ' '
        WHEN 'team.left' THEN '% from ' || slug || ' '
        WHEN 'token.created' THEN '%` for ' || slug || ' '
        WHEN 'token.revoked' THEN '%` of ' || slug || ' '
        WHEN 'contract.published' THEN 'published % for ' || slug || ' '
        ELSE '% of ' || slug || ' %' END
    OR (events.kind = 'team.changed' AND (
        events.summary LIKE 'renamed ' || slug || ' from %'
        OR events.summary LIKE 'gave ' || slug || ' the %'
        OR events.summary LIKE 'took the % role from ' || slug))
)
WHERE kind IN (
    'team.created', 'team.changed', 'team.joined', 'team.left', 'token.created', 'token.revoked',
    'channel.added', 'channel.removed', 'channel.tested', 'calendar.reset', 'calendar.removed',
    'contract.published', 'proposal.waived', 'subscription.started', 'subscription.changed',
    'subscription.confirmed', 'subscription.ended'
);
CREATE INDEX events_by_about ON events (about, number) WHERE about IS NOT NULL;
CREATE INDEX events_by_about_team ON events (about_team, number) WHERE about_team IS NOT NULL;

-- The answer to a form, kept briefly so that a double click gets it again.
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    -- Encrypted with a key that only the request holds. NULL while the form is being worked on.
    answer BYTEA,
    expires_at BIGINT NOT NULL
);
CREATE INDEX receipts_by_expiry ON receipts (expires_at);
