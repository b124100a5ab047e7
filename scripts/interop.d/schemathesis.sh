# shellcheck shell=bash
# Schemathesis makes up calls from the OpenAPI document, as a team and as the admin of the demo.
# None may get a 5xx. COUNTERSIGN_FUZZ_SECONDS and COUNTERSIGN_FUZZ_SEED make it look further.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

schemathesis=$(python_tool schemathesis 'schemathesis==4.32.*')
cd "$WORK" || exit

# Made-up names would find nothing, so most calls get those of the demo.
cat >schemathesis.toml <<'TOML'
[dictionaries.contracts]
values = ["orders", "refunds", "customers", "daily-revenue"]
[dictionaries.teams]
values = ["payments", "finance-analytics"]
[dictionaries.numbers]
values = [1, 2, 3]

[parameters]
"path.slug" = { dictionary = "teams", probability = 0.8 }
"path.number" = { dictionary = "numbers", probability = 0.8 }

[[operations]]
include-path-regex = "^/api/v1/contracts/[{]id[}]"
parameters = { "path.id" = { dictionary = "contracts", probability = 0.8 } }
TOML

urls_of_channels() {
  local team
  for team in payments finance-analytics; do as_admin "/teams/$team/channels"; done | jq -s '[.[].items[]] | length'
}

# fuzz TOKEN
fuzz() {
  # A channel is the one way to make the server call a URL. So none is added, and the demo has none.
  # Revoking tokens would lock the run itself out.
  succeeds "$schemathesis/st" run "$COUNTERSIGN_URL/api/v1/openapi.json" --header "Authorization: Bearer $1" \
    --checks not_a_server_error --exclude-name-regex '^(POST .*/channels|DELETE .*/tokens/.*)$' \
    --phases examples,fuzzing --max-time "${COUNTERSIGN_FUZZ_SECONDS:-30}" --seed "${COUNTERSIGN_FUZZ_SEED:-9}" \
    --max-redirects 0 --suppress-health-check all --warnings off --no-color
  grep -E 'Tested:|generated' "$WORK/output" >&2
}

start_server --demo --data-dir data
[ "$(urls_of_channels)" = 0 ] || fail "the demo has a channel"
fuzz "$(new_token payments)"
stop_server

start_server --demo --data-dir other
fuzz "$COUNTERSIGN_ADMIN_TOKEN"
succeeds curl -sS "$COUNTERSIGN_URL/metrics"
printed 'route="/api/v1/contracts/{id}/versions",status="200"'
! grep 'status="5' "$WORK/output" || fail "the server counted a 5xx"
