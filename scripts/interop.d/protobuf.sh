# shellcheck shell=bash
# protoc compiles each export, and data encoded with a schema reads the same with its export.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

{ has protoc && [ -d "$(dirname "$(command -v protoc)")/../include/google/protobuf" ]; } ||
  apt_install protobuf-compiler libprotobuf-dev

export_samples protobuf proto
for schema in "${EXPORTS[@]}"; do
  succeeds protoc --proto_path "$WORK/exports" --descriptor_set_out /dev/null "$schema"
done

cat >"$WORK/original.proto" <<'PROTO'
syntax = "proto3";
package depot;
message Scan {
  enum Side { SIDE_UNKNOWN = 0; SIDE_TOP = 5; }
  message Place { sint32 shelf = 3; }
  fixed64 id = 7;
  Side side = 2;
  repeated Place places = 12;
  map<int32, string> notes = 4;
}
PROTO
countersign import "$WORK/original.proto" | countersign export - --to protobuf >"$WORK/exported.proto"
echo 'id: 9 side: SIDE_TOP places { shelf: -4 } notes { key: 1 value: "wet" }' |
  protoc --proto_path "$WORK" --encode depot.Scan original.proto >"$WORK/scan.bin"
decode() { protoc --proto_path "$WORK" --decode depot.Scan "$1" <"$WORK/scan.bin"; }
decode original.proto >"$WORK/expected.txt"
decode exported.proto >"$WORK/found.txt"
succeeds diff "$WORK/expected.txt" "$WORK/found.txt"
