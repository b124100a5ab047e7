# shellcheck shell=bash
# pre-commit runs the hooks of .pre-commit-hooks.yaml on contracts, and on no other file.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(python_tool pre-commit 'pre-commit>=4,<5')
export PRE_COMMIT_HOME="$WORK/cache" XDG_CONFIG_HOME="$WORK/config"
unset COUNTERSIGN_URL COUNTERSIGN_TOKEN

git init --quiet "$WORK/hooks"
cp -R .pre-commit-hooks.yaml scripts "$WORK/hooks"
git -C "$WORK/hooks" add .
git -C "$WORK/hooks" -c user.name=test -c user.email=test@example.com commit --quiet -m Hooks

git init --quiet "$WORK/project"
cp "$FIXTURES/shop.odcs.yaml" "$WORK/project"
cd "$WORK/project" || exit
echo 'services: [' >compose.yaml
git add .
hook() { "$bin/pre-commit" try-repo "$WORK/hooks" "$@" --all-files; }

succeeds hook
printed Passed
fails hook countersign-gate --hook-stage manual
printed 'no server is set'
echo 'schema: [' >>shop.odcs.yaml
fails hook
printed 'shop.odcs.yaml:'
