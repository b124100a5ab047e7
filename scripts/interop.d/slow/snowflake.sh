# shellcheck shell=bash
# Snowflake's own driver passes the conformance suite against fakesnow.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

bin=$(python_tool snowflake 'adbc-driver-snowflake==1.11.*' 'fakesnow[server]==0.12.*' 'snowflake-connector-python<5')
# The driver would otherwise ask each cloud's metadata address where it runs.
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true AWS_EC2_METADATA_DISABLED=true
start_stand_in "$bin/python" snowflake_stand_in.py
export SNOWFLAKE_HOST=127.0.0.1 SNOWFLAKE_PORT="$port" SNOWFLAKE_PROTOCOL=http
export VIRTUAL_ENV="${bin%/bin}" SNOWFLAKE_HOME="$WORK" XDG_CACHE_HOME="$WORK/cache"
at=acme-prod/shop/sales
url="snowflake://robot:p%40ss%20word@$at?warehouse=small&role=reader"

finds_planted_faults "$url"
finds_odd_faults "$url"
finds_edge_faults "$url"
checks_a_part "$url"
only_reads "$url"
stops_queries "$url"
owns_up_to_policies "${url/robot/regional}"
noted '.STATEMENT_TIMEOUT_IN_SECONDS == "2" and .warehouse == "small" and .roleName == "reader"'
succeeds jq -es 'map(select(has("method"))) | all(.QUERY_TAG == "countersign" and .TIMEZONE == "UTC")' "$WORK/events"

step "What stops a check is named"
cannot_check "snowflake://robot:wrong-s3cret@$at" 'Incorrect username or password' s3cret
cannot_check "${url/robot/guest}" 'Insufficient privileges'
cannot_check "${url/robot/spender}" 'cannot be resumed'
cannot_check "${url/robot/victim}" 'execution canceled'
cannot_check "${url/robot/late}" 'token has expired'

step "A key pair and a token"
with_key="snowflake://robot@$at?private_key_file=$WORK/key.p8"
SNOWFLAKE_PRIVATE_KEY_PASSPHRASE='open sesame' succeeds countersign check "$WORK/rules.yaml" --data "$with_key"
SNOWFLAKE_PRIVATE_KEY_PASSPHRASE=wrong-s3cret cannot_check "$with_key" 'cannot read the database' s3cret
SNOWFLAKE_TOKEN='p@ss word' succeeds countersign check "$WORK/rules.yaml" --data "snowflake://robot@$at"
noted '.method == "SNOWFLAKE_JWT"' && noted '.method == "OAUTH"'

succeeds sql_as admin "CREATE TABLE parcels (label varchar(9), id int PRIMARY KEY, customer int, weight number(6, 2), stops variant)
  COMMENT = 'One for each parcel'"
succeeds sql_as admin "INSERT INTO parcels SELECT 'a', 1, 1, 2, PARSE_JSON('{}')"
succeeds sql_as admin 'CREATE VIEW heavy AS SELECT id FROM parcels WHERE weight > 9'
imports "$url" 'One for each parcel' 'primaryKey: true' 'to: CUSTOMERS.ID' 'PII:name' 'NUMBER(6,2)' 'VARCHAR(9)' 'account: acme-prod'
fails grep -rai 'p@ss\|p%40ss' "$WORK/contracts" "$WORK/catalog"
succeeds sql_as looker 'SELECT label FROM parcels'
discovers "$url" looker
succeeds countersign discover "${url/robot/intern}" && printed GOVERNANCE_VIEWER
succeeds sql_as admin 'CREATE OR REPLACE TABLE parcels AS SELECT id, customer, weight, stops FROM parcels'
notices_drift "$url"
