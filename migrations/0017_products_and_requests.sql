CREATE INDEX product_ports_by_contract ON product_ports (contract, side);

-- The last change to a product that each contract was or is an output of, for the search index.
CREATE TABLE product_output_changes (
    contract TEXT PRIMARY KEY,
    number BIGINT NOT NULL
);
CREATE INDEX product_output_changes_by_number ON product_output_changes (number);

-- Who owned the contract when the request was answered or closed. Null while it is open.
ALTER TABLE requests ADD COLUMN settled_owner TEXT;
UPDATE requests SET settled_owner = COALESCE(
    (SELECT SUBSTR(e.summary, LENGTH('took over from ') + 1) FROM events e
     WHERE e.contract = requests.contract AND e.kind = 'ownership.accepted' AND e.number > (
         SELECT MAX(number) FROM events WHERE request = requests.number AND kind = 'request.closed')
     ORDER BY e.number LIMIT 1),
    (SELECT owner FROM contracts WHERE id = requests.contract))
WHERE state <> 'open';

-- Only the server can read which contract named a product first.
INSERT INTO settings (name, value)
SELECT 'product_owners_to_restore', '' WHERE EXISTS (SELECT 1 FROM products);
