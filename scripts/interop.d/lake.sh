# shellcheck shell=bash
# Delta and Iceberg tables that their projects' Python libraries wrote pass the conformance suite,
# on disk and behind a stand-in of three object stores and of Iceberg's REST catalog.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

python="$(lake_writers)/python"
lake="$WORK/lake"
mkdir "$lake"
write_tables() { succeeds env PYTHONPATH="$STAND_INS" "$python" scripts/interop.d/lake/lake_tables.py "$lake" "$@"; }
write_tables

# contract NAME FIELDS writes $WORK/NAME.yaml.
contract() {
  printf '%s\n' 'apiVersion: v3.1.0' 'kind: DataContract' "id: $1" 'version: 1.0.0' 'status: active' \
    "schema: [{name: t, properties: [$2], quality: [{metric: rowCount, mustBe: 3}]}]" >"$WORK/$1.yaml"
}
contract three '{name: id, logicalType: integer, required: true, unique: true, logicalTypeOptions: {maximum: 3}}'
contract counted ''

# follows_changes FOLDER
follows_changes() {
  step "Only the snapshot counts"
  local table
  for table in updated deleted swapped struck; do
    succeeds countersign check "$WORK/three.yaml" --data "$1/$table"
    succeeds countersign check "$WORK/counted.yaml" --data "$1/$table"
  done
  exits 1 countersign check "$WORK/three.yaml" --data "$1/emptied" && printed 'failed   t: row count'
  exits 1 countersign check "$WORK/three.yaml" --data "$1/dropped" && printed 'there is no column'
}

for format in delta iceberg; do
  step "On disk: $format"
  finds_planted_faults "$lake/$format/planted"
  finds_odd_faults "$lake/$format/planted/{object}"
  only_reads "$lake/$format/planted/customers"
  dates_by_commits "$lake/$format/planted"
  follows_changes "$lake/$format/changed"

  step "A copy is read, and a condition spares the other partitions"
  cp -r "$lake/$format/changed/daily" "$WORK/daily-$format"
  find "$WORK/daily-$format" -path '*day=2026-03-01*' -type f -delete
  succeeds countersign check "$WORK/three.yaml" --data "$WORK/daily-$format" --where "at >= '2026-03-02T00:00:00Z'"
  exits 2 countersign check "$WORK/three.yaml" --data "$WORK/daily-$format" && printed 'cannot be read'
  succeeds countersign check "$WORK/counted.yaml" --data "$WORK/daily-$format"
done

