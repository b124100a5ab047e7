# shellcheck shell=bash
# The suite of DuckDB again, on the Python package that the wheel's extra installs.
THROUGH_PYTHON=1 exec bash scripts/interop.d/duckdb.sh
