# shellcheck shell=bash
# What every platform must do alike. Source it after interop.sh. A suite loads the tables of
# scripts/interop.d/warehouses/planted.py, and calls these with their address.

has jq || apt_install jq
PLANTED="$WORK/planted"
STAND_INS=scripts/interop.d/warehouses
cp -r crates/checks/tests/checks/fixtures "$PLANTED"
export PYTHONDONTWRITEBYTECODE=1

# exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" >"$WORK/output" 2>&1 || status=$?
  [ "$status" = "$1" ] || { cat "$WORK/output" >&2 && fail "this should have ended with $1, not $status: ${*:2}"; }
}

not_printed() {
  ! grep -qF -- "$1" "$WORK/output" || { cat "$WORK/output" >&2 && fail "this was in the output: $1"; }
}

show_logs() { find "$WORK" -maxdepth 1 -name '*.log' -exec tail -n 20 {} + | grep -v TIMELINE >&2 || true; }

# waits_for COMMAND... tries it for two minutes, or until the process $SERVING has ended.
waits_for() {
  for _ in $(seq 600); do
    "$@" >/dev/null 2>&1 && return
    kill -0 "${SERVING:-$$}" 2>/dev/null || break
    sleep 0.2
  done
  show_logs
  fail "this never succeeded: $*"
}

# counts_as CONTRACT EXPECTED DATA. Checks whose names match $UNTESTED are not compared.
counts_as() {
  countersign check "$PLANTED/$1" --data "$3" --format json >"$WORK/checks.json" 2>"$WORK/output" || true
  jq -r '.checks[] | select(.passed != true or .failed_rows > 0)
    | "\(.name) = \({"true": "passed", "false": "failed", "null": "not run"}[.passed | tostring])\(if .failed_rows then " \(.failed_rows)" else "" end)"' \
    "$WORK/checks.json" >"$WORK/found"
  diff <(grep -vE "${UNTESTED:-^$}" "$PLANTED/$2") <(grep -vE "${UNTESTED:-^$}" "$WORK/found") >&2 && return
  jq -r '.checks[] | select(.passed == null) | "\(.name): \(.message)"' "$WORK/checks.json" | cat "$WORK/output" - >&2
  show_logs
  fail "the counts differ from $2"
}

finds_planted_faults() {
  step "The planted faults"
  counts_as shop.odcs.yaml expected.txt "$1"
  exits 1 countersign check "$PLANTED/shop.odcs.yaml" --data "$1"
  for text in 'status="open "' 'shop=2  order=a  times=3' 'id=4  email=***' 'order=d  customer=5' '(2026-03-04T08:00:00Z)'; do
    printed "$text"
  done
}

finds_odd_faults() {
  step "Awkward names and texts"
  counts_as odd.odcs.yaml odd.txt "$1"
}

finds_edge_faults() {
  step "NaN, a padded text and a boolean in a key"
  counts_as edges.odcs.yaml edges.txt "$1"
}

# knows_structs DATA is for a platform whose types list their members.
knows_structs() {
  step "A lost member is a missing column, and a sample shows none"
  jq -n '{apiVersion: "v3.1.0", kind: "DataContract", id: "members", version: "1.0.0", status: "active", schema: [{name: "odd",
    physicalName: "select", properties: [{name: "stamp", properties: [{name: "at"}, {name: "gone", required: true}],
      quality: [{metric: "invalidValues", arguments: {pattern: "^x"}, mustBe: 0}]}]}]}' >"$WORK/members.yaml"
  exits 1 countersign check "$WORK/members.yaml" --data "$1" --schema-only && printed 'there is no column' && printed '1 failed'
  exits 1 countersign check "$WORK/members.yaml" --data "$1" && printed 'stamp.gone: present' && printed 'stamp=***'
}

checks_a_part() {
  step "A window and a condition"
  local element
  for element in day placed_at; do
    jq -Rr --arg own "    customProperties: [{property: checkWindow, value: {period: 15000 days, element: $element}}]" \
      '., (select(. == "  - name: orders") | $own)' "$PLANTED/shop.odcs.yaml" >"$WORK/window.yaml"
    exits 1 countersign check "$WORK/window.yaml" --data "$1" --object orders --samples 0 && printed '2 of 9 rows not among'
  done
  exits 1 countersign check "$PLANTED/shop.odcs.yaml" --data "$1" --object customers --where 'id > 2' --samples 0
  printed '1 of 2 rows not in the format'
}

