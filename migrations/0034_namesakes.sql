-- Whether a row of `field_meanings` differs from what other contracts mean by its name. It holds
-- only while `meaning_changes` is empty.
CREATE TABLE namesakes (
    contract TEXT NOT NULL,
    name TEXT NOT NULL,
    meaning BIGINT NOT NULL,
    -- The surest sign of it. Null, like no row, if it does not differ.
    differs_by TEXT,
    PRIMARY KEY (contract, name, meaning)
) /* clustered */;

-- The names that are still to be compared.
CREATE TABLE meaning_changes (
    number BIGINT PRIMARY KEY,
    -- With spaces between them.
    names TEXT NOT NULL,
    changed_at BIGINT NOT NULL
);
-- Below zero, so that the counter can start at 1.
INSERT INTO meaning_changes (number, names, changed_at)
SELECT -ROW_NUMBER() OVER (ORDER BY name), name, 0 FROM field_meanings
GROUP BY name HAVING MIN(meaning) <> MAX(meaning);

CREATE INDEX field_meanings_with_terms ON field_meanings (name) WHERE term IS NOT NULL;

-- Every page counts these, and now reads no row for it.
DROP INDEX unread_notifications;
CREATE INDEX unread_notifications ON notifications (audience, part_of) WHERE read_at IS NULL;
