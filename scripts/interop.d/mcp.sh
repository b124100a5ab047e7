# shellcheck shell=bash
# The official MCP client lists and calls the tools of the demo, and OpenLineage's own client
# reports a run with gzip.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

mcp=$(python_tool mcp 'mcp==2.4.*')
openlineage=$(python_tool openlineage 'openlineage-python==1.*')

start_server --demo --data-dir "$WORK/data"

token=$(as_admin /teams/marketing/tokens -d '{"name": "assistant", "read_only": true}' | jq -r .token)
COUNTERSIGN_TOKEN=$token "$mcp/python" scripts/interop.d/mcp_client.py

token=$(new_token logistics)
COUNTERSIGN_TOKEN=$token succeeds "$openlineage/python" scripts/interop.d/openlineage_run.py
succeeds as_admin '/contracts/shipments/lineage?direction=upstream'
printed '"via":"shipments","sources":["openlineage"],"job":"plan_shipments"'