# owns_up_to_policies DATA is for a login whose view of `customers` a policy filters. DATA has a `?`.
owns_up_to_policies() {
  step "Under a row policy a result is partial, and hidden rows fail nothing"
  with_rules 'SELECT 4 FROM {object} LIMIT 1'
  succeeds countersign check "$WORK/rules.yaml" --data "$1" && printed '(partial: only the rows of customers that a policy shows)'
  with_rules 'SELECT COUNT(*) - 1 FROM {object}'
  exits 2 countersign check "$WORK/rules.yaml" --data "$1" && printed ', but a policy may hide rows'
  exits 1 countersign check "$WORK/rules.yaml" --data "$1&sees_all_rows=true" && not_printed policy
  countersign check "$PLANTED/shop.odcs.yaml" --data "$1" --samples 0 --format json >"$WORK/checks.json" 2>"$WORK/output" || true
  succeeds jq -e '.partial and (.notes | length == 1) and any(.checks[]; .passed == false and (.name | startswith("customers.")))
    and ([.checks[] | select(.name | contains("refers to customers")) | .passed] | unique == [null])' "$WORK/checks.json"
}

# with_rules SQL... writes $WORK/rules.yaml. The rules are about `id` of the four customers, and must give 4.
with_rules() {
  jq -n '{apiVersion: "v3.1.0", kind: "DataContract", id: "rules", version: "1.0.0", status: "active", schema: [{name: "customers",
    properties: [{name: "id", quality: [$ARGS.positional[] | {type: "sql", query: ., mustBe: 4}]}]}]}' --args "$@" >"$WORK/rules.yaml"
}

only_reads() {
  step "A rule only reads, and its errors quote no row"
  with_rules 'WITH n AS (SELECT 1) DELETE FROM {object}' 'SELECT 1; DELETE FROM {object}' 'SELECT 1) UNION (SELECT 4' \
    "SELECT COUNT(*) FROM read_csv('customers.csv')" 'SELECT no_such_column FROM {object}' \
    'SELECT SUM(CAST(email AS INTEGER)) FROM {object}' 'SELECT COUNT(*) FROM {object}'
  exits 2 countersign check "$WORK/rules.yaml" --data "$1"
  printed '6 not run, 3 passed' && printed 'may quote the data' && not_printed example.com
  grep -qi no_such_column "$WORK/output" || fail "the engine's words about a wrong query were not shown"
}

with_endless_rule() {
  local tables='{object} t0' sum='t0.{property}' n
  for n in $(seq 19); do tables+=", {object} t$n" sum+=" + t$n.{property}"; done
  with_rules "SELECT COUNT(*) FROM $tables WHERE ($sum) * 7919 % 977 = 976" 'SELECT COUNT(*) FROM {object}'
}

is_idle() { ! is_busy; }

# stops_queries DATA. The suite's `is_busy` says whether the endless query runs.
stops_queries() {
  step "A query ends at its time limit, and on Ctrl-C"
  with_endless_rule
  exits 2 countersign check "$WORK/rules.yaml" --data "$1" --timeout "${TIME_LIMIT:-2s}"
  printed 'ran over its limit of' && printed '1 not run, 3 passed'
  waits_for is_idle
  countersign check "$WORK/rules.yaml" --data "$1" --timeout 2min >"$WORK/output" 2>&1 &
  local check=$! status=0
  waits_for is_busy
  kill -INT "$check"
  wait "$check" || status=$?
  [ "$status" = 130 ] || { cat "$WORK/output" >&2 && fail "Ctrl-C gave the exit status $status"; }
  waits_for is_idle
}

# cannot_check DATA CAUSE [SECRET]
cannot_check() {
  with_rules 'SELECT COUNT(*) FROM {object}'
  exits 2 countersign check "$WORK/rules.yaml" --data "$1"
  printed "$2"
  [ -z "${3:-}" ] || not_printed "$3"
}

