-- Where a team wants its notices.
CREATE TABLE channels (
    id BIGINT PRIMARY KEY,
    team TEXT NOT NULL REFERENCES teams (slug),
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    -- A mail address, or a URL. A URL is a secret.
    address TEXT NOT NULL,
    -- The URL's host and port. Empty for mail.
    host TEXT NOT NULL,
    -- Signs the calls of a webhook.
    secret TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX channels_by_team ON channels (team, id);

-- One notice on its way to one recipient. It outlives its channel, as a record.
CREATE TABLE deliveries (
    notification BIGINT NOT NULL REFERENCES notifications (id),
    -- A mail address, or the id of a channel that has a URL.
    recipient TEXT NOT NULL,
    host TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Null for mail to a member or an admin.
    channel BIGINT,
    audience TEXT NOT NULL,
    proposal BIGINT,
    -- The same for every attempt and every recipient of the notice.
    event TEXT NOT NULL,
    state TEXT NOT NULL,
    -- The next attempt, or the end of the lease while one is under way. Null once it is over.
    due_at BIGINT,
    -- A JSON list of times and errors.
    attempts TEXT NOT NULL DEFAULT '[]',
    -- Of the last attempt.
    error TEXT,
    finished_at BIGINT,
    PRIMARY KEY (notification, recipient)
);
CREATE INDEX deliveries_by_time ON deliveries (due_at, notification) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_by_audience ON deliveries (audience, notification);
CREATE INDEX deliveries_by_proposal ON deliveries (proposal, audience) WHERE proposal IS NOT NULL;
CREATE INDEX deliveries_by_end ON deliveries (finished_at) WHERE finished_at IS NOT NULL;

-- The secret in the address of a team's calendar feed. Every member may look it up.
CREATE TABLE calendars (
    team TEXT PRIMARY KEY REFERENCES teams (slug),
    secret TEXT NOT NULL UNIQUE
);
