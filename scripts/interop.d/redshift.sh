# shellcheck shell=bash
# Redshift's SQL passes the conformance suite on PostgreSQL, but for what is inside a SUPER, which sqlglot only parses.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

python="$(duckdb_and_sqlglot)/python"
bin=$(find_postgres) || { apt_install postgresql && bin=$(find_postgres); }
database="countersign_redshift_$$"
admin() { "$bin/psql" --no-psqlrc --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 "$@"; }
sql() { admin "${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database" "$@"; }
succeeds admin "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database" -c "CREATE ROLE ${database}_guest LOGIN" \
  -c "ALTER DATABASE $database SET standard_conforming_strings = off" -c "ALTER DATABASE $database SET escape_string_warning = off" \
  -c "ALTER DATABASE $database SET search_path = sales, public"
on_exit "admin '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database (FORCE)' -c 'DROP ROLE ${database}_guest'"
succeeds sql -f "$STAND_INS/redshift.sql" -c 'CREATE SCHEMA sales' -c 'GRANT USAGE ON SCHEMA sales TO PUBLIC'
"$python" "$STAND_INS/planted.py" redshift | jq -r '. + ";"' | succeeds sql

port=$(free_port)
server=${COUNTERSIGN_TEST_POSTGRES_URL#*://} && server=${server%/*}
user=${server%@*} && server=${server##*@}
"$python" "$STAND_INS/redshift_stand_in.py" "$port" "$WORK" "${server%:*}" "${server##*:}" >"$WORK/stand-in.log" 2>&1 &
on_exit "kill $!"
export REDSHIFT_SSLMODE=disable
url="redshift://$user@127.0.0.1:$port/$database/sales"
waits_for countersign import "$url"
is_busy() { [ "$(sql -c "SELECT count(*) FROM pg_stat_activity WHERE datname = '$database' AND application_name = 'countersign'
  AND state = 'active' AND query LIKE '%977%'")" != 0 ]; }

UNTESTED='\.(address|stamp|doc)\.|\[\]|unique items'
finds_planted_faults "$url"
finds_odd_faults "$url"
finds_edge_faults "$url"
# PostgreSQL would take it, and Redshift does not.
! grep -qF 'CAST(t.\"flag\" AS varchar' "$WORK/events" || fail "a boolean was cast to text"
noted ".sql | contains(\"SET query_group TO 'countersign'\")"
succeeds "$python" -c 'import json, sqlglot, sys
for line in open(sys.argv[1]):
    sql = json.loads(line)["sql"]
    if sql.startswith("SELECT") and "UNPIVOT" not in sql:
        sqlglot.parse_one(sql, "redshift")' "$WORK/events"
checks_a_part "$url"
only_reads "$url"
stops_queries "$url"
succeeds sql -c "GRANT SELECT ON ALL TABLES IN SCHEMA sales TO ${database}_guest;
  ALTER TABLE customers ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON customers USING (id > 1)"
owns_up_to_policies "redshift://${database}_guest@127.0.0.1:$port/$database/sales?sslmode=disable"
cannot_check "redshift://${database}_guest@127.0.0.1:$port/none" 'does not exist'
cannot_check "redshift://nobody:s3cret@127.0.0.1:$port/$database" 'nobody' s3cret
cannot_check "${url%/*}/sales/more" 'is not of the form'

succeeds sql -c "ALTER TABLE customers ADD PRIMARY KEY (id);
  CREATE TABLE parcels (id int PRIMARY KEY, label varchar(9), customer bigint REFERENCES customers, weight numeric(6, 2) NOT NULL);
  COMMENT ON TABLE parcels IS 'It''s a parcel \\\\ each'; COMMENT ON COLUMN parcels.weight IS 'In kg; größer';
  INSERT INTO parcels VALUES (1, 'a', 1, 2); CREATE VIEW heavy AS SELECT id FROM parcels WHERE weight > 9;
  INSERT INTO sys_query_history (user_id, query_text, query_label) SELECT usesysid, q.* FROM pg_user,
    (VALUES ('SELECT label\\\\nFROM sales.parcels', 'default'), ('SELECT * FROM sales.parcels', 'countersign')) AS q
  WHERE usename = '${database}_guest'"
imports "$url" '\ each' 'In kg; größer' 'primaryKey: true' 'to: customers.id' 'numeric(6,2)' 'type: redshift'
discovers "$url" "${database}_guest"
succeeds sql -c 'ALTER TABLE parcels DROP COLUMN label'
notices_drift "$url"
