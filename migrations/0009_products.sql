CREATE TABLE products (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The three in lower case, as contracts and addresses are matched with them.
    folded_id TEXT NOT NULL UNIQUE,
    folded_name TEXT NOT NULL,
    folded_domain TEXT,
    owner TEXT NOT NULL REFERENCES teams (slug),
    -- Null if it has no document, and exists only because contracts name it.
    digest TEXT REFERENCES documents (digest),
    -- Copied from the document, for lists.
    version TEXT,
    status TEXT NOT NULL,
    domain TEXT,
    purpose TEXT,
    tags TEXT NOT NULL,
    published_at BIGINT
);
CREATE INDEX products_by_name ON products (folded_name, folded_id);
CREATE INDEX products_by_domain ON products (folded_domain, folded_id);
CREATE INDEX products_by_owner ON products (owner, folded_id);

-- The contracts in a product's document. They need not exist yet.
CREATE TABLE product_ports (
    product TEXT NOT NULL,
    side TEXT NOT NULL,
    contract TEXT NOT NULL,
    PRIMARY KEY (product, side, contract)
);

-- The `dataProduct` of each contract that has one and is not retired.
CREATE TABLE product_members (
    contract TEXT PRIMARY KEY REFERENCES contracts (id),
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    domain TEXT
);
CREATE INDEX product_members_by_name ON product_members (folded_name, contract);

-- The last change to each product, a removal too, for the search index to follow.
CREATE TABLE product_changes (
    product TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE
);

-- Only the server can read `dataProduct` from the contracts that are there already.
INSERT INTO timers (kind, subject, due_at) SELECT 'products', '', 0 FROM contracts LIMIT 1;
