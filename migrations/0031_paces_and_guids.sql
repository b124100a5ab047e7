-- Channels with one URL share a pace, which has the id of the first of them.
ALTER TABLE channels ADD COLUMN pace BIGINT NOT NULL DEFAULT 0;
UPDATE channels SET pace = (SELECT MIN(other.id) FROM channels other WHERE other.address = channels.address);
CREATE INDEX channels_by_host ON channels (host);
-- The first failure since the channel last took a message.
ALTER TABLE channels ADD COLUMN failing_since BIGINT;

-- Until when no replica may call a URL.
CREATE TABLE paces (
    id BIGINT PRIMARY KEY,
    quiet_until BIGINT NOT NULL
);
CREATE INDEX paces_by_time ON paces (quiet_until);

-- What a schema's GUID is made from. It is random, since a purge changes the text and not the GUID.
ALTER TABLE registry_schemas ADD COLUMN guid_seed TEXT NOT NULL DEFAULT '';
UPDATE registry_schemas SET guid_seed = CAST(random() AS TEXT);
