# shellcheck shell=bash
# The story that scripts/release tries on an archive and on the wheels.
exec scripts/smoke "$(dirname "$(command -v countersign-server)")"
