# shellcheck shell=bash
# A live MariaDB imports with its keys and comments, and gives the known counts of planted faults.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh
# shellcheck source=scripts/lib/mariadb.sh
. scripts/lib/mariadb.sh

cat >"$WORK/shop.sql" <<'SQL'
CREATE TABLE customers (
  id int(10) unsigned AUTO_INCREMENT PRIMARY KEY,
  email varchar(80) NOT NULL UNIQUE COMMENT 'The customer\'s address, größer als früher'
) COMMENT 'One row for each customer' CHARSET utf8mb4;
CREATE TABLE `order lines` (
  `key` bigint NOT NULL,
  line smallint NOT NULL,
  customer_id int(10) unsigned,
  size enum('S','M') NOT NULL,
  price decimal(8,3) CHECK (price >= 0),
  extras json,
  season year,
  PRIMARY KEY (`key`, line),
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);
SQL
sql -e "CREATE DATABASE shop; CREATE USER reader@localhost IDENTIFIED BY 'p@ss word'; GRANT SELECT ON shop.* TO reader@localhost"
sql shop <"$WORK/shop.sql"
url="mysql://reader:p%40ss%20word@127.0.0.1:$port/shop"

succeeds countersign diff "$WORK/shop.sql" "$url" && printed 'No changes'
sql shop -e 'CREATE VIEW addresses AS SELECT email FROM customers'
succeeds countersign import "$url" --out "$WORK/contracts" && printed 'Wrote 3 contracts'
succeeds countersign lint "$WORK/contracts"
fails grep -r 'p%40ss\|p@ss' "$WORK/contracts"
succeeds cat "$WORK/contracts/addresses.odcs.yaml" && printed 'physicalType: varchar(80)'
succeeds cat "$WORK/contracts/customers.odcs.yaml"
for text in 'One row for each customer' 'address, größer als früher' 'unique: true' "port: $port"; do printed "$text"; done
succeeds cat "$WORK/contracts/order_lines.odcs.yaml"
for text in 'primaryKeyPosition: 2' 'to: customers.id' 'decimal(8,3)' 'minimum: 0' '- M'; do printed "$text"; done

step "A view or an invisible column hides no break"
sql -e 'CREATE DATABASE hidden; USE hidden; CREATE TABLE vans (id int PRIMARY KEY, plate text NOT NULL)'
hidden="mysql://root@127.0.0.1:$port/hidden"
succeeds countersign import "$hidden" --out "$WORK/hidden"
compare() { countersign diff "$WORK/hidden/vans.odcs.yaml" "$hidden"; }
sql hidden -e 'ALTER TABLE vans MODIFY plate text NOT NULL DEFAULT "" INVISIBLE'
fails compare && printed 'no longer gives'
sql hidden -e 'RENAME TABLE vans TO fleet; CREATE VIEW vans AS SELECT id, plate FROM fleet'
succeeds compare
sql hidden -e 'CREATE OR REPLACE VIEW vans AS SELECT id, plate FROM fleet WHERE id > 5'
fails compare && printed 'could not tell'

fails countersign import "mysql://reader:not-this-one@127.0.0.1:$port/shop" && printed 'Access denied'
cp "$WORK/output" "$WORK/refusal"
fails grep not-this-one "$WORK/refusal"

step "An imported CHECK judges the rows as the database did"
sql <<'SQL'
CREATE DATABASE ranges; USE ranges; GRANT SELECT ON ranges.* TO reader@localhost;
CREATE TABLE spans (low int, high int, code text, doc json,
  CONSTRAINT ordered CHECK (high >= low), CONSTRAINT coded CHECK (code = 'it''s' OR code REGEXP '^\\d+$'));
INSERT INTO spans VALUES (1, 2, '42', '{}'), (3, 3, 'it''s', NULL);
SQL
succeeds countersign import "${url%shop}ranges" --out "$WORK/ranges"
succeeds countersign check "$WORK/ranges/spans.odcs.yaml" --data "${url%shop}ranges"
sql ranges -e "SET check_constraint_checks = OFF; INSERT INTO spans VALUES (9, 1, 'ddd', NULL)"
fails countersign check "$WORK/ranges/spans.odcs.yaml" --data "${url%shop}ranges" && printed ': 2 failed'

