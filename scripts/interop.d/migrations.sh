# shellcheck shell=bash
# After random migrations, their text, a dump and the live database all read as the database's catalog does.
# MIGRATION_SEEDS sets how many histories each database gets.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
has mariadb-dump || apt_install mariadb-client
# shellcheck source=scripts/lib/mariadb.sh
. scripts/lib/mariadb.sh

bin=$(find_postgres) || { apt_install postgresql && bin=$(find_postgres); }
has python3 || apt_install python3
export PATH="$bin:$PATH"
agreement() { python3 -B scripts/interop.d/migrations/agreement.py "$@" 1 "${MIGRATION_SEEDS:-3}"; }
agreement postgres "$COUNTERSIGN_TEST_POSTGRES_URL"
agreement mariadb "$port"
