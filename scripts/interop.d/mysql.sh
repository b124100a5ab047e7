# shellcheck shell=bash
# A live MariaDB imports with its keys and comments, and agrees with the DDL that built it.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

export PATH="$PATH:/usr/sbin"
{ has mariadbd && has mariadb && has mariadb-install-db; } || apt_install mariadb-server-core mariadb-client-core
options=(--no-defaults --datadir="$WORK/data" --user="$(id -un)")
succeeds mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db
sql() { mariadb --no-defaults --socket="$WORK/socket" --user=root --default-character-set=utf8mb4 "$@"; }

start() {
  port=$((30000 + RANDOM % 2000))
  mariadbd "${options[@]}" --socket="$WORK/socket" --bind-address=127.0.0.1 --port="$port" >"$WORK/log" 2>&1 &
  local server=$!
  on_exit "kill $server 2>/dev/null && wait $server"
  for _ in $(seq 300); do
    sql -e 'SELECT 1' >/dev/null 2>&1 && return
    kill -0 "$server" 2>/dev/null || return 1
    sleep 0.2
  done
  return 1
}
start || start || { cat "$WORK/log" >&2 && fail "MariaDB did not start"; }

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

fails countersign import "mysql://reader:not-this-one@127.0.0.1:$port/shop" && printed 'Access denied'
cp "$WORK/output" "$WORK/refusal"
fails grep not-this-one "$WORK/refusal"
