# shellcheck shell=bash
# Confluent's Python client and that of KafkaJS use the registry in all three formats. Each is
# refused a schema that drops a subscribed field, until the ACK and the release.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

python=$(python_tool confluent-kafka 'confluent-kafka[avro,json,protobuf,schemaregistry]==2.16.*' grpcio-tools \
  'cel-python>=0.4')/python
kafkajs="$CACHE/confluent-schema-registry-4"
npm_install "$kafkajs" @kafkajs/confluent-schema-registry@4 typescript@5 @types/node@20
clients=scripts/interop.d/registry
succeeds "$python" -m grpc_tools.protoc -I "$clients" --python_out "$WORK" scan.proto common/depot.proto
cp "$clients/kafkajs_client.mjs" "$WORK"
ln -s "$kafkajs/node_modules" "$WORK/node_modules"
(cd "$WORK" && succeeds node_modules/.bin/tsc --noEmit --strict --allowJs --checkJs --skipLibCheck \
  --module nodenext kafkajs_client.mjs)
confluent() { PYTHONPATH=$WORK PYTHONDONTWRITEBYTECODE=1 "$python" "$clients/confluent_client.py" "$@"; }
kafkajs() { node "$WORK/kafkajs_client.mjs" "$@"; }

start_server --registry-listen 127.0.0.1:0 --data-dir "$WORK/data"
REGISTRY_URL=$(sed -n 's/^The schema registry is also at //p' "$WORK/server.log")

# api TOKEN PATH [ARGUMENTS OF CURL]
api() { curl -sS --fail-with-body -H "Authorization: Bearer $1" "$COUNTERSIGN_URL/api/v1$2" "${@:3}"; }
for team in depot billing; do succeeds as_admin /teams -d "{\"slug\": \"$team\", \"name\": \"$team\"}"; done
COUNTERSIGN_TOKEN=$(new_token depot) billing=$(new_token billing)
READER_TOKEN=$(as_admin /teams/billing/tokens -d '{"name": "reader", "read_only": true}' | jq -er .token)
export REGISTRY_URL COUNTERSIGN_TOKEN READER_TOKEN

# story CLIENT CONTRACT PROPOSAL
story() {
  step "The client $1"
  sed "s/scans/$2/; s/21 days/PT1S/" crates/contract/tests/contract/fixtures/registry-backed.yaml >"$WORK/$2.yaml"
  succeeds api "$COUNTERSIGN_TOKEN" /contracts --data-binary "@$WORK/$2.yaml"
  succeeds "$1" formats
  succeeds api "$billing" "/contracts/$2/subscriptions/invoices" -X PUT \
    -d "{\"purpose\": \"Prices by weight\", \"fields\": [\"$2.grams\"]}"
  for _ in 1 2; do
    succeeds "$1" drop
    printed "Field \`$2.grams\` was removed"
    printed "$COUNTERSIGN_URL/proposals/$3"
  done
  succeeds api "$billing" "/proposals/$3/answers" -d '{"answer": "ack"}'
  sleep 1
  succeeds api "$COUNTERSIGN_TOKEN" "/proposals/$3/release" -d '{}'
  succeeds "$1" drop-again
  succeeds api "$COUNTERSIGN_TOKEN" /contracts --data-binary "@$WORK/$2.yaml"
  printed '"status":"unchanged"'
  printed '"version":"4.0.0"'
}
story confluent scans 1
story kafkajs weighings 2

step "Rules and metadata"
succeeds env PYTHONPATH="$WORK" PYTHONDONTWRITEBYTECODE=1 "$python" "$clients/confluent_rules.py"
