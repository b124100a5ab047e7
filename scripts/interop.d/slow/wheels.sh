# shellcheck shell=bash
# pip, uv and pipx install the wheel, and the binary finds the drivers of its extras with nothing activated.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

tools=$(python_tool installers 'uv>=0.9' 'pipx>=1.7')
python="$(duckdb_and_sqlglot)/python"
mkdir "$WORK/binaries"
for program in countersign countersign-server; do strip -o "$WORK/binaries/$program" "$(command -v "$program")"; done
pack_wheels "$(countersign --version | cut -d' ' -f2)" "$WORK/binaries" "$WORK"
wheel=$(echo "$WORK"/countersign-*.whl)
cd "$WORK" || exit

step "The tag names the newest C library that the binary asks for, or a later one"
needed=$(objdump -T binaries/countersign | sed -n 's/.*GLIBC_2\.\([0-9]*\).*/\1/p' | sort -n | tail -1)
[[ $wheel =~ manylinux_2_([0-9]+)_ && ${BASH_REMATCH[1]} -ge $needed ]] || fail "$wheel needs glibc 2.$needed"

"$python" -c 'import duckdb; duckdb.connect("shop.duckdb").execute("CREATE TABLE orders AS FROM (VALUES (1), (2), (2)) AS t(id)")'
cat >orders.yaml <<'YAML'
{apiVersion: v3.1.0, kind: DataContract, id: orders, version: 1.0.0, status: active,
  schema: [{name: orders, properties: [{name: id, logicalType: integer, unique: true}]}]}
YAML
# A pull request could bring this along.
mkdir duckdb && echo 'open("imported", "w")' >duckdb/__init__.py
unset VIRTUAL_ENV CONDA_PREFIX ADBC_DRIVER_PATH
export XDG_CONFIG_HOME="$WORK/config" UV_CACHE_DIR="$WORK/uv" UV_PYTHON_DOWNLOADS=never UV_PYTHON="$python"
export UV_TOOL_DIR="$WORK/uv-tools" UV_TOOL_BIN_DIR="$WORK/uv-bin"
export PIPX_HOME="$WORK/pipx" PIPX_BIN_DIR="$WORK/pipx-bin" PIPX_MAN_DIR="$WORK/man" PATH="$PATH:$tools"

checks() { fails "$@" check orders.yaml --data shop.duckdb; }
finds_the_repeat() { checks "$@" && printed '1 failed'; }
follows_advice() {
  checks "${@:2}" && printed "install it with: $1"
  succeeds bash -c "$(sed -n 's/.*install it with: //p' output)"
  finds_the_repeat "${@:2}"
}

step "uvx"
succeeds uvx --from "$WORK"/countersign_server-*.whl countersign-server --version
checks uvx --from "$wheel" countersign && printed 'start the command with: uvx --with duckdb'
finds_the_repeat uvx --with duckdb --from "$wheel" countersign
finds_the_repeat uvx --from "${wheel}[duckdb]" countersign

step "uv tool and pipx"
succeeds uv tool install "$wheel"
follows_advice 'uv pip install --python' uv-bin/countersign
succeeds uv tool uninstall countersign
succeeds pipx install "$wheel"
follows_advice 'pipx inject countersign duckdb' pipx-bin/countersign

step "pip"
python3 -m venv "with space"
succeeds "with space/bin/python" -m pip install "$wheel"
follows_advice "\"$WORK/with space/bin/python\" -m pip install duckdb" "with space/bin/countersign"
finds_the_repeat "with space/bin/python" -m countersign
[ ! -e imported ] || fail "a package in the working folder was imported"

step "Snowflake's driver"
# The driver would otherwise ask each cloud's metadata address where it runs.
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true AWS_EC2_METADATA_DISABLED=true
export SNOWFLAKE_HOME="$WORK" SNOWFLAKE_HOST=127.0.0.1 SNOWFLAKE_PROTOCOL=http SNOWFLAKE_PORT
SNOWFLAKE_PORT=$(free_port)
# It answers every sign-in with 403.
"$python" -c 'import http.server as h, sys
class Refusal(h.BaseHTTPRequestHandler):
    def do_POST(self): self.send_error(403)
h.HTTPServer(("127.0.0.1", int(sys.argv[1])), Refusal).serve_forever()' "$SNOWFLAKE_PORT" 2>requests &
on_exit "kill $!"
url=snowflake://robot:secret@acme/shop/sales
fails uvx --from "$wheel" countersign import "$url" && printed 'uvx --with adbc-driver-snowflake'
fails uvx --from "${wheel}[snowflake]" countersign import "$url"
succeeds grep login-request requests
