-- Another catalog, which shows our contracts on its tables.
CREATE TABLE destinations (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    token TEXT NOT NULL,
    environment TEXT,
    -- JSON: which of its instances, services or connections each host is.
    instances TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Raised by whatever calls for sending everything again.
    revision BIGINT NOT NULL DEFAULT 1,
    -- What the queues below take into account. Only the holder of the lease writes to them.
    followed_revision BIGINT NOT NULL DEFAULT 0,
    followed_event BIGINT NOT NULL DEFAULT 0,
    -- How far the search for tables that show what we no longer know of has got. Null once it has ended.
    sweep TEXT,
    -- Counts the leases, so that a replica can tell that it has lost its own.
    lease BIGINT NOT NULL DEFAULT 0,
    -- The end of the lease, or of a rate limit.
    busy_until BIGINT NOT NULL DEFAULT 0,
    -- When the queues next have work, or the wait after a failure ends.
    due_at BIGINT,
    failures BIGINT NOT NULL DEFAULT 0,
    failing_since BIGINT,
    last_error TEXT,
    last_error_at BIGINT,
    UNIQUE (kind, url)
);

-- The first queue: contracts whose tables are to be matched.
CREATE TABLE destination_contracts (
    destination BIGINT NOT NULL REFERENCES destinations (id),
    contract TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (destination, contract)
);
CREATE INDEX destination_contracts_by_time ON destination_contracts (destination, due_at, contract);

-- One object of a contract on one server, and what it matches.
CREATE TABLE destination_tables (
    destination BIGINT NOT NULL REFERENCES destinations (id),
    contract TEXT NOT NULL,
    -- A hash of the object, the server and the address.
    home TEXT NOT NULL,
    address TEXT NOT NULL,
    asset TEXT,
    -- Why it is not shown. Null if it is.
    problem TEXT,
    search_at BIGINT NOT NULL,
    PRIMARY KEY (destination, contract, home)
);
CREATE INDEX destination_tables_by_asset ON destination_tables (destination, asset);
CREATE INDEX destination_tables_by_contract ON destination_tables (contract);
CREATE INDEX destination_tables_with_problems ON destination_tables (destination, contract, home)
    WHERE problem IS NOT NULL;

-- The second queue: the other catalog's tables. A row comes before the first write, and goes once
-- everything is taken back. It holds no state to send: that is worked out at each attempt.
CREATE TABLE destination_assets (
    destination BIGINT NOT NULL REFERENCES destinations (id),
    asset TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    -- A hash of what it showed at `sent_at`. Null where that is not known.
    sent TEXT,
    sent_at BIGINT,
    -- This server's address at that time. By it, its links are known after the address has changed.
    sent_from TEXT,
    failures BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (destination, asset)
);
CREATE INDEX destination_assets_by_time ON destination_assets (destination, due_at);
