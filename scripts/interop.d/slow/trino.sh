# shellcheck shell=bash
# A real Trino passes the conformance suite.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

# shellcheck source=scripts/lib/trino.sh
. scripts/lib/trino.sh

mkdir -p "$WORK/trino/etc"
printf 'access-control.name=file\nsecurity.config-file=etc/rules.json\n' >"$WORK/trino/etc/access-control.properties"
cat >"$WORK/trino/etc/rules.json" <<'JSON'
{
  "tables": [{"user": "guest", "schema": "sales", "privileges": ["INSERT"]}, {"privileges": ["SELECT", "INSERT", "DELETE", "OWNERSHIP", "GRANT_SELECT"]}],
  "procedures": [{"privileges": ["EXECUTE"]}],
  "system_session_properties": [{"user": "plain", "allow": false}, {"allow": true}]
}
JSON
start_trino memory iceberg
succeeds sql_as admin 'CREATE SCHEMA sales'
python3 "$STAND_INS/planted.py" trino | while read -r line; do succeeds sql_as admin "$(jq -r . <<<"$line")"; done
url="trino://robot@127.0.0.1:$port/memory/sales"
endless="FROM system.runtime.queries WHERE source = 'countersign' AND query LIKE '%977%' AND state NOT IN ('FINISHED', 'FAILED')"
is_busy() { [ "$(sql_as admin "SELECT count(*) $endless")" != '[0]' ]; }

finds_planted_faults "$url"
finds_odd_faults "trino://plain@127.0.0.1:$port/memory"
finds_edge_faults "$url"
knows_structs "$url"
checks_a_part "$url"
only_reads "$url"
TIME_LIMIT=8s stops_queries "$url"

step "What stops a check is named"
with_endless_rule
(waits_for is_busy && sql_as admin "CALL system.runtime.kill_query('$(sql_as admin "SELECT query_id $endless" | jq -r '.[0]')', 'Too dear')") >/dev/null &
exits 2 countersign check "$WORK/rules.yaml" --data "$url" --timeout 20s && printed 'Too dear' && printed '1 not run, 3 passed'
cannot_check "${url/robot/guest}" 'Access Denied'
cannot_check "${url/robot/robot:s3cret}?tls=false" 'Password not allowed' s3cret
cannot_check "${url/robot/robot:s3cret}" 'cannot read the database' s3cret
cannot_check "${url/memory/none}" "Catalog 'none'"
cannot_check "trino://127.0.0.1:$port" 'names no catalog'

step "An Iceberg table is as old as its last commit"
succeeds sql_as admin 'CREATE SCHEMA iceberg.sales'
succeeds sql_as admin 'CREATE TABLE iceberg.sales.customers AS SELECT * FROM customers'
jq '.slaProperties = [{property: "latency", value: 1, unit: "h"}] | del(.schema[0].properties)' "$WORK/rules.yaml" >"$WORK/age.yaml"
succeeds countersign check "$WORK/age.yaml" --data "${url/memory/iceberg}" && printed '2 passed'
succeeds countersign check "$WORK/age.yaml" --data "$url" && printed '1 not run, 1 passed'

succeeds sql_as admin "CREATE TABLE parcels (id bigint, label varchar, weight decimal(6, 2) COMMENT 'In kg; größer', scan varbinary, code uuid,
  stops array(row(city varchar, \"last (local) seen\" timestamp with time zone)), times map(bigint, time)) COMMENT 'It''s a parcel \\ each'"
succeeds sql_as admin "INSERT INTO parcels VALUES (1, 'a', 2, X'ff', uuid(), ARRAY[ROW('Ulm', now())], MAP(ARRAY[1], ARRAY[TIME '09:00']))"
succeeds sql_as admin 'CREATE VIEW heavy AS SELECT id FROM parcels WHERE weight > 9'
imports "$url" '\ each' 'In kg; größer' 'name: city' 'last (local) seen' 'logicalType: map' 'catalog: memory'
succeeds sql_as looker 'SELECT label FROM memory.sales.parcels'
discovers "$url?history_days=1" looker
succeeds sql_as admin 'CREATE TABLE kept AS SELECT id, weight, scan, code, stops, times FROM parcels'
succeeds sql_as admin 'DROP TABLE parcels'
succeeds sql_as admin 'ALTER TABLE kept RENAME TO parcels'
notices_drift "$url"
