-- These let Home pass over the proposals that need nothing of their team. NULL means that only the
-- documents can tell. A release never reads them.
ALTER TABLE proposals ADD COLUMN is_outdated BIGINT;
ALTER TABLE proposals ADD COLUMN proceeds_on_silence BIGINT;

UPDATE proposals SET is_outdated = 0
WHERE state = 'open'
    AND base_digest = (SELECT v.digest FROM versions v
        WHERE v.contract = proposals.contract AND v.state = 'current')
    AND NOT EXISTS (SELECT 1 FROM versions v
        WHERE v.contract = proposals.contract AND v.version = proposals.version)
    AND NOT EXISTS (SELECT 1 FROM documents d
        WHERE d.digest = proposals.digest AND d.overlay IS NOT NULL);