step "What cannot be read is named"
cannot_check "$lake/delta/changed/unknown" 'levitation'
exits 2 countersign check "$WORK/three.yaml" --data "$lake/iceberg/changed/unknown" && printed 'ORC files'
cannot_check "$lake/delta/changed/deleted/n=0" 'pass that folder itself'
cp -r "$lake/iceberg/changed/swapped" "$WORK/remade"
cp "$lake"/iceberg/changed/emptied/metadata/*.json "$WORK/remade/metadata"
cannot_check "$WORK/remade" 'the metadata of another table'
succeeds countersign check "$WORK/three.yaml" --data "$(find "$WORK/remade" -name '00004-*.json')"

step "A condition finds the rows from before a widening"
widened="$lake/iceberg/widened"
for table in plain parted struck plain/metadata/plain.metadata.json; do
  for condition in 'id < 10' 'id > 0' 'id IN (1, 2, 3)' 'f < 10'; do
    succeeds countersign check "$WORK/three.yaml" --data "$widened/$table" --where "$condition"
    printed 'on 3 rows'
  done
done
exits 2 countersign check "$WORK/three.yaml" --data "$widened/parted/metadata/parted.metadata.json"
printed 'a partition column that was widened'
exits 2 countersign check "$WORK/three.yaml" --data "$widened/dated/metadata/dated.metadata.json"
printed 'a date that was widened'

step "Without a hint, the file is named, and one outside its log is refused"
cp -r "$lake/iceberg/changed/swapped" "$WORK/raced"
log="$WORK/raced/metadata"
newest=$(basename "$log"/00004-*.json)
raced() { exits "$1" countersign check "$WORK/three.yaml" --data "$WORK/raced" "${@:2}"; }
for format in text json markdown github junit; do raced 0 --format $format && printed "read from $newest, the newest"; done
succeeds countersign import "$WORK/raced" && printed "read from $newest"
cp "$log/$newest" "$log/00004-rival.metadata.json"
raced 2 && printed "$newest" && printed 00004-rival
rm "$log/00004-rival.metadata.json"
# It lost the race for its version, and the table went on.
cp "$log"/00002-*.json "$WORK/lost" && cp "$WORK/lost" "$log/00002-lost.metadata.json"
raced 0
jq '."metadata-log" += [{"metadata-file": "00002-lost.metadata.json"}]' "$WORK/lost" >"$log/00003-fork.metadata.json"
raced 2 && printed 'does not descend from' && printed 00003-fork
rm "$log/00003-fork.metadata.json"
# The table was set back, and written again.
jq '."last-updated-ms" += 86400000' "$WORK/lost" >"$log/00002-lost.metadata.json"
raced 2 && printed 00002-lost
rm "$log/00002-lost.metadata.json"
cp "$log/$newest" "$log/00005-aside.metadata.json"
raced 2 && printed 00005-aside && printed "$newest"

step "The hint names the version, and not a commit that failed"
cp -r "$lake/iceberg/changed/emptied" "$WORK/hinted"
log="$WORK/hinted/metadata"
full=$(basename "$log"/00001-*.json)
hinted() { echo "$2" >"$log/version-hint.text" && exits "$1" countersign check "$WORK/three.yaml" --data "$WORK/hinted"; }
hinted 0 1 && printed "read from $full, by its version hint"
hinted 1 2
hinted 2 0 && printed 'stopped at version 0'
hinted 2 7 && printed 'has no file'
hinted 2 newest && printed 'names no version'
cp "$log"/00002-*.json "$log/00001-rival.metadata.json"
hinted 2 1 && printed 'two files claim to be its version 1'
hinted 0 "$full"
hinted 0 "${full%.metadata.json}"
# Such a name is given by the commit itself, so the hint only lags.
mv "$log"/00002-*.json "$log/v2.metadata.json"
hinted 1 "$full" && printed 'row count'

step "Names that are personal data are not imported"
for source in keyed.parquet delta/keyed; do
  succeeds countersign import "$lake/$source" --profile --out "$WORK/keyed" --force
  printed 'members left out' && printed 'column 4' && not_printed lice
  succeeds cat "$WORK/keyed/keyed.odcs.yaml" && printed 'name: votes' && not_printed lice
  succeeds countersign check "$WORK/keyed/keyed.odcs.yaml" --data "$lake/$source"
done

step "A column that a later file adds is imported, and stays"
countersign import "$lake/grown/*.parquet" >"$WORK/grown.yaml"
succeeds cat "$WORK/grown.yaml" && printed 'name: added' && printed 'it has 2 rows'
succeeds countersign check "$WORK/grown.yaml" --data "$lake/grown"
succeeds countersign sync "$WORK/grown.yaml" --against "$lake/grown/*.parquet" --dry-run

step "Iceberg's columns go by their ids"
exits 1 countersign check "$WORK/three.yaml" --data "$lake/iceberg/changed/readded" && printed '3 of 3 rows'
home='logicalType: object, properties: [{name: code, required: true, enum: ["10115"]}, {name: city, required: true, enum: [Berlin]}, {name: note, enum: [new]}]'
contract nested "{name: home, $home}, {name: homes, required: true, logicalType: array, items: {$home}}, {name: tags, logicalType: array}"
sed -i.bak 's/v3.1.0/v3.2.0/' "$WORK/nested.yaml"
succeeds countersign check "$WORK/nested.yaml" --data "$lake/iceberg/changed/nested"

port=$(free_port)
python3 scripts/interop.d/lake/lake_stand_in.py "$port" "$lake" 2>"$WORK/stand-in.log" &
SERVING=$!
on_exit "kill $SERVING && wait $SERVING"
has curl || apt_install curl
waits_for curl -s --noproxy '*' "http://127.0.0.1:$port/"
unset "${!AWS_@}" "${!GOOGLE_@}" "${!AZURE_@}" "${!ICEBERG_@}"
export AWS_EC2_METADATA_DISABLED=true NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
export AWS_ENDPOINT_URL="http://127.0.0.1:$port" AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=hush
export GOOGLE_BASE_URL=$AWS_ENDPOINT_URL GOOGLE_BEARER_TOKEN=of-google
export AZURE_STORAGE_ENDPOINT=$AWS_ENDPOINT_URL AZURE_STORAGE_ACCOUNT_NAME=account AZURE_STORAGE_SAS_TOKEN='sv=1&sig=right'
for bucket in s3://lake gs://lake abfss://lake@account.dfs.core.windows.net; do
  for format in delta iceberg; do
    step "In $bucket: $format"
    counts_as shop.odcs.yaml expected.txt "$bucket/$format/planted"
    dates_by_commits "$bucket/$format/planted/customers"
    succeeds countersign check "$WORK/three.yaml" --data "$bucket/$format/changed/struck"
    succeeds countersign import "$bucket/$format/shipping" && printed "location: $bucket/$format/shipping"
  done
  exits 1 countersign check "$WORK/counted.yaml" --data "$bucket/parcels.parquet" && printed 'row count'
done
AZURE_STORAGE_SAS_TOKEN='' AZURE_STORAGE_ACCOUNT_KEY=aHVzaA== succeeds countersign check "$WORK/three.yaml" --data az://lake/delta/changed/struck
AWS_ACCESS_KEY_ID=s3cret cannot_check s3://lake/delta/planted '403 Forbidden' s3cret
GOOGLE_BEARER_TOKEN=s3cret cannot_check gs://lake/iceberg/planted '403 Forbidden' s3cret
AZURE_STORAGE_SAS_TOKEN='sv=1&sig=s3cret' cannot_check az://lake/delta/planted '403 Forbidden' s3cret

step "Iceberg's REST catalog"
export ICEBERG_TLS=false ICEBERG_PATH=catalog
catalog="iceberg://127.0.0.1:$port"
# The person keeps their own keys and endpoint, and the service gets both from the catalog.
finds_planted_faults "$catalog/planted?token=of-person"
AWS_ACCESS_KEY_ID=stranger finds_odd_faults "$catalog/planted?client_id=service&client_secret=right&warehouse=main"
cannot_check "$catalog/planted?token=old-s3cret" 'Token is expired' s3cret
cannot_check "$catalog/planted?client_id=service&client_secret=bad-s3cret" 'signing in failed' s3cret
export ICEBERG_TOKEN=of-person
AWS_ACCESS_KEY_ID=s3cret exits 2 countersign check "$WORK/three.yaml" --data "$catalog/changed/updated"
printed '403 Forbidden' && not_printed s3cret
follows_changes "$catalog/changed"
exits 1 countersign check "$WORK/three.yaml" --data "$catalog/changed" && printed 'there is no table changed.t'
cannot_check "$catalog" 'names no namespace'

step "Import, sync and gate"
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh
start_server --data-dir "$WORK/catalog"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop", "platform": true}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN
sources=("$lake/delta/shipping" "s3://lake/iceberg/shipping" "$catalog/shipping")
for n in 0 1 2; do
  succeeds countersign import "${sources[n]}" --out "$WORK/c$n" --id-prefix "c$n." --status active --profile
  succeeds countersign lint "$WORK/c$n"
  succeeds cat "$WORK/c$n/c$n.depots.odcs.yaml" "$WORK/c$n/c$n.parcels.odcs.yaml"
  for text in "a parcel \\" 'In kg; größer' 'last (local) seen' 'logicalType: map' 'required: true' 'maximum: 5}'; do printed "$text"; done
  [ $n = 0 ] || { printed 'primaryKey: true' && printed 'physicalType: uuid'; }
  succeeds countersign publish "$WORK/c$n"
  succeeds countersign gate "$WORK/c$n" --against "${sources[n]}" --id-prefix "c$n."
  succeeds countersign check "$WORK/c$n/c$n.parcels.odcs.yaml" --data "${sources[n]}" --report
  printed 'Reported the results' && not_printed 'did not move'
done
sed 's|catalogUrl: .*|catalogUrl: https://catalog.example.com|; s/^id: .*/id: elsewhere/' "$WORK/c2/c2.parcels.odcs.yaml" >"$WORK/elsewhere.yaml"
succeeds countersign publish "$WORK/elsewhere.yaml"
countersign check "$WORK/elsewhere.yaml" --data "$catalog/shipping" --report >"$WORK/output" 2>&1 || true
printed 'did not move'
step "One table's folder retires no other contract, and a lake that lost a table does"
succeeds countersign sync "$WORK/c1" --against "${sources[1]}/parcels" --dry-run
mv "$lake/iceberg/shipping/depots" "$WORK"
exits 1 countersign sync "$WORK/c1" --against "${sources[1]}" --dry-run && printed 'status: retired'
mv "$WORK/depots" "$lake/iceberg/shipping"
step "The monitor compares a table's types and constraints"
succeeds countersign import "$lake/delta/shipping/parcels" --out "$WORK/watched" --id-prefix watched. --status active
cp -r "$lake/delta/shipping/parcels" "$WORK/watched-table"
sed "s|path: .*|path: $WORK/watched-table|" "$WORK"/watched/*.yaml >"$WORK/watched.yaml"
succeeds as_admin /teams -d '{"slug": "watchers", "name": "Watchers"}'
watcher=$(new_token watchers)
COUNTERSIGN_TOKEN=$watcher succeeds countersign publish "$WORK/watched.yaml"
monitors() { COUNTERSIGN_TOKEN=$watcher exits "$1" countersign monitor --once --connection "$WORK/watched-table"; }
monitors 0 && not_printed 'only its columns'
commits=("$WORK"/watched-table/_delta_log/*.json)
loosening=$(printf '%s/watched-table/_delta_log/%020d.json' "$WORK" ${#commits[@]})
jq -cs 'map(select(.metaData)) | last | .metaData.schemaString |= (fromjson | .fields[].nullable = true | tojson)' "${commits[@]}" >"$loosening"
monitors 1 && printed 'unannounced change'
rm "$loosening"
monitors 0
write_tables without-label
for n in 0 1 2; do
  PARCELS="$WORK/c$n/c$n.parcels.odcs.yaml" notices_drift "${sources[n]}"
done

step "Parquet's offers hold, and outlast a sync"
countersign import "$lake/parcels.parquet" | sed '1d; s/# //' >"$WORK/parcels.yaml"
succeeds countersign check "$WORK/parcels.yaml" --data "$lake/parcels.parquet"
succeeds countersign sync "$WORK/parcels.yaml" --against "$lake/parcels.parquet" --dry-run
succeeds cat "$WORK/parcels.yaml" && printed 'metric: nullValues' && printed 'name: city'
