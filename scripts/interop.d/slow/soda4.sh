# shellcheck shell=bash
# Soda Core 4 verifies exported contracts on PostgreSQL and DuckDB. What it prints moves health, with the
# counts of `countersign check`.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

soda=$(python_tool soda4 'soda-duckdb>=4.28,<5' 'soda-postgres>=4.28,<5')
postgres=$(find_postgres) || { apt_install postgresql && postgres=$(find_postgres); }
database="countersign_interop_$$"
url="${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"
sql() { "$postgres/psql" --no-psqlrc --quiet --set ON_ERROR_STOP=1 "$url"; }
succeeds "$postgres/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database"
on_exit "'$postgres/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database'"
[[ $url =~ ://([^:@]+):?([^@]*)@([^:/]+):?([0-9]*) ]] || fail "COUNTERSIGN_TEST_POSTGRES_URL names no user and host"
host=${BASH_REMATCH[3]} port=${BASH_REMATCH[4]:-5432}
cat >"$WORK/source.yml" <<YAML
type: postgres
name: production
connection: {user: ${BASH_REMATCH[1]}, password: "${BASH_REMATCH[2]:-none}", host: $host, port: $port, database: $database}
YAML

# write_contract SERVER
write_contract() {
  echo "servers: [{server: production, $1}]" | cat scripts/interop.d/soda4.odcs.yaml - >"$WORK/shop.yaml"
  succeeds countersign export "$WORK/shop.yaml" --to soda --out "$WORK/soda" --force
}
cat >"$WORK/clean.sql" <<'SQL'
DROP TABLE IF EXISTS customers;
DROP TABLE IF EXISTS "Order Lines";
CREATE TABLE customers (id integer, shop integer, email varchar(80));
CREATE TABLE "Order Lines" (shop integer, "order" integer, "Customer No" integer, status text, total decimal(10, 3),
  code text, due date, placed_at timestamptz);
INSERT INTO customers VALUES (1, 1, 'a@example.com'), (2, 1, NULL), (3, 2, NULL);
INSERT INTO "Order Lines" SELECT 1, n, 1, 'won''t ship', 0.07, 'AB1', '2026-01-01', now() FROM generate_series(1, 20) AS g(n);
SQL
cat >"$WORK/faulty.sql" <<'SQL'
INSERT INTO customers VALUES (3, 2, 'no address'), (4, 2, 'no address'), (NULL, 2, 'no address');
INSERT INTO "Order Lines" VALUES (1, 1, 9, 'lost', -1, 'a', '2025-12-31', now()), (1, 1, 2, NULL, 1000, 'ABCDE1', NULL, now()),
  (1, NULL, 3, NULL, 0.005, NULL, NULL, now()), (1, NULL, NULL, NULL, 2000, 'b', NULL, now());
SQL
# Both logs go into one file, as a job would write them.
verify() {
  local table status=0
  for table in customers orders; do
    "$soda/soda" contract verify --data-source "$WORK/source.yml" --contract "$WORK/soda/$table.contract.yml" "$@" || status=1
  done >"$WORK/soda.log"
  cat "$WORK/soda.log"
  return $status
}
health_is() {
  succeeds countersign report "${@:2}" "$WORK/soda.log"
  printed "shop is $1."
}
# Each failure that counts rows, as its path and count.
failures() { jq -r '.[] | select(.passed == false and .failed_rows > 0) | "\(.path) \(.failed_rows)"' | sort; }
reported() { as_admin '/contracts/shop/checks?limit=100' | jq '.items' | failures; }

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN
write_contract "type: postgres, host: $host, port: $port, database: $database, schema: public"
printed 'service levels are left out: retention'
succeeds countersign publish "$WORK/shop.yaml"

step "Clean rows keep every promise"
sql <"$WORK/clean.sql" 2>/dev/null
succeeds verify
health_is healthy

step "Faulty rows fail on the fields, and with the counts, that check finds"
sql <"$WORK/faulty.sql"
fails verify
health_is failing
expected=$({ countersign check "$WORK/shop.yaml" --data "$url" --format json || true; } | jq .checks | failures)
[ "$(wc -l <<<"$expected")" -ge 18 ] || fail "check found only: $expected"
diff <(echo "$expected") <(reported) >&2 || fail "Soda's failures differ from those of check"
fails verify --verbose
health_is failing
diff <(echo "$expected") <(reported) >&2 || fail "Soda's verbose log gives other failures"

step "Old rows are stale, and a table that is gone is not well"
sql <"$WORK/clean.sql"
sql <<<"UPDATE \"Order Lines\" SET placed_at = now() - interval '3 hours'"
fails verify
health_is failing
succeeds as_admin /contracts/shop/health && printed '"keeping":"broken"'
sql <"$WORK/clean.sql"
sql <<<'DROP TABLE "Order Lines"'
fails verify
succeeds countersign report "$WORK/soda.log" && printed 'Soda could not run every check'

step "The Python API prints the same"
sql <"$WORK/clean.sql" 2>/dev/null
"$soda/python" - "$WORK" >"$WORK/soda.log" <<'PYTHON'
import sys
from soda_core import configure_logging
from soda_core.contracts import verify_contract_locally

configure_logging()
for table in ("customers", "orders"):
    verify_contract_locally(
        data_source_file_path=f"{sys.argv[1]}/source.yml",
        contract_file_path=f"{sys.argv[1]}/soda/{table}.contract.yml",
    )
PYTHON
health_is healthy

step "DuckDB"
sql_in_duckdb() { "$soda/python" -c 'import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.stdin.read())' "$WORK/shop.duckdb"; }
echo "{type: duckdb, name: production, connection: {database: $WORK/shop.duckdb}}" >"$WORK/source.yml"
write_contract "type: duckdb, database: $WORK/shop.duckdb"
sql_in_duckdb <"$WORK/clean.sql"
succeeds verify
sql_in_duckdb <"$WORK/faulty.sql"
fails verify
sed -i.bak 's|results for production/main/|results for production/public/|' "$WORK/soda.log"
health_is failing
diff <(echo "$expected") <(reported) >&2 || fail "Soda's failures on DuckDB differ from those of check"

step "Soda takes the export of each sample"
count=0
while read -r sample; do
  count=$((count + 1))
  succeeds countersign export "$sample" --to soda --out "$WORK/samples/$count"
done < <(samples)
succeeds "$soda/python" - "$WORK/samples" <<'PYTHON'
import pathlib, sys
from soda_core.contracts.api.test_api import test_contract

variables = {"DATA_SOURCE": "a", "SCHEMA": "c", "PREFIX": "b/c"}
files = sorted(pathlib.Path(sys.argv[1]).glob("*/*.yml"))
errors = [(file, test_contract(contract_file_path=str(file), variables=variables).get_errors()) for file in files]
assert files and not any(found for _, found in errors), [own for own in errors if own[1]]
PYTHON
