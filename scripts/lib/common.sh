# shellcheck shell=bash
# Set-up shared by the scripts. Source it from the repository's root.

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/countersign"
RUST_VERSION=1.96.0
PLAYWRIGHT_VERSION=1.64.0
AXE_VERSION=4.14.1
OIDC_PROVIDER_VERSION=9.16.1
AIOSMTPD_VERSION=1.4.6
WASM_TARGET=wasm32-unknown-unknown

export COUNTERSIGN_REQUIRE_ISLANDS=1
export PLAYWRIGHT_SKIP_DRIVER_DOWNLOAD=1

step() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

is_root() { [ "$(id -u)" = 0 ]; }

is_windows() { [[ $(uname -s) == MINGW* || $(uname -s) == MSYS* ]]; }

EXIT_COMMANDS=
# Runs a command when the script ends. The last one added runs first.
on_exit() {
  EXIT_COMMANDS="{ $*; } || true; $EXIT_COMMANDS"
  trap 'eval "$EXIT_COMMANDS"' EXIT
}

APT_UPDATED=
apt_install() {
  has apt-get || fail "install these packages, then run this again: $*"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ! is_root; then
    has sudo || fail "run this as root, then run the script again: apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  step "Installing $*"
  [ -n "$APT_UPDATED" ] || "${apt[@]}" update || fail "apt-get update failed; install by hand: $*"
  APT_UPDATED=1
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null || fail "could not install: $*"
}

# ensure_program NAME puts it on the PATH, from conda-forge if it is missing.
ensure_program() {
  export PATH="$PATH:$CACHE/$1/bin"
  has "$1" && return
  has micromamba || fail "install $1, or micromamba to install it with"
  step "Installing $1 in $CACHE/$1"
  micromamba create -q -y -p "$CACHE/$1" -c conda-forge "$1" >/dev/null
}

# npm_install FOLDER PACKAGE... does nothing if the folder has been given the same list before.
npm_install() {
  local folder=$1 packages="${*:2}"
  { has node && has npm; } || apt_install nodejs npm
  [ "$(cat "$folder/installed" 2>/dev/null)" != "$packages" ] || return 0
  step "Installing $packages in $folder"
  mkdir -p "$folder"
  npm install --silent --no-audit --no-fund --prefix "$folder" "${@:2}" || fail "npm could not install $packages"
  echo "$packages" >"$folder/installed"
}

# Whether the Rust on the PATH is new enough for Cargo.toml and can build the islands.
rust_is_ready() {
  has cargo && has rustc || return 1
  local needed found
  needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' Cargo.toml)
  found=$(rustc --version 2>/dev/null | sed -n 's/^rustc 1\.\([0-9]*\).*/\1/p')
  [ "${found:-0}" -ge "$needed" ] && [ -d "$(rustc --print sysroot)/lib/rustlib/$WASM_TARGET" ]
}

ensure_rust() {
  step "Looking for Rust with the $WASM_TARGET target"
  has cc || is_windows || apt_install build-essential
  rust_is_ready && return
  local toolchain="$CACHE/rust"
  if [ ! -x "$toolchain/bin/cargo" ] && has micromamba; then
    step "Installing Rust $RUST_VERSION in $toolchain"
    micromamba create -q -y -p "$toolchain" -c conda-forge \
      "rust=$RUST_VERSION" "rust-std-$WASM_TARGET=$RUST_VERSION" >/dev/null || true
  fi
  if [ -x "$toolchain/bin/cargo" ]; then
    export PATH="$toolchain/bin:$PATH"
  elif has rustup; then
    step "Adding the target with rustup"
    # Without a network rustup waits for ever. macOS has no `timeout`, but it has Perl.
    perl -e 'alarm 180; exec @ARGV' rustup target add "$WASM_TARGET" || true
  fi
  rust_is_ready || fail "Countersign needs Rust $(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml) or newer with the $WASM_TARGET target.
Install rustup, then run: rustup update stable && rustup target add $WASM_TARGET"
}

find_browser() {
  local name
  for name in chromium chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    "/c/Program Files/Google/Chrome/Application/chrome.exe"; do
    command -v "$name" && return
  done
}

# Exports the paths of a browser and of Playwright's driver.
ensure_browser() {
  step "Looking for a browser and the Playwright driver"
  if [ -z "${COUNTERSIGN_TEST_BROWSER:-}" ]; then
    find_browser >/dev/null || apt_install chromium
    COUNTERSIGN_TEST_BROWSER=$(find_browser) || fail "install Chromium, or set COUNTERSIGN_TEST_BROWSER to its path"
  fi
  local driver="$CACHE/playwright-$PLAYWRIGHT_VERSION"
  npm_install "$driver" "playwright-core@$PLAYWRIGHT_VERSION"
  PLAYWRIGHT_CLI_JS="$driver/node_modules/playwright-core/cli.js"
  PLAYWRIGHT_NODE_EXE=$(command -v node)
  export COUNTERSIGN_TEST_BROWSER PLAYWRIGHT_CLI_JS PLAYWRIGHT_NODE_EXE
}

