# shellcheck shell=bash
# `discover` finds the groups whose offsets Confluent's Python consumer committed, on three brokers.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

has openssl || apt_install openssl
client=$(python_tool confluent-kafka 'confluent-kafka[avro,json,protobuf,schemaregistry]==2.16.*' grpcio-tools)
start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
shop=$(new_token shop)
export COUNTERSIGN_TOKEN=$COUNTERSIGN_ADMIN_TOKEN
echo 'teams: [{slug: finance, name: Finance, database_users: ["bill*"]}]' >"$WORK/teams.yaml"
succeeds countersign apply "$WORK/teams.yaml"

succeeds openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=broker \
  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -keyout "$WORK/key.pem" -out "$WORK/ca.pem"
cat "$WORK/key.pem" "$WORK/ca.pem" >"$WORK/broker.pem"
"$client/python" -B scripts/interop.d/kafka_groups.py "$WORK" &
cluster=$!
on_exit "kill $cluster 2>/dev/null && wait $cluster"
while [ ! -s "$WORK/brokers" ]; do
  kill -0 "$cluster" 2>/dev/null || fail "the offsets could not be committed"
  sleep 0.2
done
guarded=$(cat "$WORK/guarded")
url="kafka://reader:hunter2@$guarded?ca=$WORK/ca.pem"

# write_contract ID VERSION BROKER TOPIC FIELD
write_contract() {
  cat >"$WORK/$1.yaml" <<YAML
apiVersion: v3.1.0
kind: DataContract
id: $1
version: $2
status: active
servers: [{server: production, type: kafka, host: "$3"}]
schema: [{name: $1, physicalName: $4, properties: [{name: $5, logicalType: integer}]}]
YAML
}
write_contract orders 1.0.0 "$guarded" orders total
write_contract scans 1.0.0 "$guarded" shop.scans id
write_contract other 1.0.0 broker.example.com other id
COUNTERSIGN_TOKEN=$shop succeeds countersign publish "$WORK"/{orders,scans,other}.yaml

# finds STATUS URL '[COMPLETE, ENDED, READERS]'
finds() {
  local status=0 found
  countersign discover "$2" --format json >"$WORK/report" 2>"$WORK/output" || status=$?
  found=$(jq -c '[.sources[0].complete, .ended, (.readers | map("\(.name) \(.contract)") | sort)]' "$WORK/report")
  [ "$status $found" = "$1 $3" ] || { cat "$WORK/output" >&2 && fail "it exits with $status and finds $found"; }
  ! grep -q hunter "$WORK/report" "$WORK/output" || fail "a password was printed"
}

step "Groups on every broker"
finds 0 "$url" '[true,0,["billing orders","billing scans","fraud rules orders","routing scans"]]'
write_contract orders 2.0.0 "$guarded" orders gross
COUNTERSIGN_TOKEN=$shop fails countersign gate "$WORK/orders.yaml" && printed finance && printed 'fraud rules'

step "A broker that fails ends no group"
touch "$WORK/down"
fails countersign discover "$url" && printed 'was read only in part: cannot list the groups of'
! grep -q ended "$WORK/output" || fail "a group ended"
rm "$WORK/down"
finds 2 "${url/hunter2/hunter3}" '' && printed 'refused the user name'
finds 2 "kafka://$(cat "$WORK/brokers")" '' && printed 'does not list groups'

step "A deleted group ends"
touch "$WORK/routing"
finds 0 "$url" '[true,1,["billing orders","billing scans","fraud rules orders"]]'
finds 0 "${url/\?//orders?}" '[true,0,["billing orders","fraud rules orders"]]'
