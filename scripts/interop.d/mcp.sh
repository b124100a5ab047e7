# shellcheck shell=bash
# The official MCP client lists and calls the tools of the demo, and OpenLineage's own client
# reports a run with gzip.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

has curl || apt_install curl
has jq || apt_install jq
mcp=$(python_tool mcp 'mcp==2.4.*')
openlineage=$(python_tool openlineage 'openlineage-python==1.*')

COUNTERSIGN_ADMIN_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export COUNTERSIGN_ADMIN_TOKEN
countersign-server serve --demo --listen 127.0.0.1:0 --data-dir "$WORK/data" >"$WORK/server.log" 2>&1 &
on_exit "kill $! 2>/dev/null && wait $!"
for _ in $(seq 900); do
  COUNTERSIGN_URL=$(grep -oE -m1 'http://127\.0\.0\.1:[0-9]+' "$WORK/server.log" | head -1) && break
  sleep 0.2
done
[ -n "$COUNTERSIGN_URL" ] || { cat "$WORK/server.log" >&2 && fail "the server did not start"; }
export COUNTERSIGN_URL
api() { curl -sS --fail-with-body -H "Authorization: Bearer $COUNTERSIGN_ADMIN_TOKEN" "$COUNTERSIGN_URL/api/v1$1" "${@:2}"; }

token=$(api /teams/marketing/tokens -d '{"name": "assistant", "read_only": true}' | jq -r .token)
COUNTERSIGN_TOKEN=$token "$mcp/python" scripts/interop.d/mcp_client.py

token=$(api /teams/logistics/tokens -d '{"name": "jobs"}' | jq -r .token)
COUNTERSIGN_TOKEN=$token succeeds "$openlineage/python" scripts/interop.d/openlineage_run.py
succeeds api '/contracts/shipments/lineage?direction=upstream'
printed '"via":"shipments","sources":["openlineage"],"job":"plan_shipments"'
