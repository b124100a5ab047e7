# shellcheck shell=bash
# Runs the commands of docs/tutorial.md in one shell, and looks for the output that it quotes.

# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
for program in curl jq openssl; do has "$program" || apt_install "$program"; done

blocks() { awk -v start="\`\`\`$1" '/^```/ { inside = ($0 == start); next } inside' docs/tutorial.md; }

port=$(free_port)
{
  echo "trap 'kill \$! 2>/dev/null || true' EXIT"
  blocks sh | sed "s/127.0.0.1:3000/127.0.0.1:$port/g"
} >"$WORK/tutorial"
blocks text >"$WORK/quoted"
[ -s "$WORK/quoted" ] || fail "the tutorial quotes no output"

cd "$WORK" || exit
succeeds env -u COUNTERSIGN_DATABASE_URL -u COUNTERSIGN_TOKEN bash -euo pipefail tutorial
while read -r line; do printed "$line"; done <quoted
