# shellcheck shell=bash
# Starts a MariaDB for one suite, on $port, with `sql` as its client. Source it after interop.sh.
# MARIADB_OPTIONS are further options of the server.

export PATH="$PATH:/usr/sbin"
{ has mariadbd && has mariadb && has mariadb-install-db; } || apt_install mariadb-server-core mariadb-client-core
options=(--no-defaults --datadir="$WORK/data" --user="$(id -un)")
succeeds mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db
sql() { mariadb --no-defaults --socket="$WORK/socket" --user=root --default-character-set=utf8mb4 "$@"; }

start() {
  port=$((30000 + RANDOM % 2000))
  mariadbd "${options[@]}" --socket="$WORK/socket" --bind-address=127.0.0.1 --port="$port" "${MARIADB_OPTIONS[@]}" >"$WORK/log" 2>&1 &
  local server=$!
  on_exit "kill $server 2>/dev/null && wait $server"
  for _ in $(seq 300); do
    sql -e 'SELECT 1' >/dev/null 2>&1 && return
    kill -0 "$server" 2>/dev/null || return 1
    sleep 0.2
  done
  return 1
}
start || start || { cat "$WORK/log" >&2 && fail "MariaDB did not start"; }
