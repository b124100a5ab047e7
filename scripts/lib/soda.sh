# shellcheck shell=bash
# Soda Core 3 on a PostgreSQL database of its own. Source it after interop.sh.
# `sql` runs its standard input there, and `scan` runs $WORK/checks.yml.

soda=$(python_tool soda 'soda-core-postgres>=3.5,<4' setuptools)
postgres=$(find_postgres) || { apt_install postgresql && postgres=$(find_postgres); }
database="countersign_interop_$$"
sql() { "$postgres/psql" --no-psqlrc --quiet --set ON_ERROR_STOP=1 "${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"; }
succeeds "$postgres/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $database"
on_exit "'$postgres/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $database'"

[[ $COUNTERSIGN_TEST_POSTGRES_URL =~ ://([^:@]+):?([^@]*)@([^:/]+):?([0-9]*) ]] || fail "COUNTERSIGN_TEST_POSTGRES_URL names no user and host"
cat >"$WORK/soda.yml" <<YAML
data_source shop:
  {type: postgres, username: ${BASH_REMATCH[1]}, password: "${BASH_REMATCH[2]}", host: ${BASH_REMATCH[3]},
   port: ${BASH_REMATCH[4]:-5432}, database: $database, schema: public}
YAML
# Only this file in the home folder turns Soda 3's telemetry off.
mkdir "$WORK/.soda"
echo 'send_anonymous_usage_stats: false' >"$WORK/.soda/config.yml"
scan() { HOME="$WORK" "$soda/soda" scan --data-source shop --configuration "$WORK/soda.yml" "$@" "$WORK/checks.yml"; }
