# shellcheck shell=bash
# Other people's Python tools, each in an environment of its own. Source it after common.sh.

export DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false GX_ANALYTICS_ENABLED=false
export SODA_CORE_TELEMETRY_ENABLED=false

# scripts_of ENVIRONMENT
scripts_of() { if is_windows; then echo "$1/Scripts"; else echo "$1/bin"; fi; }

# python_tool NAME REQUIREMENT... installs them unless it already has, and prints their bin folder.
python_tool() {
  local name=$1 folder="$CACHE/python/$1"
  shift
  if [ "$(cat "$folder/requirements" 2>/dev/null)" != "$*" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv >&2
    step "Installing $* in $folder"
    rm -rf "$folder"
    python3 -m venv "$folder" >&2 || fail "could not create a Python environment for $name"
    "$(scripts_of "$folder")/pip" install --quiet --disable-pip-version-check --no-compile "$@" >&2 ||
      fail "pip could not install $*"
    printf '%s\n' "$*" >"$folder/requirements"
  fi
  scripts_of "$folder"
}

# pack_wheels VERSION BINARIES OUT
pack_wheels() {
  local bin
  bin=$(python_tool wheels packaging 'auditwheel>=6.4,<7; sys_platform == "linux"')
  "$bin/python" scripts/release.d/wheels.py "$@"
}

datacontract_cli() { python_tool datacontract-cli 'datacontract-cli[duckdb,parquet,csv]==1.2.8'; }
dbt_core() { python_tool dbt 'dbt-core>=1.11,<1.12' 'dbt-duckdb>=1.10,<2'; }
great_expectations() { python_tool great-expectations 'great_expectations==1.25.*'; }
duckdb_and_sqlglot() { python_tool duckdb 'duckdb>=1.4,<2' 'sqlglot>=30,<31' cryptography pytz; }
lake_writers() { python_tool lake 'deltalake>=1.8,<2' 'pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]>=0.12,<0.13'; }
