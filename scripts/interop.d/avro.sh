# shellcheck shell=bash
# Apache Avro's Python library parses each export, and writes a record with one.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(python_tool avro 'avro>=1.12,<2')
write() { "$bin/avro" write --schema "$1" --input-type json --output "$WORK/data.avro" "$2"; }

: >"$WORK/nothing.json"
export_samples avro avsc
for schema in "${EXPORTS[@]}"; do
  succeeds write "$schema" "$WORK/nothing.json"
done

countersign export "$FIXTURES/bins.odcs.yaml" --to avro >"$WORK/bins.avsc" 2>/dev/null
printf '%s\n' '{"bin_ids": [1, 2]}' '{"bin_ids": null}' >"$WORK/good.json"
succeeds write "$WORK/bins.avsc" "$WORK/good.json"
succeeds "$bin/avro" cat "$WORK/data.avro"
printed '{"bin_ids": [1, 2]}'
echo '{"bin_ids": ["one"]}' >"$WORK/bad.json"
fails write "$WORK/bins.avsc" "$WORK/bad.json"
