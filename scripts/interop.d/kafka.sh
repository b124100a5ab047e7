# shellcheck shell=bash
# `check` reads what Confluent's Python serializers wrote, in each format and with each compression,
# over the Kafka protocol.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

has openssl || apt_install openssl
client=$(python_tool confluent-kafka 'confluent-kafka[avro,json,protobuf,schemaregistry]==2.16.*' grpcio-tools)

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN

succeeds openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=broker \
  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -keyout "$WORK/key.pem" -out "$WORK/ca.pem"
cat "$WORK/key.pem" "$WORK/ca.pem" >"$WORK/broker.pem"
"$client/python" -B scripts/interop.d/kafka_topics.py "$COUNTERSIGN_URL/registry" "$WORK" &
cluster=$!
on_exit "kill $cluster 2>/dev/null && wait $cluster"
while [ ! -s "$WORK/brokers" ]; do
  kill -0 "$cluster" 2>/dev/null || fail "the topics could not be filled"
  sleep 0.2
done
brokers=$(cat "$WORK/brokers") guarded=$(cat "$WORK/guarded")

# write_contract ID FIELDS [MORE YAML]
write_contract() {
  cat >"$WORK/$1.yaml" <<YAML
apiVersion: v3.1.0
kind: DataContract
id: $1
version: 1.0.0
status: active
servers: [{server: production, type: kafka, host: "$brokers"}]
schema: [{name: $1, properties: [$2]}]
${3:-}
YAML
}
id='{name: id, logicalType: integer, required: true, unique: true, logicalTypeOptions: {minimum: 0}}'
at='{name: at, logicalType: timestamp, required: true}'
total='{name: total, logicalType: object, properties: [{name: amount, logicalType: number, logicalTypeOptions: {minimum: 0}}]}'
write_contract orders "$id, $at, $total" 'customProperties: [{property: registrySubject, value: orders-value}]
slaProperties: [{property: latency, value: 1, unit: h, element: orders.at}, {property: volume, value: 400, unit: rows}]'
write_contract scans "$id, $at"
write_contract views "$id" 'slaProperties: [{property: latency, value: 1, unit: h}, {property: volume, value: 30, unit: rows}]'

# gives STATUS CONTRACT [ARGUMENT...]
gives() {
  local status=0
  countersign check "$WORK/$2.yaml" "${@:3}" >"$WORK/output" 2>&1 || status=$?
  [ "$status" = "$1" ] || { cat "$WORK/output" >&2 && fail "the exit status is $status, not $1: ${*:2}"; }
  ! grep -q hunter "$WORK/output" || fail "a password was printed: ${*:2}"
}

step "Avro, Protobuf and JSON"
gives 1 orders && printed '4 of 400 rows below 0' && printed 'total.amount=-0.75' && printed 'on 400 rows: 1 failed, 1'
gives 0 orders --messages 396 && printed 'on a sample of 396 rows' && printed 'a sample of the messages cannot answer it'
gives 1 orders --messages 397 && printed '1 of 397 rows below 0'
gives 1 scans && printed '1 of 40 rows below 0' && printed 'on 40 rows: 1 failed, 1'
gives 0 views && printed 'on 40 rows'
gives 1 scans --data "kafka://$brokers/plain" --data-format jsonl && printed 'there is no column'

step "Bypasses"
gives 1 orders --data "kafka://$brokers/mixed" && printed 'it needs every message, and some could not be read'
gives 1 orders --data "kafka://$brokers/mixed" --format json
found=$(jq -c '[.rows, (.checks[] | select(.passed == false) | [.name, .failed_rows])]' "$WORK/output")
[ "$found" = '[10,["orders: wire header",2],["orders: known schema id",1],["orders: subject",1],["orders: decodes",1]]' ] ||
  fail "the bypasses are $found"
gives 1 views --data "kafka://$brokers/empty" && printed 'there are no rows'
gives 2 scans --data "kafka://$brokers/empty" && printed 'there are no rows to check'
gives 2 views --data "kafka://$brokers/missing" && printed 'no such topic'

