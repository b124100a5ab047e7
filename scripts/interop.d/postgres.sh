# shellcheck shell=bash
# PostgreSQL runs each export and enforces its promises, and its dump imports like the live database.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh

bin=$(find_postgres) || { apt_install postgresql && bin=$(find_postgres); }
database="countersign_interop_$$"
url="${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"
sql() { "$bin/psql" --no-psqlrc --quiet --tuples-only --set ON_ERROR_STOP=1 "$url" "$@"; }
succeeds "$bin/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database"
on_exit "'$bin/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database'"

export_samples sql sql
for ddl in "${EXPORTS[@]}"; do
  succeeds sql -c BEGIN -f "$ddl" -c ROLLBACK
done

countersign export "$FIXTURES/shop.odcs.yaml" --to sql >"$WORK/shop.sql" 2>/dev/null
succeeds sql -f "$WORK/shop.sql" -c "INSERT INTO customers VALUES (1, 'a@example.com')"
order() { sql -c "INSERT INTO orders VALUES ($1, NULL, now())"; }
succeeds order "1, 1, 'won''t ship', 5"
fails order "2, 1, 'lost', 5" && printed orders_status_check
fails order "2, 1, 'placed', -5" && printed orders_total_check
fails order "2, 9, 'placed', 5" && printed orders_customer_id_fkey
succeeds countersign diff "$FIXTURES/shop.odcs.yaml" "$url" && printed 'No changes'

countersign export "$FIXTURES/awkward.odcs.yaml" --to sql >"$WORK/awkward.sql" 2>/dev/null
succeeds sql -f "$WORK/awkward.sql" -c "SELECT description FROM pg_description WHERE description LIKE 'It%over%'"
printed "It's */ over \\' ;"

"$bin/pg_dump" "$url" >"$WORK/dump.sql"
succeeds countersign diff "$WORK/dump.sql" "$url" && printed 'No changes'
succeeds sql -c 'ALTER TABLE orders DROP COLUMN note'
fails countersign diff "$WORK/dump.sql" "$url" && printed 'orders.note'
