# shellcheck shell=bash
# Databricks' SQL passes the conformance suite on a real Spark, behind a stand-in of its API.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

has java || apt_install default-jre-headless
export SPARK_LOCAL_IP=127.0.0.1
start_stand_in "$(python_tool spark 'pyspark>=4,<5')/python" databricks_stand_in.py
sed -i.bak 's/physicalName: Order Lines/physicalName: order_lines/' "$PLANTED/shop.odcs.yaml"
unset DATABRICKS_HOST DATABRICKS_CLIENT_ID DATABRICKS_CONFIG_PROFILE
export DATABRICKS_TLS=false DATABRICKS_TOKEN=token-of-robot DATABRICKS_WAREHOUSE_ID=small DATABRICKS_CONFIG_FILE="$WORK/profiles"
url="databricks://127.0.0.1:$port/spark_catalog/sales"

finds_planted_faults "$url"
finds_odd_faults "databricks://token:token-of-person@127.0.0.1:$port?http_path=/sql/1.0/warehouses/large&catalog=spark_catalog"
finds_edge_faults "$url"
knows_structs "$url"
noted '.user == "person" and .warehouse_id == "large"'
checks_a_part "$url"
only_reads "$url"
TIME_LIMIT=15s stops_queries "$url"
dates_by_commits "$url"
owns_up_to_policies "$url?token=token-of-regional"
succeeds jq -es 'map(select(.statement)) | all(.query_tags == [{key: "application", value: "countersign"}])' "$WORK/events"

step "What stops a check is named"
cannot_check "$url?token=old-s3cret" 'Token is expired' s3cret
cannot_check "$url?token=token-of-guest" 'does not have USE CATALOG'
cannot_check "$url?token=token-of-victim" 'was cancelled'
cannot_check "$url?warehouse_id=stopped" 'warehouse failed to start'
cannot_check "$url?client_id=service&client_secret=bad-s3cret" 'signing in failed' s3cret

step "A credential goes only to its own workspace"
printf '[other]\nhost = https://other.example.com\ntoken = token-of-other\n[own]\nhost = https://127.0.0.1/\nclient_id = service\nclient_secret = its-secret\n' \
  >"$WORK/profiles"
: >"$WORK/events"
DATABRICKS_HOST=other.example.com succeeds countersign check "$WORK/rules.yaml" --data "$url"
succeeds jq -es 'length > 0 and all(.user == "service")' "$WORK/events"

succeeds sql_as admin "CREATE TABLE parcels (id bigint, label string, customer bigint, weight decimal(6, 2) COMMENT 'In kg; größer',
  stops array<struct<city: string>>) COMMENT 'It\\'s a parcel \\\\ each';
INSERT INTO parcels VALUES (1, 'a', 1, 2, array(named_struct('city', 'Ulm')))"
succeeds sql_as admin 'CREATE VIEW heavy AS SELECT id FROM parcels WHERE weight > 9'
imports "$url" '\ each' 'In kg; größer' 'primaryKey: true' 'to: customers.id' 'domain:shipping' 'pii:name' 'name: city' 'catalog: spark_catalog'
succeeds sql_as looker 'SELECT label FROM spark_catalog.sales.parcels'
discovers "$url" looker
succeeds sql_as admin 'CREATE TABLE kept AS SELECT * EXCEPT (label) FROM parcels;
DROP TABLE parcels;
ALTER TABLE kept RENAME TO parcels'
notices_drift "$url"
