# shellcheck shell=bash
# DataHub, OpenMetadata and Atlan as destinations. No real server runs: a stand-in for each checks
# every payload with its maker's own models, and applies it to tables that people have written on.
# FILL is the number of contracts in the first fill.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

export DATAHUB_TELEMETRY_ENABLED=false
# The models need few of their packages' dependencies.
needed=$(python_tool catalogs 'pydantic>=2.13.4,<2.14' avro-gen3==0.7.16 'avro<1.13' Deprecated \
  cached_property typing-inspect email-validator jsonpatch authlib httpx httpx-retries jinja2 lazy-loader msgspec \
  nanoid python-dateutil pytz PyYAML tenacity)
makers=$(python_tool catalog-models --no-deps acryl-datahub==1.7.0.19 \
  openmetadata-ingestion==2.0.7.0 pyatlan==11.6.0)
models=$("$makers/python" -c 'import site; print(site.getsitepackages()[0])')

start_server --data-dir "$WORK/data" --webhook-allow-subnets 127.0.0.1
PYTHONPATH=$models PYTHONPYCACHEPREFIX="$CACHE/python/catalogs/compiled" \
  "$needed/python" scripts/interop.d/catalogs/story.py "${FILL:-120}" ||
  { cat "$WORK/server.log" >&2 && fail "the story failed"; }
fails grep catalog-token "$WORK/server.log"
