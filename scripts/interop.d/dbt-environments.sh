# shellcheck shell=bash
# One dbt project runs against a development and a production database. Only production moves health.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

bin=$(dbt_core)
start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN

cat >"$WORK/orders.yaml" <<'YAML'
apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0
status: active
schema: [{name: orders, properties: [{name: amount, logicalType: integer, required: true}]}]
servers: [{server: warehouse, type: duckdb, database: prod.duckdb, schema: analytics}]
YAML
succeeds countersign publish "$WORK/orders.yaml"

project="$WORK/shop"
mkdir -p "$project/models"
printf 'name: shop\nprofile: shop\n' >"$project/dbt_project.yml"
echo 'models: [{name: orders, columns: [{name: amount, data_tests: [not_null]}]}]' >"$project/models/shop.yml"

# build DATABASE AMOUNT STATE. The target is not named, so only the database tells the runs apart.
build() {
  echo "shop: {target: main, outputs: {main: {type: duckdb, path: $project/$1.duckdb, schema: analytics}}}" >"$project/profiles.yml"
  echo "select $2::integer as amount" >"$project/models/orders.sql"
  "$bin/dbt" --no-use-colors --no-version-check build --project-dir "$project" --profiles-dir "$project" >"$WORK/dbt.log" 2>&1 || true
  succeeds countersign report "$project/target/run_results.json"
  rm "$project/target/run_results.json"
  printed "orders is $3"
  [ "$1" = prod ] || printed 'has another database than each production server'
}
build dev 5 unknown
build prod null failing
build dev 5 failing
build prod 5 healthy
build dev null healthy
build dev no_such_column healthy
build prod no_such_column failing
build dev 5 failing
build prod 5 healthy

incidents=$(as_admin /incidents | jq -r '[.items[] | "\(.state) \(.summary)"] | join(" ")')
[ "$incidents" = "resolved Failed: dbt build. resolved Failed: not_null_orders_amount." ] || fail "the incidents are '$incidents'"
shown=$(as_admin /contracts/orders/runs | jq -r '[.items[] | select(.production | not) | .server] | "\(length) \(unique[])"')
[ "$shown" = "5 duckdb:dev.analytics" ] || fail "the runs outside production are '$shown'"