step "Floats of 32 bits, patterns and truths raise no false alarm"
sql ranges -e "CREATE TABLE odd (n float, s text) CHARSET utf8mb4; INSERT INTO odd VALUES (0.3, REPEAT('ß', 500))"
cat >"$WORK/odd.yaml" <<'YAML'
{apiVersion: v3.2.0, kind: DataContract, id: odd, version: 1.0.0, status: active, schema: [{name: odd, properties: [
  {name: n, logicalType: number, enum: [0.3], logicalTypeOptions: {maximum: 0.3, multipleOf: 0.1}},
  {name: s, logicalType: string, logicalTypeOptions: {pattern: '^\p{L}{1,500}$'},
    quality: [{metric: invalidValues, arguments: {pattern: '^(?P<first_one>ß)'}, mustBe: 0}]}],
  quality: [{type: sql, query: "SELECT COUNT(*) = 1 FROM {object}", mustBe: true}]}]}
YAML
succeeds countersign check "$WORK/odd.yaml" --data "${url%shop}ranges" && printed '11 checks on 1 row: 11 passed'
sql ranges -e "INSERT INTO odd VALUES (0.31, '1')"
fails countersign check "$WORK/odd.yaml" --data "${url%shop}ranges" && printed ': 6 failed'

as_array() { paste -sd, "$PLANTED/$1.jsonl" | sed "s/^/[/; s/\$/]/; s/'/''/g"; }
sql <<SQL
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
CREATE DATABASE planted CHARSET utf8mb4; USE planted; GRANT ALL ON planted.* TO reader@localhost;
CREATE TABLE customers AS SELECT * FROM JSON_TABLE('$(as_array customers)', '\$[*]'
  COLUMNS (id int PATH '\$.id', email varchar(80) PATH '\$.email')) AS j;
CREATE TABLE "Order Lines" (shop int, "order" varchar(9), "Customer ""No""" bigint, status varchar(20),
  total decimal(10, 3), code varchar(9) CHARSET latin1, gift boolean, day date, placed_at datetime, address json, items json);
INSERT INTO "Order Lines" SELECT shop, o, customer, status, total, code, gift = 'true', day,
  REPLACE(placed_at, 'Z', ''), NULLIF(address, 'null'), NULLIF(items, 'null')
FROM JSON_TABLE('$(as_array orders | sed 's/Customer \\"No\\"/customer/g')', '\$[*]' COLUMNS (
  shop int PATH '\$.shop', o text PATH '\$.order', customer int PATH '\$.customer', status text PATH '\$.status',
  total decimal(10, 3) PATH '\$.total', code text PATH '\$.code', gift text PATH '\$.gift', day date PATH '\$.day',
  placed_at text PATH '\$.placed_at', address json PATH '\$.address', items json PATH '\$.items')) AS j;
SQL
url=${url%shop}planted
finds_planted_faults "$url"
python3 "$STAND_INS/planted.py" mysql | jq -r 'select(test("`select`|`edges`")) + ";"' | sql planted
finds_odd_faults "$url"
finds_edge_faults "$url"

# This user may write, so only the transaction stands between a rule and the table.
sql planted <<'SQL'
DELIMITER //
CREATE FUNCTION wipe() RETURNS int MODIFIES SQL DATA BEGIN DELETE FROM customers; RETURN 4; END
SQL
cat >"$WORK/rules.yaml" <<'YAML'
{apiVersion: v3.1.0, kind: DataContract, id: rules, version: 1.0.0, status: active, schema: [{name: customers, quality: [
  {type: sql, query: SELECT wipe(), mustBe: 4},
  {type: sql, query: "SELECT SUM(seq % 7) FROM seq_1_to_100000000000", mustBe: 0},
  {type: sql, query: "SELECT COUNT(*) FROM {object}", mustBe: 4}]}]}
YAML
fails countersign check "$WORK/rules.yaml" --data "$url" --timeout 1s && printed 'calls wipe, which is not known'
fails countersign check "$WORK/rules.yaml" --data "$url" --timeout 3s --allow-function wipe
for text in 'READ ONLY transaction' 'ran over its limit of 3 seconds' '2 not run, 2 passed'; do printed "$text"; done

step "SIGTERM cancels the query on the server"
scans() { sql -Ne "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'WITH%seq_1_to_%'"; }
scans_become() {
  for _ in $(seq 150); do
    [ "$(scans)" != "$1" ] || return 0
    sleep 0.2
  done
  fail "$(scans) scans are running, not $1"
}
countersign check "$WORK/rules.yaml" --data "$url" --timeout 5min >"$WORK/output" 2>&1 &
checking=$!
scans_become 1
kill "$checking"
! wait "$checking" || fail "an interrupted check succeeded"
printed 'cancelling the queries'
scans_become 0
