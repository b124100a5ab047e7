# shellcheck shell=bash
# What scripts/release and scripts/prebuilt must agree on. Source it from the repository's root.

case "$(uname -s)" in
Linux) SYSTEM=unknown-linux-gnu EXE= ;;
Darwin) SYSTEM=apple-darwin EXE= ;;
MINGW* | MSYS*) SYSTEM=pc-windows-msvc EXE=.exe ;;
*) SYSTEM=$(uname -s) EXE= ;;
esac
export EXE

SHA256=(sha256sum)
command -v sha256sum >/dev/null || SHA256=(shasum -a 256)

# archive_name VERSION, for this machine and without `.tar.gz`.
archive_name() { echo "countersign-$1-$(uname -m | sed 's/^arm64$/aarch64/')-$SYSTEM"; }

# A hash of what the command line is built from. Commits between two releases share a version, but not this.
source_key() {
  local files
  files=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort)
  { echo "$files" && tr '\n' '\0' <<<"$files" | xargs -0 "${SHA256[@]}" | cut -c1-64; } | "${SHA256[@]}" | cut -c1-32
}
