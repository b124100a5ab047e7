# shellcheck shell=bash
# Messages that Python signs as Monte Carlo documents it are taken, whatever they hold, and move health.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "checkout", "name": "Checkout"}'
COUNTERSIGN_TOKEN=$(new_token checkout) succeeds countersign publish "$FIXTURES/shop.odcs.yaml"
WEBHOOK_SECRET=$(as_admin /monte-carlo -X PUT -d '{}' | jq -er .secret)
export WEBHOOK_SECRET
python3 scripts/interop.d/monte_carlo_messages.py

for path in /monte-carlo /monte-carlo/alerts /events; do
  as_admin "$path"
done | cat - "$WORK/server.log" >"$WORK/shown"
! grep -qF -- "$WEBHOOK_SECRET" "$WORK/shown" || fail "the secret was shown again"
