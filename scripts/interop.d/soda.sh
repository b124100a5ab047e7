# shellcheck shell=bash
# Soda Core 3 runs exported checks: they pass on good rows, and each bad row fails its own check.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/soda.sh
. scripts/lib/soda.sh

sql <<'SQL'
CREATE TABLE customers (id int, email text);
CREATE TABLE orders (id int, customer_id int, status text, total numeric, note text, placed_at timestamptz);
INSERT INTO customers VALUES (1, 'a@example.com');
INSERT INTO orders VALUES (1, 1, 'won''t ship', 5, 'hi', now()), (2, 1, 'placed', 0, NULL, now());
SQL
countersign export "$FIXTURES/shop.odcs.yaml" --to sodacl >"$WORK/checks.yml" 2>/dev/null
succeeds scan && printed 'All is good'

sql <<'SQL'
INSERT INTO customers VALUES (2, 'no address');
INSERT INTO orders VALUES (2, 9, 'lost', -1, NULL, now()), (3, 1, NULL, 20000, NULL, now());
UPDATE orders SET placed_at = now() - interval '25 hours';
SQL
fails scan
for check in 'invalid_count(email) = 0' 'duplicate_count(id) = 0' 'invalid_count(status) = 0' 'missing_count(status) = 0' \
  'invalid_count(total) = 0' 'missing_percent(note) <= 60' 'No order is huge.' 'freshness(placed_at) < 24h' 'must exist in customers (id)'; do
  printed "$check [FAILED]"
done
