# shellcheck shell=bash
# DuckDB's own library passes the conformance suite, on a file that its Python package wrote.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/conformance.sh
. scripts/lib/conformance.sh

python="$(duckdb_and_sqlglot)/python"
library="$CACHE/libduckdb"
if [ ! -d "$library/lib" ]; then
  has micromamba || fail "install micromamba, to install DuckDB's library with"
  succeeds micromamba create -q -y -p "$library" -c conda-forge 'libduckdb>=1.5'
fi
data="$WORK/shop.duckdb"
sql() { "$python" -c 'import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.stdin.read())' "$data"; }
"$python" "$STAND_INS/planted.py" duckdb | jq -r '. + ";"' | sed '/^CREATE/s/VARCHAR,/VARCHAR COLLATE NOCASE,/' | sql
sql <<'SQL'
CREATE SCHEMA shipping; USE shipping;
CREATE TABLE depots (id int PRIMARY KEY);
CREATE TABLE parcels (label varchar, id int PRIMARY KEY, depot int REFERENCES depots (id), weight decimal(6, 2) CHECK (weight > 0),
  size enum('S', 'M') NOT NULL, stops struct(city varchar, "at" timestamptz)[], code uuid UNIQUE, scan blob,
  flags bit DEFAULT '101', doc json DEFAULT '[1]', seen timestamp_ns DEFAULT '2026-01-01', huge bignum DEFAULT 7,
  more struct(flags bit, doc json, seen timestamp_ns) DEFAULT {flags: '101', doc: '3', seen: '2026-01-01'});
COMMENT ON TABLE parcels IS 'It''s a parcel \ each'; COMMENT ON COLUMN parcels.weight IS 'In kg; größer';
INSERT INTO depots VALUES (1);
INSERT INTO parcels (label, id, depot, weight, size, stops, code, scan) VALUES ('a', 1, 1, 2, 'S', [{city: 'Ulm', "at": now()}], uuid(), '\xff');
CREATE VIEW heavy AS SELECT id FROM parcels WHERE weight > 9;
SQL

step "The driver is found where its installers put it"
alone=(env -u CONDA_PREFIX -u ADBC_DRIVER_PATH HOME="$WORK" XDG_CONFIG_HOME="$WORK/config")
if ! "${alone[@]}" countersign import "$data" >"$WORK/output" 2>&1; then printed 'install it with: dbc install duckdb'; fi
file=$(find "$library/lib" -maxdepth 1 -name 'libduckdb.so' -o -name 'libduckdb.dylib')
mkdir -p "$WORK/manifests"
printf 'manifest_version = 1\n[Driver]\nshared = "%s"\n' "$file" >"$WORK/manifests/duckdb.toml"
succeeds "${alone[@]}" ADBC_DRIVER_PATH="$WORK/manifests" countersign import "$data"
exits 2 countersign import "duckdb:$data?driver=$data" && printed 'cannot load the driver'
if [ -n "${THROUGH_PYTHON:-}" ]; then
  unset CONDA_PREFIX ADBC_DRIVER_PATH
  export VIRTUAL_ENV="${python%/bin/python}"
else
  export CONDA_PREFIX="$library"
fi

finds_planted_faults "$data"
finds_odd_faults "duckdb:$data"
finds_edge_faults "$data"
knows_structs "$data"
checks_a_part "$data"
only_reads "$data"
with_endless_rule
exits 2 countersign check "$WORK/rules.yaml" --data "$data" --timeout 1s
printed 'ran over its limit of' && printed '1 not run, 3 passed'

step "Other files are read only on request"
printf 'n\n1\n2\n3\n4\n' >"$WORK/four.csv"
with_rules "SELECT COUNT(*) FROM '$WORK/four.csv'"
exits 2 countersign check "$WORK/rules.yaml" --data "$data" && printed 'external_access=true'
succeeds countersign check "$WORK/rules.yaml" --data "duckdb:$data?external_access=true"
cannot_check "duckdb:$WORK/none.duckdb" 'no such file'
cannot_check "duckdb:$WORK/rules.yaml" 'cannot read the database'

url="duckdb:$data?schema=shipping"
imports "$url" '\ each' 'In kg; größer' 'primaryKey: true' 'to: depots.id' 'exclusiveMinimum: 0' '- M' 'name: city' 'unique: true' 'type: duckdb'
discovers "$url"
succeeds grep -A1 -E '^      - name: (flags|seen|huge)$' "$PARCELS"
for kind in string timestamp integer; do printed "logicalType: $kind"; done

step "A copy of the file is not production"
mkdir "$WORK/dev" && cp "$data" "$WORK/dev"
succeeds countersign check "$PARCELS" --data "$WORK/dev/shop.duckdb" --report && printed 'did not move'
exits 2 countersign monitor --once --no-discover --connection "duckdb:$WORK/dev/shop.duckdb" && printed "add a connection to duckdb:$data,"
succeeds countersign check "$PARCELS" --connection "duckdb:$data" && printed '(server source)'

step "Nor is it a custom server that names no file"
jq -n '{apiVersion: "v3.1.0", kind: "DataContract", id: "custom", version: "1.0.0", status: "active",
  servers: [{server: "production", type: "custom", host: "mainframe"}], schema: [{name: "depots"}]}' >"$WORK/custom.yaml"
succeeds countersign publish "$WORK/custom.yaml"
"$python" -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript("CREATE TABLE depots AS SELECT 1 AS id")' "$WORK/dev/shop.db"
printf 'id\n1\n' >"$WORK/dev/depots.csv"
for copy in shop.duckdb shop.db depots.csv; do
  succeeds countersign check "$WORK/custom.yaml" --data "$WORK/dev/$copy" --report && printed 'did not move'
  succeeds countersign check "$WORK/custom.yaml" --data "$WORK/dev/$copy" --report --server production && not_printed 'did not move'
done

step "Columns that a sync adds are typed as an import types them"
sql <<<"ALTER TABLE shipping.parcels ADD extra json DEFAULT '[1]'; ALTER TABLE shipping.parcels ADD mask bit DEFAULT '101'"
cp "$PARCELS" "$WORK/grown.yaml"
succeeds countersign sync "$WORK/grown.yaml" --against "$url"
succeeds countersign check "$WORK/grown.yaml" --data "$url"

sql <<'SQL'
USE shipping; CREATE TABLE kept AS SELECT * EXCLUDE (label) FROM parcels; DROP TABLE parcels; ALTER TABLE kept RENAME TO parcels
SQL
notices_drift "$url"
