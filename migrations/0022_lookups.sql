-- Without these, a request reads the whole table to find a few rows.
CREATE INDEX people_by_admin ON people (admin);
CREATE INDEX teams_by_governance ON teams (governance);
CREATE INDEX terms_by_owner ON terms (owner, slug);
CREATE INDEX access_reviews_by_team ON access_reviews (team, id);

-- The order in which governance sees all reviews: those that hold a release come first.
CREATE INDEX pii_reviews_holds_first
    ON pii_reviews ((id + CASE WHEN stage = 'live' THEN 1099511627776 ELSE 0 END));
