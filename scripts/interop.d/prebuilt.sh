# shellcheck shell=bash
# The Action and the pre-commit hooks get their binary from a release on loopback.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/archive.sh
. scripts/lib/archive.sh

pre_commit="$(python_tool pre-commit 'pre-commit>=4,<5')/pre-commit"
real=$(command -v countersign) checkout=$PWD
unset COUNTERSIGN_RELEASES_URL COUNTERSIGN_URL COUNTERSIGN_TOKEN
export PRE_COMMIT_HOME="$WORK/pre-commit" XDG_CONFIG_HOME="$WORK/config" XDG_CACHE_HOME="$WORK/cache"
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
mkdir -p "$WORK"/{stand-ins,site/acme,tool/crates}
port=$(free_port)
python3 -m http.server --bind 127.0.0.1 --directory "$WORK/site" "$port" >/dev/null 2>>"$WORK/requests" &
on_exit "kill $!"
succeeds curl --silent --retry 30 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port"

# A program that says which it is, and is otherwise the real one.
program() { printf '#!/bin/sh\necho "this is %s" >&2\nexec %s "$@"\n' "$1" "$real" >"$2" && chmod +x "$2"; }
program compiled "$WORK/compiled"
cat >"$WORK/stand-ins/cargo" <<SH
#!/bin/sh
echo "\$*" >>'$WORK/compiles'
while [ "\$1" != --root ]; do shift; done
mkdir "\$2/bin" && cp '$WORK/compiled' "\$2/bin/countersign"
SH
chmod +x "$WORK/stand-ins/cargo"
PATH="$WORK/stand-ins:$(tr : '\n' <<<"$PATH" | while read -r own; do [ -x "$own/countersign" ] || echo "$own"; done | paste -sd: -)"

cd "$WORK/tool" || exit
git init --quiet
cp -R "$checkout"/{scripts,.pre-commit-hooks.yaml} .
touch Cargo.lock crates/main.rs
releases="$WORK/site/acme/tool/releases/download"
# tag NAME VERSION
tag() { echo "version = \"$2\"" >Cargo.toml && git add . && git commit --quiet -m "$1" && git tag "$1"; }
# release VERSION [PROGRAM] sets `archive`.
release() {
  local name
  name=$(archive_name "$1")
  tag "v$1" "$1"
  mkdir -p "$releases/v$1" "$WORK/$name"
  program "release $1" "$WORK/$name/countersign"
  [ -z "${2:-}" ] || echo "$2" >"$WORK/$name/countersign"
  archive="$releases/v$1/$name.tar.gz"
  tar -czf "$archive" -C "$WORK" "$name"
  "${SHA256[@]}" "$archive" >"$archive.sha256"
  source_key >"$archive.source"
}
release 1.0.0
release 2.0.0
echo later >crates/main.rs && tag later 2.0.0
release 3.0.0 && echo altered >>"$archive"
release 4.0.0 && rm "$archive.sha256"
release 5.0.0 '#!/lib/of-another-system'
tag unreleased 6.0.0
git clone --quiet --bare . "$WORK/site/acme/tool.git"
git -C "$WORK/site/acme/tool.git" update-server-info

git init --quiet "$WORK/project"
cp "$checkout/$FIXTURES/shop.odcs.yaml" "$WORK/project"
cd "$WORK/project" || exit
git add .

# The steps of action.yml, in one job.
export RUNNER_TEMP="$WORK/runner" GITHUB_PATH="$WORK/path" GITHUB_SERVER_URL="http://127.0.0.1:$port"
action() (
  PATH="$(tail -1 "$GITHUB_PATH"):$PATH"
  git -C "$WORK/tool" checkout --quiet "$1"
  outputs=$(ACTION_REPOSITORY=acme/tool "$WORK/tool/scripts/action/install" --key) || exit
  if [ -n "$outputs" ]; then
    ACTION_RELEASES=$(sed -n 's/^releases=//p' <<<"$outputs") "$WORK/tool/scripts/action/install" || exit
    PATH="$(tail -1 "$GITHUB_PATH"):$PATH"
  fi
  countersign lint shop.odcs.yaml
)
hook() {
  echo "repos: [{repo: '$GITHUB_SERVER_URL/acme/tool.git', rev: $1, hooks: [{id: countersign-lint, verbose: true}]}]" >"$WORK/config.yaml"
  "$pre_commit" run --config "$WORK/config.yaml" --all-files
}
counted() {
  local found
  found="$(grep -c 'tar.gz HTTP' "$WORK/requests") $(grep -c '' "$WORK/compiles")" || true
  [ "$found" = "$*" ] || fail "downloads and compiles were $found, not $*"
}

for way in action hook; do
  step "The $way"
  echo /none >"$GITHUB_PATH"
  : >"$WORK/requests"
  : >"$WORK/compiles"
  for version in 1.0.0 2.0.0 1.0.0; do succeeds "$way" "v$version" && printed "this is release $version"; done
  counted 2 0
  for _ in 1 2; do fails "$way" v3.0.0 && printed 'does not match its checksum'; done
  fails "$way" v4.0.0 && printed 'or its checksum'
  COUNTERSIGN_RELEASES_URL="http://robot:s3cret@127.0.0.1:$(free_port)" fails "$way" unreleased
  printed 'could not download http://127.0.0.1'
  counted 4 0
  succeeds "$way" unreleased && printed 'There is no http' && printed 'this is compiled'
  succeeds "$way" later && printed 'not the source of release 2.0.0' && printed 'this is compiled'
  succeeds "$way" v5.0.0 && printed 'does not run on this system' && printed 'this is compiled'
  succeeds "$way" unreleased && printed 'this is compiled'
  counted 5 3
  program "the user's own" "$WORK/stand-ins/countersign"
  echo /none >"$GITHUB_PATH"
  succeeds "$way" v3.0.0 && printed "this is the user's own"
  rm "$WORK/stand-ins/countersign"
done
