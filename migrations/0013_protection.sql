-- What a team objects to. It outlives the question, and the proposal too.
CREATE TABLE objections (
    contract TEXT NOT NULL REFERENCES contracts (id),
    team TEXT NOT NULL REFERENCES teams (slug),
    proposal BIGINT NOT NULL REFERENCES proposals (number),
    -- A JSON list of {rule, path, subject}. Null stands for the proposal's `changes`.
    points TEXT,
    comment TEXT,
    needs_until BIGINT,
    answered_by TEXT,
    answered_at BIGINT,
    PRIMARY KEY (contract, team, proposal)
);
INSERT INTO objections (contract, team, proposal, comment, needs_until, answered_by, answered_at)
SELECT p.contract, q.team, p.number, q.comment, q.needs_until, q.answered_by, q.answered_at
FROM questions q JOIN proposals p ON p.number = q.proposal
WHERE q.answer = 'object' AND p.state <> 'released';

-- Set if the answer is an objection that was made earlier, in the proposal with this number.
ALTER TABLE questions ADD COLUMN objected_in BIGINT;

-- A JSON list: what the producer says of each guessed rename.
ALTER TABLE proposals ADD COLUMN rulings TEXT NOT NULL DEFAULT '[]';

ALTER TABLE subscriptions ADD COLUMN is_strict BIGINT NOT NULL DEFAULT 0;
-- A JSON list of the fields that have gone, or have followed a guess.
ALTER TABLE subscriptions ADD COLUMN choices TEXT NOT NULL DEFAULT '[]';

-- The id in lower case, by which a contract that is published later finds those that list it.
ALTER TABLE upstreams ADD COLUMN folded TEXT NOT NULL DEFAULT '';
CREATE INDEX upstreams_by_folded ON upstreams (folded);

INSERT INTO timers (kind, subject, due_at)
SELECT 'review_subscriptions', c.id, 0 FROM contracts c
WHERE c.id IN (SELECT contract FROM subscriptions WHERE fields <> '[]')
   OR c.id IN (SELECT contract FROM upstreams);

-- Which file of which repository a contract was published from.
CREATE TABLE contract_files (
    repository TEXT NOT NULL,
    contract TEXT NOT NULL REFERENCES contracts (id),
    path TEXT NOT NULL,
    -- Reports are numbered: the first and the latest that had the file.
    first_report BIGINT NOT NULL,
    last_report BIGINT NOT NULL,
    -- The other repository, once this one has published without the file.
    moved_to TEXT,
    -- By this a repository is known under another name.
    first_commit TEXT,
    PRIMARY KEY (repository, contract)
);
CREATE INDEX contract_files_by_contract ON contract_files (contract);
CREATE INDEX contract_files_by_first_commit ON contract_files (first_commit);

-- The branches that have published a contract. An empty name stands for a checkout on no branch.
CREATE TABLE contract_branches (
    repository TEXT NOT NULL,
    contract TEXT NOT NULL REFERENCES contracts (id),
    branch TEXT NOT NULL,
    -- Of the commit that first did, in seconds since 1970.
    commit_time BIGINT NOT NULL,
    PRIMARY KEY (repository, contract, branch)
);
