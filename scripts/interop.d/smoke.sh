# shellcheck shell=bash
# The story that scripts/release tries on an archive.
exec scripts/smoke "$(dirname "$(command -v countersign-server)")"
