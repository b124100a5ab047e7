# shellcheck shell=bash
# datacontract-cli, which checks against the released ODCS schemas, accepts the ODCS that we write.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(datacontract_cli)
countersign init --out "$WORK/starter.yaml" 2>/dev/null
countersign import "$FIXTURES/payment.avsc" >"$WORK/avro.yaml"
# A map needs ODCS 3.2.
echo '{"properties": {"counts": {"type": "object", "additionalProperties": {"type": "integer"}}, "any": {}}}' |
  countersign import - >"$WORK/map.yaml"
countersign export "$FIXTURES/shop.odcs.yaml" --to sql 2>/dev/null | countersign import - >"$WORK/sql.yaml"
for contract in "$WORK"/*.yaml; do
  succeeds "$bin/datacontract" lint "$contract"
done
sed 's/logicalType: integer/logicalType: whole/' "$WORK/sql.yaml" >"$WORK/wrong.yml"
fails "$bin/datacontract" lint "$WORK/wrong.yml"