# Exports the path of axe-core, which the browser tests audit the pages with.
ensure_axe() {
  step "Looking for axe-core"
  [ -z "${COUNTERSIGN_TEST_AXE:-}" ] || return 0
  local folder="$CACHE/axe-core-$AXE_VERSION"
  npm_install "$folder" "axe-core@$AXE_VERSION"
  export COUNTERSIGN_TEST_AXE="$folder/node_modules/axe-core/axe.min.js"
}

# Exports the folder of oidc-provider, the OpenID Connect provider that the tests sign in at.
ensure_identity_provider() {
  step "Looking for an OpenID Connect provider for the tests"
  [ -z "${COUNTERSIGN_TEST_OIDC_PROVIDER:-}" ] || return 0
  local folder="$CACHE/oidc-provider-$OIDC_PROVIDER_VERSION"
  npm_install "$folder" "oidc-provider@$OIDC_PROVIDER_VERSION"
  export COUNTERSIGN_TEST_OIDC_PROVIDER="$folder"
}

# Exports the path of a Python with aiosmtpd, the mail server that the tests send to.
ensure_mail_sink() {
  step "Looking for a mail server for the tests"
  has openssl || apt_install openssl
  [ -z "${COUNTERSIGN_TEST_SMTP_PYTHON:-}" ] || return 0
  local environment="$CACHE/aiosmtpd-$AIOSMTPD_VERSION"
  local python="$environment/bin/python"
  if ! "$python" -c 'import aiosmtpd' 2>/dev/null; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    step "Installing aiosmtpd $AIOSMTPD_VERSION in $environment"
    python3 -m venv --clear "$environment" || fail "python3 could not create $environment"
    "$python" -m pip install --quiet --disable-pip-version-check "aiosmtpd==$AIOSMTPD_VERSION" ||
      fail "pip could not install aiosmtpd $AIOSMTPD_VERSION"
  fi
  export COUNTERSIGN_TEST_SMTP_PYTHON="$python"
}

find_postgres() {
  local initdb
  for initdb in /usr/lib/postgresql/*/bin/initdb "$(command -v initdb)"; do
    [ -x "$initdb" ] && dirname "$initdb" && return
  done
  return 1
}

# Starts a PostgreSQL that goes away with the script, and exports its URL.
# POSTGRES_SETTINGS replaces the settings, which are those for tests.
start_postgres() {
  if [ -n "${COUNTERSIGN_TEST_POSTGRES_URL:-}" ]; then
    step "Using the PostgreSQL that COUNTERSIGN_TEST_POSTGRES_URL names"
    return
  fi
  find_postgres >/dev/null || apt_install postgresql
  local bin folder port as_owner=(env)
  bin=$(find_postgres) || fail "install PostgreSQL, or set COUNTERSIGN_TEST_POSTGRES_URL"
  step "Starting a throwaway PostgreSQL"
  folder=$(mktemp -d /tmp/countersign-postgres.XXXXXX)
  on_exit "rm -rf '$folder'"
  if is_root; then
    # PostgreSQL refuses to run as root.
    chown nobody "$folder"
    as_owner=(runuser -u nobody --)
  fi
  (cd / && "${as_owner[@]}" "$bin/initdb" -D "$folder/data" -U postgres -A trust -E UTF8 --no-locale --no-sync) >/dev/null ||
    fail "initdb failed"
  on_exit "(cd / && ${as_owner[*]} '$bin/pg_ctl' -D '$folder/data' -m immediate stop) >/dev/null"
  for _ in 1 2 3 4 5; do
    port=$((20000 + RANDOM % 10000))
    if (cd / && "${as_owner[@]}" "$bin/pg_ctl" -D "$folder/data" -l "$folder/log" -w start \
      -o "-p $port -k $folder -c listen_addresses=127.0.0.1 ${POSTGRES_SETTINGS:--c fsync=off -c max_connections=400 -c shared_preload_libraries=pg_stat_statements}") >/dev/null; then
      export COUNTERSIGN_TEST_POSTGRES_URL="postgres://postgres@127.0.0.1:$port/postgres"
      return
    fi
  done
  cat "$folder/log" >&2
  fail "PostgreSQL did not start"
}

target_folder() {
  cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}
