# shellcheck shell=bash
# Soda Core 3 runs exported checks: they pass on good rows, and each bad row fails its own check.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(python_tool soda 'soda-core-postgres>=3.5,<4' setuptools)
postgres=$(find_postgres) || { apt_install postgresql && postgres=$(find_postgres); }
database="countersign_interop_$$"
sql() { "$postgres/psql" --no-psqlrc --quiet --set ON_ERROR_STOP=1 "${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"; }
succeeds "$postgres/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database"
on_exit "'$postgres/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database'"

[[ $COUNTERSIGN_TEST_POSTGRES_URL =~ ://([^:@]+):?([^@]*)@([^:/]+):?([0-9]*) ]] || fail "COUNTERSIGN_TEST_POSTGRES_URL names no user and host"
cat >"$WORK/soda.yml" <<YAML
data_source shop:
  {type: postgres, username: ${BASH_REMATCH[1]}, password: "${BASH_REMATCH[2]}", host: ${BASH_REMATCH[3]},
   port: ${BASH_REMATCH[4]:-5432}, database: $database, schema: public}
YAML
# Only this file in the home folder turns Soda 3's telemetry off.
mkdir "$WORK/.soda"
echo 'send_anonymous_usage_stats: false' >"$WORK/.soda/config.yml"
scan() { HOME="$WORK" "$bin/soda" scan --data-source shop --configuration "$WORK/soda.yml" "$WORK/checks.yml"; }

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
