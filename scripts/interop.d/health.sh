# shellcheck shell=bash
# Real runs of dbt, Great Expectations, Soda and datacontract-cli each turn their own contract red
# and then green, and leave the others as they are.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

dbt=$(dbt_core) gx=$(great_expectations) datacontract=$(datacontract_cli)

start_server --data-dir "$WORK/data"
api() { curl -sS --fail-with-body -H "Authorization: Bearer ${COUNTERSIGN_TOKEN:-$COUNTERSIGN_ADMIN_TOKEN}" "$COUNTERSIGN_URL/api/v1$1" "${@:2}"; }
unset COUNTERSIGN_TOKEN
succeeds api /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN

# write_contract ID TABLE [MORE YAML]
write_contract() {
  cat >"$WORK/$1.yaml" <<YAML
apiVersion: v3.1.0
kind: DataContract
id: $1
version: 1.0.0
status: active
schema:
  - name: $2
    properties:
      - {name: id, logicalType: integer, required: true}
      - {name: amount, logicalType: integer, required: true}
${3:-}
YAML
}
fresh='slaProperties: [{property: latency, value: 1, unit: h}]'
write_contract a-dbt orders
write_contract b-source payments "$fresh"
write_contract c-gx refunds
write_contract d-soda shipments "$fresh"
succeeds countersign publish "$WORK"/*.yaml

# The states of all contracts, in the order of their ids.
states_are() {
  local found
  found=$(api /contracts | jq -r '[.items[].health.state] | join(" ")')
  [ "$found" = "$*" ] || { cat "$WORK/output" >&2 && fail "the states are '$found', not '$*'"; }
}
fails_on() {
  local found
  found=$(api "/contracts/$1/checks" | jq -r '.items[0] | "\(.passed) \(.path) \(.failed_rows)"')
  [ "$found" = "false $2 1" ] || fail "the first check of $1 is '$found', not one failed row of $2"
}
write_csv() { printf '%s\n' id,amount 1,5 "2,$2" >"$WORK/$1.csv"; }

step "dbt"
project="$WORK/shop"
mkdir -p "$project/models"
printf 'name: shop\nprofile: local\n' >"$project/dbt_project.yml"
echo "local: {target: dev, outputs: {dev: {type: duckdb, path: $project/warehouse.duckdb}}}" >"$project/profiles.yml"
cat >"$project/models/shop.yml" <<'YAML'
models:
  - {name: orders, columns: [{name: amount, data_tests: [not_null]}]}
  - {name: loaded, columns: [{name: paid_at, data_tests: [not_null]}]}
sources:
  - name: main
    tables:
      - name: payments
        identifier: loaded
        config: {loaded_at_field: paid_at, freshness: {error_after: {count: 1, period: hour}}}
YAML
run_dbt() { "$dbt/dbt" --no-use-colors --no-version-check "$@" --project-dir "$project" --profiles-dir "$project"; }
write_models() {
  echo "select 1 as id, $1::integer as amount" >"$project/models/orders.sql"
  echo "select now() - interval '$2' as paid_at" >"$project/models/loaded.sql"
}
write_models null '3 hours'
fails run_dbt build
fails run_dbt source freshness
succeeds countersign report "$project"/target/{run_results,sources}.json
printed 'Not matched: warehouse.main.loaded'
states_are failing stale unknown unknown
fails_on a-dbt orders.amount
write_models 5 '1 minute'
succeeds run_dbt build
succeeds run_dbt source freshness
succeeds api /results -F "results=@$project/target/run_results.json" -F "sources=@$project/target/sources.json" \
  -F "manifest=@$project/target/manifest.json"
states_are healthy healthy unknown unknown

step "Great Expectations"
countersign export "$WORK/c-gx.yaml" --to great-expectations >"$WORK/suite.json" 2>/dev/null
write_csv bad ''
write_csv good 7
succeeds "$gx/python" scripts/interop.d/great_expectations_results.py "$WORK/suite.json" "$WORK/bad.csv" "$WORK/good.csv"
succeeds countersign report "$WORK/bad.json"
states_are healthy healthy failing unknown
fails_on c-gx refunds.amount
succeeds countersign report "$WORK/good.json"
states_are healthy healthy healthy unknown

step "Soda"
# shellcheck source=scripts/lib/soda.sh
. scripts/lib/soda.sh
cat >"$WORK/checks.yml" <<'YAML'
checks for shipments:
  - row_count > 0
  - missing_count(amount) = 0
  - freshness(sent_at) < 1h
YAML
sql <<<'CREATE TABLE shipments AS SELECT 1 AS id, NULL::int AS amount, now() AS sent_at'
fails scan --scan-results-file "$WORK/scan.json"
succeeds countersign report "$WORK/scan.json"
states_are healthy healthy healthy failing
fails_on d-soda shipments.amount
sql <<<'UPDATE shipments SET amount = 5'
succeeds scan --scan-results-file "$WORK/scan.json"
succeeds countersign report "$WORK/scan.json"
states_are healthy healthy healthy healthy
[ "$(api /contracts/d-soda/health | jq .rows)" = 1 ] || fail "Soda's row count did not arrive"
echo '  - missing_count(no_such_column) = 0' >>"$WORK/checks.yml"
fails scan --scan-results-file "$WORK/scan.json"
succeeds countersign report "$WORK/scan.json"
states_are healthy healthy healthy unknown

step "datacontract-cli"
export ENTROPY_DATA_HOST=$COUNTERSIGN_URL ENTROPY_DATA_API_KEY=$COUNTERSIGN_TOKEN
write_contract e-cli invoices "servers: [{server: production, type: local, format: csv, path: $WORK/invoices.csv}]"
succeeds "$datacontract/datacontract" publish "$WORK/e-cli.yaml"
run_test() { "$datacontract/datacontract" test "$WORK/e-cli.yaml" --publish "$COUNTERSIGN_URL/api/test-results"; }
write_csv invoices ''
fails run_test
states_are healthy healthy healthy unknown failing
fails_on e-cli invoices.amount
write_csv invoices 7
succeeds run_test
states_are healthy healthy healthy unknown healthy

incidents=$(api /incidents | jq -r '[.items[].state] | join(" ")')
[ "$incidents" = "resolved resolved resolved resolved resolved" ] || fail "the incidents are '$incidents'"
