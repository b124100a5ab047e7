# shellcheck shell=bash
# Airflow runs the DAG of docs/examples on PostgreSQL, with its own variables and connection.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

bin=$(python_tool airflow 'apache-airflow-core>=3.1,<4' 'apache-airflow-providers-standard>=1,<2')
has psql || apt_install postgresql-client
database=airflow_shop_$$
shop="${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$database"
sql() { psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 "$1" --command "$2"; }
sql "$COUNTERSIGN_TEST_POSTGRES_URL" "CREATE DATABASE $database"
on_exit "sql '$COUNTERSIGN_TEST_POSTGRES_URL' 'DROP DATABASE $database WITH (FORCE)'"
sql "$shop" "CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 5)"

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
token=$(new_token shop)
succeeds countersign import "$shop" --out "$WORK/contracts" --status active
COUNTERSIGN_TOKEN=$token succeeds countersign publish "$WORK/contracts"

mkdir "$WORK/dags"
cp docs/examples/countersign_dag.py "$WORK/dags"
export AIRFLOW_HOME="$WORK/airflow" AIRFLOW__CORE__DAGS_FOLDER="$WORK/dags" AIRFLOW__CORE__LOAD_EXAMPLES=false
export AIRFLOW_VAR_COUNTERSIGN_URL=$COUNTERSIGN_URL AIRFLOW_CONN_SHOP=$shop
run_dag() {
  AIRFLOW_VAR_COUNTERSIGN_TOKEN=$1 env -u COUNTERSIGN_URL -u COUNTERSIGN_TOKEN "$bin/airflow" dags test countersign_monitor
}
answers() {
  local found
  found=$(as_admin "$1" | jq -r "$2")
  [ "$found" = "$3" ] || { cat "$WORK/output" >&2 && fail "$1 says '$found', not '$3'"; }
}
succeeds "$bin/airflow" db migrate

step "A run checks what is due"
succeeds run_dag "$token"
! grep -qF -- "$token" "$WORK/output" || fail "Airflow's log shows the token"
answers /contracts/orders .health.state healthy
answers /monitors '.items[] | "\(.name) \(.state) \(.watches) \(.contracts)"' 'airflow finished true 1'

step "A failed check is an incident, and no failure of the task"
sql "$shop" "ALTER TABLE orders DROP total"
sed -i 's/^status: active/&\ndescription: {purpose: A new text is due at once.}/' "$WORK"/contracts/*.yaml
COUNTERSIGN_TOKEN=$token succeeds countersign publish "$WORK/contracts"
succeeds run_dag "$token"
answers /contracts/orders .health.state failing
answers /monitors '.items | length' 1

step "A run that cannot report fails"
fails run_dag wrong
printed 'does not accept the token'
