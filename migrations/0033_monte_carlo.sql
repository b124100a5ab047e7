-- An alert of Monte Carlo, as its webhook has told of it.
CREATE TABLE alerts (
    number BIGINT PRIMARY KEY,
    -- Monte Carlo's own.
    id TEXT NOT NULL UNIQUE,
    -- The name of its check, which never changes.
    name TEXT NOT NULL,
    url TEXT,
    status TEXT,
    resolved BIGINT NOT NULL,
    -- The status of a repeated message that would have opened or resolved it.
    ignored_status TEXT,
    -- Later with each message, whatever the clock says.
    changed_at BIGINT NOT NULL
);

CREATE TABLE alert_tables (
    alert BIGINT NOT NULL REFERENCES alerts (number),
    name TEXT NOT NULL,
    -- Empty for the whole table.
    field TEXT NOT NULL,
    -- Each contract whose health it has moved, as JSON.
    contracts TEXT NOT NULL,
    -- Why it matched none when it was last reported.
    reason TEXT,
    -- 1 until health has the alert's last change.
    due BIGINT NOT NULL,
    PRIMARY KEY (alert, name, field)
);
CREATE INDEX alert_tables_by_due ON alert_tables (due, alert);

-- A hash of each message. A message has no time of its own, so none is ever forgotten.
CREATE TABLE alert_messages (
    digest TEXT PRIMARY KEY
);