# imports DATA TEXT... needs the table `parcels` and the view `heavy`. Each text must be in their contracts.
imports() {
  step "Import, sync and gate"
  succeeds countersign import "$1" --out "$WORK/contracts" --status active
  succeeds countersign lint "$WORK/contracts"
  PARCELS=$(find "$WORK/contracts" -iname '*parcels.*')
  succeeds countersign check "$PARCELS" --data "$1"
  succeeds countersign sync "$WORK/contracts" --against "$1" --dry-run
  succeeds cat "$PARCELS" "$(find "$WORK/contracts" -iname '*heavy.*')"
  for text in 'physicalType: view' "${@:2}"; do printed "$text"; done

  # shellcheck source=scripts/lib/server.sh
  . scripts/lib/server.sh
  start_server --data-dir "$WORK/catalog"
  succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop", "platform": true}'
  COUNTERSIGN_TOKEN=$(new_token shop)
  export COUNTERSIGN_TOKEN
  succeeds countersign publish "$WORK/contracts"
  succeeds countersign gate "$WORK/contracts" --against "$1"
  succeeds countersign check "$PARCELS" --data "$1" --report && printed 'Reported the results' && not_printed 'did not move'
}

# discovers DATA [USER] follows `imports`. The view reads `id` and `weight`, and only USER has read `label`.
discovers() {
  step "Readers"
  countersign discover "$1" --format json >"$WORK/found" 2>"$WORK/output" || { cat "$WORK/output" >&2 && fail "discover failed"; }
  succeeds jq -r '.readers[] | select(.contract | ascii_downcase | endswith("parcels"))
    | "\(.name | sub("^.*[.]heavy$"; "heavy"; "i")): \(.fields | map(sub("^[^.]*[.]"; "")) | sort | join(" "))" | ascii_downcase' "$WORK/found"
  diff <(sort "$WORK/output") <(printf '%s\n' 'heavy: id weight' ${2:+"$2: label"} | sort) >&2 ||
    { cat "$WORK/found" >&2 && fail "these are not the readers"; }
}

# notices_drift DATA follows `imports`, once the suite has dropped `label`.
notices_drift() {
  exits 1 countersign gate "$PARCELS" --against "$1"
  grep -qi label "$WORK/output" || fail "the gate did not name the column"
  exits 1 countersign check "$PARCELS" --data "$1" && printed 'there is no column'
  succeeds countersign sync "$PARCELS" --against "$1"
  succeeds countersign check "$PARCELS" --data "$1"
}

# start_stand_in PYTHON FILE serves on $port, and notes what it is asked in $WORK/events.
start_stand_in() {
  port=$(free_port)
  : >"$WORK/events"
  nice "$1" "$STAND_INS/$2" "$port" "$WORK" >"$WORK/stand-in.log" 2>&1 &
  SERVING=$!
  on_exit "kill $SERVING && wait $SERVING"
  has curl || apt_install curl
  waits_for sql_as admin 'SELECT 1'
}

sql_as() { curl -sS --fail-with-body --noproxy '*' "http://127.0.0.1:$port/sql/$1" --data-binary "$2"; }

# noted FILTER: some event of the stand-in fits this filter of jq.
noted() { jq -es "any($1)" "$WORK/events" >/dev/null || fail "the stand-in did not see: $1"; }

# That of a stand-in, which notes each long query as it begins and ends.
is_busy() { jq -es 'map(select(has("busy"))) | last | .busy' "$WORK/events"; }

# dates_by_commits DATA: the customers last changed 61 minutes ago.
dates_by_commits() {
  step "Freshness without a field"
  local hours
  for hours in 1 2; do
    jq -n --argjson hours $hours '{apiVersion: "v3.1.0", kind: "DataContract", id: "age", version: "1.0.0", status: "active",
      slaProperties: [{property: "latency", value: $hours, unit: "h"}], schema: [{name: "customers"}]}' >"$WORK/within-$hours.yaml"
  done
  exits 1 countersign check "$WORK/within-1.yaml" --data "$1" && printed 'the last change of its rows is'
  succeeds countersign check "$WORK/within-2.yaml" --data "$1" && printed '2 passed'
}
