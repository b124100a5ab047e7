# shellcheck shell=bash
# What every suite of scripts/interop starts with. A suite runs in the repository's root, with the
# binaries on its PATH, COUNTERSIGN_TEST_POSTGRES_URL set, and a scratch folder in $WORK.

set -euo pipefail
# shellcheck source=scripts/lib/common.sh
. scripts/lib/common.sh
# shellcheck source=scripts/lib/python.sh
. scripts/lib/python.sh

WORK=$(mktemp -d /tmp/countersign-interop.XXXXXX)
on_exit "rm -rf '$WORK'"
FIXTURES=crates/formats/tests/formats/schemas/fixtures
CORPUS=../shared/corpus

# Runs a command, keeps its output in $WORK/output, and shows that only if it fails.
succeeds() {
  "$@" >"$WORK/output" 2>&1 || { cat "$WORK/output" >&2 && fail "this should have succeeded: $*"; }
}

fails() {
  ! "$@" >"$WORK/output" 2>&1 || { cat "$WORK/output" >&2 && fail "this should have failed: $*"; }
}

# The output of the last `succeeds` or `fails` must hold this text.
printed() {
  grep -qF -- "$1" "$WORK/output" || { cat "$WORK/output" >&2 && fail "this was not in the output: $1"; }
}

# The project's own samples, and each file of the corpus that describes fields.
samples() {
  printf '%s\n' "$FIXTURES"/{shop.odcs.yaml,awkward.odcs.yaml,bins.odcs.yaml,payment.avsc}
  if [ ! -d "$CORPUS" ]; then
    step "Skipped the corpus: $CORPUS is absent"
    return
  fi
  local file
  find "$CORPUS"/{odcs,dcs,avro,jsonschema,protobuf,sql,dbt} -type f | sort | while read -r file; do
    if countersign import "$file" 2>/dev/null | grep '^    properties:' >/dev/null; then echo "$file"; fi
  done
}

# export_samples FORMAT EXTENSION writes each sample to $WORK/exports, and lists them in EXPORTS.
export_samples() {
  local sample file
  EXPORTS=()
  mkdir -p "$WORK/exports"
  while read -r sample; do
    file="$WORK/exports/s${#EXPORTS[@]}_$(basename "$sample" | tr -c 'A-Za-z0-9\n' _).$2"
    countersign export "$sample" --to "$1" >"$file" 2>"$WORK/output" ||
      { cat "$WORK/output" >&2 && fail "could not export $sample to $1"; }
    EXPORTS+=("$file")
  done < <(samples)
  step "Exported ${#EXPORTS[@]} samples to $1"
}

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
