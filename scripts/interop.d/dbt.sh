# shellcheck shell=bash
# dbt parses each export and runs its tests, and the artifacts that it writes import again.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(dbt_core)

new_project() {
  project="$WORK/$1"
  mkdir -p "$project/models"
  printf 'name: %s\nprofile: local\n' "$1" >"$project/dbt_project.yml"
  echo "local: {target: dev, outputs: {dev: {type: duckdb, path: $project/warehouse.duckdb}}}" >"$project/profiles.yml"
}
dbt() { "$bin/dbt" --no-use-colors --no-version-check "$@" --project-dir "$project" --profiles-dir "$project"; }

# One project holds every export, so each one's models get a prefix and lose their aliases.
new_project samples
export_samples dbt yml
for file in "${EXPORTS[@]}"; do
  prefix=$(basename "$file" | cut -d_ -f1)
  sed -E "s/^  - name: \"?([A-Za-z0-9_]+)\"?/  - name: ${prefix}_\1/; s/ref\('/&${prefix}_/; /^      alias: /d" "$file" >"$project/models/$prefix.yml"
  sed -n 's/^  - name: //p' "$project/models/$prefix.yml" | while read -r model; do
    echo 'select 1' >"$project/models/$model.sql"
  done
done
succeeds dbt parse --warn-error-options '{"error": ["Deprecations", "NoNodeForYamlKey"]}'
succeeds cat "$project/target/manifest.json"
printed '{{ 1 / 0 }} {% endraw %}'

new_project shop
countersign export "$FIXTURES/shop.odcs.yaml" --to dbt >"$project/models/shop.yml" 2>/dev/null
echo "select 1 as id, 'a@example.com' as email" >"$project/models/customers.sql"
orders() {
  echo "select 1 as id, id as customer_id, '$1' as status, 5::decimal(10,2) as total, 'hi' as note,
    now()::timestamp as placed_at from {{ ref('customers') }}" >"$project/models/orders.sql"
}
orders lost
fails dbt build && printed 'FAIL 1 accepted_values_orders_status'
orders "won''t ship"
succeeds dbt build
succeeds dbt docs generate
succeeds countersign import "$project/target/manifest.json" --out "$WORK/contracts" && printed 'Wrote 2 contracts'
succeeds cat "$WORK/contracts/orders.odcs.yaml"
for text in 'name: checkout' 'property: upstream' 'to: customers.id' "won't ship" 'DECIMAL(10,2)' 'primaryKey: true'; do printed "$text"; done
succeeds countersign diff "$FIXTURES/shop.odcs.yaml" "$project/target/manifest.json"
