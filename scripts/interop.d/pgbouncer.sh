# shellcheck shell=bash
# The server and the command line work through PgBouncer, in session and in transaction mode. Of its
# settings, only the mode, the addresses and the sign-in are changed, and in session mode the pool has
# room for two replicas.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

PATH="$PATH:/usr/sbin"
has pgbouncer || apt_install pgbouncer
bin=$(find_postgres) || { apt_install postgresql && bin=$(find_postgres); }
sql() { "$bin/psql" --no-psqlrc --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 "$1" -c "$2"; }
direct=${COUNTERSIGN_TEST_POSTGRES_URL%/*}

# start_pooler MODE sets $pooled, which is a URL without a database.
start_pooler() {
  local port as_user=()
  port=$(free_port)
  python3 - "$direct" "$1" "$port" >"$WORK/$1.ini" <<'PYTHON'
import sys
from urllib.parse import unquote, urlsplit

url = urlsplit(sys.argv[1])
password = f"password={unquote(url.password)}" if url.password else ""
print(f"""[databases]
* = host={url.hostname} port={url.port or 5432} user={url.username} {password}
[pgbouncer]
pool_mode = {sys.argv[2]}
default_pool_size = {40 if sys.argv[2] == "session" else 20}
listen_addr = 127.0.0.1
listen_port = {sys.argv[3]}
unix_socket_dir =
auth_type = any""")
PYTHON
  # It refuses to run as root.
  ! is_root || as_user=(--user nobody)
  pgbouncer "${as_user[@]}" "$WORK/$1.ini" >"$WORK/$1.log" 2>&1 &
  pooler=$!
  on_exit "kill $pooler 2>/dev/null"
  pooled="postgres://anyone@127.0.0.1:$port"
  until sql "$pooled/postgres" 'SELECT 1' >/dev/null 2>&1; do
    kill -0 "$pooler" 2>/dev/null || { cat "$WORK/$1.log" >&2 && fail "PgBouncer did not start"; }
    sleep 0.2
  done
}

new_database() {
  succeeds sql "$COUNTERSIGN_TEST_POSTGRES_URL" "CREATE DATABASE $1"
  on_exit "sql '$COUNTERSIGN_TEST_POSTGRES_URL' 'DROP DATABASE $1 WITH (FORCE)'"
}

# is VALUE COMMAND...
is() {
  succeeds "${@:2}"
  [ "$(cat "$WORK/output")" = "$1" ] || fail "this gave $(cat "$WORK/output"), not $1: ${*:2}"
}

# write_contract TABLE [MORE YAML]
write_contract() {
  cat >"$WORK/$1.yaml" <<YAML
apiVersion: v3.1.0
kind: DataContract
id: $1
version: 1.0.0
status: active
schema:
  - name: $1
    properties: [{name: id, logicalType: integer, required: true, unique: true}]
${2:-}
YAML
}
for table in orders slow counting; do write_contract "$table"; done

try_the_command_line() {
  local shop="countersign_shop_$1_$$"
  new_database "$shop"
  succeeds sql "$direct/$shop" "CREATE TABLE orders (id int); INSERT INTO orders VALUES (1), (2);
    CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600);
    CREATE SEQUENCE counter; CREATE VIEW counting AS SELECT nextval('counter')::int AS id"
  for _ in 1 2; do
    succeeds countersign check "$WORK/orders.yaml" --data "$pooled/$shop" && printed 'on 2 rows'
    succeeds countersign import "$pooled/$shop" && printed 'name: orders'
  done
  fails countersign check "$WORK/slow.yaml" --data "$pooled/$shop" --timeout '1 second' && printed '--timeout'
  fails countersign check "$WORK/counting.yaml" --data "$pooled/$shop"
  is f sql "$direct/$shop" 'SELECT is_called FROM counter'
  # The next client finds nothing of ours in its session.
  is '0|off|0' sql "$pooled/$shop" "SELECT current_setting('statement_timeout'),
    current_setting('transaction_read_only'), (SELECT count(*) FROM pg_prepared_statements)"
}

count_teams() { as_admin '/teams?limit=1000' | jq '.items | length'; }

# send_runs OTHER_REPLICA sends ten runs for each of two contracts, each to both replicas at once.
send_runs() {
  local token now calls=() number table url
  token=$(new_token team-1) now=$(date -u +%FT%TZ)
  COUNTERSIGN_TOKEN=$token succeeds countersign publish "$WORK/slow.yaml"
  for number in $(seq 10); do
    for table in orders slow; do
      for url in "$1" "$COUNTERSIGN_URL"; do
        curl -sS --fail -o /dev/null -H "Authorization: Bearer $token" "$url/api/v1/contracts/$table/runs" \
          -d "{\"checked_at\": \"$now\", \"checks\": [{\"name\": \"check $number\", \"passed\": false}]}" &
        calls+=($!)
      done
    done
  done
  for number in "${calls[@]}"; do wait "$number" || fail "a run was refused"; done
}

try_the_server() {
  local catalog="countersign_catalog_$1_$$" restored="countersign_restored_$1_$$" other first calls=() number url
  new_database "$catalog"
  # Two replicas migrate the empty database at the same time.
  first="http://127.0.0.1:$(free_port)"
  countersign-server serve --listen "${first#http://}" --data-dir "$WORK/$1-a" --database-url "$pooled/$catalog" \
    >"$WORK/other.log" 2>&1 &
  other=$!
  on_exit "kill $other 2>/dev/null"
  start_server --data-dir "$WORK/$1-b" --database-url "$pooled/$catalog"
  until grep -q 'is ready' "$WORK/other.log"; do
    kill -0 "$other" 2>/dev/null || { cat "$WORK/other.log" >&2 && fail "the other replica did not start"; }
    sleep 0.2
  done

  # Both are asked for each team at once. Under the one write lock, exactly one of them creates it.
  : >"$WORK/statuses"
  for number in $(seq 20); do
    for url in "$first" "$COUNTERSIGN_URL"; do
      COUNTERSIGN_URL=$url as_admin /teams -d "{\"slug\": \"team-$number\", \"name\": \"Team $number\"}" \
        -o /dev/null -w '%{http_code}\n' >>"$WORK/statuses" 2>/dev/null &
      calls+=($!)
    done
  done
  wait "${calls[@]}" || true
  is 20 grep -c 201 "$WORK/statuses"
  is 20 grep -c 409 "$WORK/statuses"
  is 20 count_teams
  COUNTERSIGN_TOKEN=$(new_token team-1) succeeds countersign publish "$WORK/orders.yaml"
  COUNTERSIGN_URL=$first succeeds as_admin /contracts/orders
  send_runs "$first"
  is '20|20' sql "$direct/$catalog" 'SELECT count(*), max(id) FROM runs'
  is 'on|0|0|0' sql "$pooled/$catalog" "SELECT current_setting('enable_seqscan'),
    current_setting('idle_in_transaction_session_timeout'), (SELECT count(*) FROM pg_prepared_statements),
    (SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
      WHERE locktype = 'advisory' AND datname = current_database())"
  kill "$other" && wait "$other"
  stop_server
  ! grep ERROR "$WORK/server.log" "$WORK/other.log" || fail "a replica logged an error"

  new_database "$restored"
  succeeds countersign-server backup "$WORK/$1.gz" --database-url "$pooled/$catalog"
  succeeds countersign-server restore "$WORK/$1.gz" --database-url "$pooled/$restored"
  is 20 sql "$direct/$restored" 'SELECT count(*) FROM teams'
}

for mode in session transaction; do
  step "In $mode mode"
  start_pooler "$mode"
  try_the_command_line "$mode"
  try_the_server "$mode"
  kill "$pooler"
done
