-- The team that owned the contract when the proposal was opened: the one that the next transfer
-- took it from, or else today's owner.
ALTER TABLE proposals ADD COLUMN proposed_by TEXT NOT NULL DEFAULT '';
UPDATE proposals SET proposed_by = COALESCE(
    (SELECT SUBSTR(e.summary, LENGTH('took over from ') + 1) FROM events e
     WHERE e.contract = proposals.contract AND e.kind = 'ownership.accepted'
         AND e.number > (SELECT MIN(own.number) FROM events own WHERE own.proposal = proposals.number)
     ORDER BY e.number LIMIT 1),
    (SELECT c.owner FROM contracts c WHERE c.id = proposals.contract));

UPDATE proposals SET state = 'undone'
WHERE number IN (SELECT proposal FROM versions WHERE undo_reason IS NOT NULL);

-- How to migrate to this version.
ALTER TABLE versions ADD COLUMN notes TEXT;
UPDATE versions SET notes = (SELECT p.notes FROM proposals p WHERE p.number = versions.proposal)
WHERE proposal IS NOT NULL;
