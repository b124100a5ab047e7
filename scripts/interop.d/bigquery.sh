# shellcheck shell=bash
# BigQuery's SQL passes the conformance suite through sqlglot and DuckDB, behind a stand-in of its API.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

start_stand_in "$(duckdb_and_sqlglot)/python" bigquery_stand_in.py
stand_in="http://127.0.0.1:$port"
unset GOOGLE_OAUTH_ACCESS_TOKEN BIGQUERY_TOKEN
export BIGQUERY_ENDPOINT="$stand_in" GCE_METADATA_HOST="127.0.0.1:$port" CLOUDSDK_CONFIG="$WORK/gcloud"
export GOOGLE_APPLICATION_CREDENTIALS="$WORK/key.json"
url=bigquery://shop-1/sales

finds_planted_faults "$url"
finds_odd_faults bigquery://shop-1
finds_edge_faults bigquery://shop-1
knows_structs bigquery://shop-1
checks_a_part "$url"
only_reads "$url"
stops_queries "$url"
dates_by_commits "$url"
owns_up_to_policies "$url?token=token-of-regional"
owns_up_to_policies "$url?token=token-of-steward"
succeeds jq -es 'map(.configuration // empty) | all(.labels.application == "countersign"
  and .query.maximumBytesBilled == "107374182400" and (.jobTimeoutMs | tonumber) <= 600000)' "$WORK/events"

step "What stops a check is named"
cannot_check "$url?max_bytes_billed=1MB" 'exceeded limit for bytes billed: 1000000'
cannot_check "$url?max_bytes_billed=0" 'a size such as'
cannot_check "$url?token=expired-s3cret" 'invalid authentication credentials' s3cret
cannot_check "$url?token=token-of-guest" 'Access Denied'
cannot_check "$url?token=token-of-victim" 'was cancelled'
cannot_check "$url?tokne=s3cret" 'is not known' s3cret
cannot_check bigquery://other/sales 'Not found'

step "Each kind of application default credentials"
# signs_in_as USER [JSON] puts that where gcloud keeps its own.
signs_in_as() {
  rm -rf "$CLOUDSDK_CONFIG" && mkdir "$CLOUDSDK_CONFIG"
  [ -z "${2:-}" ] || jq -n --arg at "$stand_in" "$2" >"$CLOUDSDK_CONFIG/application_default_credentials.json"
  GOOGLE_APPLICATION_CREDENTIALS='' succeeds countersign check "$WORK/rules.yaml" --data "$url?billing_project=payer"
  noted ".user == \"$1\" and .jobReference.projectId == \"payer\""
}
printf 'workload\n' >"$WORK/identity"
person="{type: \"authorized_user\", refresh_token: \"person\", token_uri: (\$at + \"/token\")}"
signs_in_as machine
signs_in_as person "$person"
signs_in_as workload "{type: \"external_account\", token_url: (\$at + \"/token\"), credential_source: {file: \"$WORK/identity\"}}"
signs_in_as robot-of-person "{type: \"impersonated_service_account\", source_credentials: $person,
  service_account_impersonation_url: (\$at + \"/impersonate\")}"
jq -n --arg at "$stand_in" "$person | .refresh_token = \"revoked-s3cret\"" >"$WORK/revoked.json"
cannot_check "$url?key_file=$WORK/revoked.json" 'has been revoked' s3cret

succeeds sql_as admin "CREATE TABLE parcels (id bigint, label text, customer bigint, weight decimal(6, 2), stops struct(city text)[]);
  INSERT INTO parcels VALUES (1, 'a', 1, 2, [{city: 'Ulm'}])"
succeeds sql_as admin 'CREATE VIEW heavy AS SELECT id FROM sales.parcels WHERE weight > 9'
imports "$url" '\ each' "Where it's bound" 'primaryKey: true' 'to: customers.id' 'domain:shipping' 'name: city' 'project: shop-1'
succeeds sql_as looker "SELECT label FROM \`shop-1.sales.parcels\`"
discovers "$url" looker
succeeds sql_as admin 'ALTER TABLE parcels DROP COLUMN label'
notices_drift "$url"
