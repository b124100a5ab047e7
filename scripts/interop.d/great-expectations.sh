# shellcheck shell=bash
# Great Expectations loads each export, and a suite passes good rows and fails bad ones.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(great_expectations)
suites() { "$bin/python" scripts/interop.d/great_expectations_suites.py "$@"; }

export_samples great-expectations json
countersign export "$FIXTURES/shop.odcs.yaml" --to great-expectations --select orders >"$WORK/orders.json" 2>/dev/null
header=id,customer_id,status,total,note,placed_at
printf '%s\n' "$header" "1,1,won't ship,5,hi,2026-01-01" '2,1,placed,0,,2026-01-01' >"$WORK/good.csv"
printf '%s\n' "$header" '1,1,lost,-1,,2026-01-01' '1,,placed,0,,2026-01-01' >"$WORK/bad.csv"
succeeds suites "${EXPORTS[@]}" "$WORK/orders.json" "$WORK/good.csv" "$WORK/bad.csv"
printed 'good.csv fails: nothing'
printed 'bad.csv fails: customer_id, id, note, status, total'
