# shellcheck shell=bash
# A server for one script. Source it after common.sh, with a scratch folder in $WORK.

has curl || apt_install curl
has jq || apt_install jq
COUNTERSIGN_ADMIN_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export COUNTERSIGN_ADMIN_TOKEN

# start_server FLAG... sets COUNTERSIGN_URL. The server logs to $WORK/server.log.
start_server() {
  : >"$WORK/server.log"
  countersign-server serve --listen 127.0.0.1:0 "$@" >>"$WORK/server.log" 2>&1 &
  SERVER_PID=$!
  on_exit stop_server
  for _ in $(seq 600); do
    COUNTERSIGN_URL=$(sed -n 's/^Countersign is ready at //p' "$WORK/server.log")
    export COUNTERSIGN_URL
    [ -z "$COUNTERSIGN_URL" ] || return 0
    kill -0 "$SERVER_PID" 2>/dev/null || break
    sleep 0.2
  done
  cat "$WORK/server.log" >&2
  fail "the server did not start"
}

# Fails unless the server exits with 0.
stop_server() {
  local pid=$SERVER_PID
  SERVER_PID=
  [ -z "$pid" ] || { kill "$pid" && wait "$pid"; }
}

# as_admin PATH [CURL FLAG...] calls the API.
as_admin() {
  curl -sS --fail-with-body -H "Authorization: Bearer $COUNTERSIGN_ADMIN_TOKEN" "$COUNTERSIGN_URL/api/v1$1" "${@:2}"
}

new_token() { as_admin "/teams/$1/tokens" -d '{"name": "script"}' | jq -er .token; }
