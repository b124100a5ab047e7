-- Without these, SQLite reads every waiting review of the company to find one contract's.
CREATE INDEX pii_reviews_by_contract_and_state ON pii_reviews (contract, state, id);
CREATE INDEX access_reviews_by_contract_and_state ON access_reviews (contract, state, id);

CREATE INDEX runs_by_arrival ON runs (contract, id);
CREATE INDEX incidents_by_state ON incidents (state, id);
CREATE INDEX incidents_by_contract_and_state ON incidents (contract, state, id);
CREATE INDEX incidents_by_owner ON incidents (owner, id);
CREATE INDEX proposals_by_ref ON proposals (git_ref, state, number) WHERE git_ref IS NOT NULL;
CREATE INDEX versions_by_release ON versions (published_at) WHERE proposal IS NOT NULL;
