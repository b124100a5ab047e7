# shellcheck shell=bash
# MariaDB's views, digests and slow log give their readers, and no literal.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
MARIADB_OPTIONS=(--performance-schema=ON)
# shellcheck source=scripts/lib/mariadb.sh
. scripts/lib/mariadb.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

start_server --data-dir "$WORK/catalog"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
succeeds as_admin /teams -d '{"slug": "platform", "name": "Platform", "platform": true}'
shop=$(new_token shop)
COUNTERSIGN_TOKEN=$(new_token platform)
export COUNTERSIGN_TOKEN

sql <<'SQL'
CREATE DATABASE shop; CREATE DATABASE marts; USE shop;
CREATE TABLE orders (id int PRIMARY KEY, total int, note text, day date, user text, coupon text);
CREATE TABLE carts (id int PRIMARY KEY, label text);
CREATE USER looker@localhost; GRANT SELECT ON shop.* TO looker@localhost;
SQL
url="mysql://root@127.0.0.1:$port/shop"
succeeds countersign import "$url" --out "$WORK/contracts" --status active
COUNTERSIGN_TOKEN=$shop succeeds countersign publish "$WORK/contracts"
sql shop <<'SQL'
CREATE VIEW marts.notes AS SELECT concat(note, 'qzx'), 'qzx', note = "it's qzx", total * 7654321 FROM orders;
CREATE VIEW labels AS SELECT label AS title FROM carts;
CREATE VIEW again AS SELECT * FROM marts.notes;
DELIMITER //
CREATE TRIGGER copies AFTER UPDATE ON orders FOR EACH ROW BEGIN SET @a = 'qzx'; INSERT INTO carts VALUES (NEW.id, OLD.coupon); END//
CREATE PROCEDURE marts.latest() BEGIN DECLARE n int; SELECT max(total) INTO n FROM shop.orders; SELECT day FROM shop.orders WHERE total = n; END//
DELIMITER ;
TRUNCATE performance_schema.events_statements_summary_by_digest;
INSERT INTO orders (id, coupon) VALUES (1, 'a'), (2, 'b');
SELECT DISTINCT day, count(*) FROM orders WHERE user IN ('a', 'b') AND day > now() - INTERVAL 3 DAY
  AND CAST(total AS decimal(9, 2)) > @@session.wait_timeout AND BINARY user <> '' GROUP BY 1 LIMIT 1, 2;
SQL
succeeds countersign check "$WORK/contracts/orders.odcs.yaml" --data "$url"
succeeds countersign import "$url"

# reads NAME FIELD... is about the last `discover`.
reads() {
  local found
  found=$(jq -r --arg name "$1" '[.readers[] | select(.name == $name) | .fields[]] | sort | join(" ")' "$WORK/found")
  [ "$found" = "${*:2}" ] || { cat "$WORK/found" "$WORK/output" >&2 && fail "$1 reads '$found', not '${*:2}'"; }
}
discover() { countersign discover "$@" --format json >"$WORK/found"; }

succeeds discover "$url"
reads marts.notes orders.note orders.total
reads shop.labels carts.label
reads 'trigger copies on shop.orders' orders.coupon orders.id
reads 'procedure marts.latest' orders.day orders.total
reads 'unnamed users of shop' orders.day orders.total orders.user
succeeds jq -e '.unread == 0' "$WORK/found"
as_admin /built-tables >"$WORK/stored"
succeeds grep again "$WORK/stored"
fails grep -rai 'qzx\|7654321' "$WORK/stored" "$WORK/catalog"

step "A digest that is cut off counts as every field"
sql shop -e "SELECT id FROM carts WHERE 1 = id $(printf 'OR id = %s ' $(seq 200)) OR label = ''"
succeeds discover "$url" && printed 'has cut off 1 of its queries'
succeeds jq -e '.unread == 1 and .sources[1].complete == false' "$WORK/found"

step "What a user may not see is said"
succeeds discover "mysql://looker@127.0.0.1:$port/shop" && printed 'SHOW VIEW' && printed 'GRANT SELECT ON performance_schema'
succeeds jq -e '.ended == 0' "$WORK/found"

step "The slow log has the users, with the manual's query"
sql -e "SET GLOBAL log_output = 'TABLE', GLOBAL long_query_time = 0, GLOBAL slow_query_log = ON"
sql --user=looker shop -e 'SELECT coupon
  FROM orders' >/dev/null
succeeds countersign check "$WORK/contracts/orders.odcs.yaml" --data "mysql://looker@127.0.0.1:$port/shop"
sed -n '/^SELECT JSON_OBJECT/,/slow_log;/p' docs/discover.md | sql --batch --raw --skip-column-names >"$WORK/queries.jsonl"
succeeds discover "$WORK/queries.jsonl" --database "$url"
reads looker orders.coupon
