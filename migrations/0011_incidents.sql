-- Incidents about one failure are merged into one. The others get the state 'merged'.

-- The incident that counts in place of this one. It is never a merged one itself.
ALTER TABLE incidents ADD COLUMN merged_into BIGINT;
-- JSON lists: the incidents that this one has taken in, and the teams that reported them.
ALTER TABLE incidents ADD COLUMN merged_from TEXT NOT NULL DEFAULT '[]';
ALTER TABLE incidents ADD COLUMN merged_reporters TEXT NOT NULL DEFAULT '[]';
