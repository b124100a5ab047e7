# shellcheck shell=bash
# `discover` reads the files that DataHub's own ingestion writes of a PostgreSQL database's views.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

export DATAHUB_TELEMETRY_ENABLED=false
tool=$(python_tool datahub 'acryl-datahub[postgres]==1.7.*')
bin=$(find_postgres) || { apt_install postgresql && bin=$(find_postgres); }
database="countersign_interop_$$"
url="${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"
succeeds "$bin/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database"
on_exit "'$bin/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database'"
succeeds "$bin/psql" "$url" --set ON_ERROR_STOP=1 -c "
  CREATE TABLE orders (id int, total int, status text, note text);
  CREATE VIEW paid AS SELECT id, total AS gross FROM orders WHERE status = 'paid';
  CREATE VIEW revenue AS SELECT sum(gross) AS revenue FROM paid"

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
cd "$WORK"
succeeds countersign import "$url" --select orders --out contracts --status active
COUNTERSIGN_TOKEN=$(new_token shop) succeeds countersign publish contracts
export COUNTERSIGN_TOKEN=$COUNTERSIGN_ADMIN_TOKEN

# The pipeline is run without DataHub's command line, which looks for a newer version of itself.
"$tool/python" - "${url/#postgres:/postgresql:}" "$database" >output 2>&1 <<'PYTHON' || { cat output >&2 && fail "DataHub could not ingest"; }
import sys
from datahub.ingestion.run.pipeline import Pipeline

for name, source, sink in [
    ("plain", {}, {}),
    ("patches", {"incremental_lineage": True, "platform_instance": "eu"}, {}),
    ("nested", {}, {"legacy_nested_json_string": True}),
    ("dev", {"env": "DEV"}, {}),
]:
    source |= {"sqlalchemy_uri": sys.argv[1], "database": sys.argv[2], "host_port": "unused"}
    pipeline = Pipeline.create({
        "source": {"type": "postgres", "config": source},
        "sink": {"type": "file", "config": {"filename": f"{name}.json", **sink}},
    })
    pipeline.run()
    pipeline.raise_from_status()
PYTHON

for file in plain patches nested; do
  countersign discover "$file.json" --format json >report 2>output || { cat output >&2 && fail "$file.json was not read"; }
  found=$(jq -c '[.readers[] | [(.name | split(".") | last), (.fields | map(split(".") | last) | sort)]] | sort' report)
  [ "$found" = '[["paid",["id","status","total"]],["revenue",["status","total"]]]' ] || fail "$file.json gives $found"
done
succeeds countersign discover dev.json && printed 'no reader of a contract' && printed 'not in production'