step "Another registry"
other="${COUNTERSIGN_URL/\/\////token:$COUNTERSIGN_TOKEN@}"
COUNTERSIGN_URL='' COUNTERSIGN_TOKEN='' gives 0 views --registry "$other/registry"
gives 2 views --registry "$other/api/v1"
write_contract guids "$id"
gives 0 guids --registry "$(cat "$WORK/with-guids")" && printed 'on 1 row'
gives 1 guids && printed 'id 0f8e2c1a-7b3d-4e5f-9a6b-1c2d3e4f5a6b'
write_contract headers "$id"
gives 0 headers && printed 'on 1 row'
succeeds countersign import "$COUNTERSIGN_URL/registry/subjects/scans-value" --select Scan
cp "$WORK/output" "$WORK/imported.yaml"
gives 0 imported --data "kafka://$brokers/scans"

step "TLS and SASL"
for mechanism in plain scram-sha-256 scram-sha-512; do
  gives 0 views --data "kafka://reader:hunter2@$guarded/views?sasl=$mechanism&ca=$WORK/ca.pem"
done
COUNTERSIGN_KAFKA_USERNAME=reader COUNTERSIGN_KAFKA_PASSWORD=hunter2 COUNTERSIGN_KAFKA_CA="$WORK/ca.pem" \
  gives 0 views --data "kafka://$guarded"
COUNTERSIGN_KAFKA_USERNAME=reader COUNTERSIGN_KAFKA_PASSWORD=hunter2 gives 2 views && printed 'only the contract names'
gives 2 views --data "kafka://reader:hunter3@$guarded/views?sasl=scram-sha-256&ca=$WORK/ca.pem" && printed 'refused the user name'
gives 2 views --data "kafka://reader:hunter2@$guarded/views" && printed 'certificate'
gives 2 views --data "kafka://$guarded/views" && printed '?tls=true'

step "OAuth"
oauth="$guarded/views?ca=$WORK/ca.pem&extensions=logicalCluster=lkc-1"
grant="token_url=$(cat "$WORK/token-url")&scope=kafka"
COUNTERSIGN_KAFKA_TOKEN=hunter2.token gives 0 views --data "kafka://$oauth"
gives 0 views --data "kafka://reader:hunter2@$oauth&$grant"
gives 2 views --data "kafka://$oauth&token=hunter3.token" && printed 'refused the token'
gives 2 views --data "kafka://reader:hunter3@$oauth&$grant" && printed 'invalid_client'
gives 2 views --data "kafka://$oauth&sasl=oauthbearer" && printed 'needs either a token'
COUNTERSIGN_KAFKA_TOKEN=hunter2.token gives 2 views && printed 'only the contract names'

step "Transactions"
write_contract ledger "$id"
ledger=(ledger --data "kafka://reader:hunter2@$guarded/ledger?ca=$WORK/ca.pem" --data-format jsonl)
gives 0 "${ledger[@]}" && printed 'on 4 rows'
# Each of these begins to read within another transaction.
for count in 1 2 3; do
  gives 0 "${ledger[@]}" --messages "$count" && printed "on a sample of $count row"
done

step "The broker's time"
write_contract stamped "$id" 'slaProperties: [{property: latency, value: 1, unit: h}]'
gives 1 stamped --data "kafka://$brokers/stamped" --data-format jsonl && printed '1 failed'
gives 0 stamped --data "kafka://reader:hunter2@$guarded/stamped?ca=$WORK/ca.pem" --data-format jsonl

step "Reports"
state_is() {
  found=$(as_admin /contracts/views | jq -r .health.state)
  [ "$found" = "$1" ] || fail "the contract is $found, not $1"
}
succeeds countersign publish "$WORK/views.yaml"
# A sample does not show the volume, but keeps the last count of the whole topic.
gives 0 views --report --messages 8 && state_is unknown
gives 0 views --report && state_is healthy
gives 0 views --report --messages 8 && state_is healthy
gives 1 views --report --data "kafka://$brokers/plain" && state_is failing
gives 0 views --report && state_is healthy
kill "$cluster"
wait "$cluster" || true
gives 2 views --report && printed 'connection refused' && state_is unknown
