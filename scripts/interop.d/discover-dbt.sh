# shellcheck shell=bash
# A real dbt project reads a contract through two models that have none. Dropping what they read
# waits for their team's ACK, and dropping what they do not read does not.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

bin=$(dbt_core)
start_server --data-dir "$WORK/data"
for team in shop finance; do succeeds as_admin /teams -d "{\"slug\": \"$team\", \"name\": \"$team\"}"; done
shop=$(new_token shop) finance=$(new_token finance)
as() { COUNTERSIGN_TOKEN=$1 countersign "${@:2}"; }

# write_contract VERSION COLUMN...
write_contract() {
  printf 'apiVersion: v3.1.0\nkind: DataContract\nid: orders\nversion: %s\nstatus: active\nschema:\n  - name: orders\n    properties:\n' "$1"
  printf '      - {name: %s, logicalType: integer}\n' "${@:2}"
}
cd "$WORK"
write_contract 1.0.0 id total discount coupon >orders.yaml
succeeds as "$shop" publish orders.yaml

mkdir -p marts/models
printf 'name: marts\nprofile: local\n' >marts/dbt_project.yml
echo "local: {target: prod, outputs: {prod: {type: duckdb, path: $WORK/warehouse.duckdb}}}" >marts/profiles.yml
"$bin/python" -c "import duckdb; duckdb.connect('warehouse.duckdb').sql(
  'CREATE SCHEMA shop; CREATE TABLE shop.orders AS SELECT 1 id, 20 total, 5 discount, 7 coupon')"
cat >marts/models/all.yml <<'YAML'
sources: [{name: shop, tables: [{name: orders}]}]
exposures: [{name: board, type: dashboard, owner: {name: finance}, depends_on: [ref('revenue')]}]
YAML
echo "select id, total as gross, discount from {{ source('shop', 'orders') }}" >marts/models/stg_orders.sql
echo "select *, gross - discount as net from {{ ref('stg_orders') }}" >marts/models/int_orders.sql
echo "select sum(gross) as revenue from {{ ref('int_orders') }}" >marts/models/revenue.sql
succeeds "$bin/dbt" --no-use-colors --no-version-check run --project-dir marts --profiles-dir marts

for source in marts marts/target/manifest.json; do
  succeeds as "$finance" discover "$source" && printed 'dbt project marts: 4 readers of 1 contract'
  printed 'revenue (finance) reads orders: orders.total'
  printed 'board (finance) reads orders: orders.total'
done

write_contract 2.0.0 id total discount >orders.yaml
succeeds as "$shop" gate orders.yaml
succeeds as "$shop" publish orders.yaml

write_contract 3.0.0 id discount >orders.yaml
fails as "$shop" gate orders.yaml && printed finance
fails as "$shop" publish orders.yaml
succeeds as "$finance" answer 1 ready
succeeds as "$shop" gate orders.yaml
succeeds as "$shop" publish orders.yaml && printed 'orders 3.0.0'
