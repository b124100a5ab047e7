"""Checks the contracts that are due, every five minutes. See docs/monitor.md."""

from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("countersign_monitor", schedule="*/5 * * * *", catchup=False, max_active_runs=1):
    BashOperator(
        task_id="check_contracts",
        # Status 1 is a failed check. Countersign has told its teams, and a retry would not mend it.
        bash_command=(
            "countersign monitor --once --due --name airflow --back-within 20min || [ $? = 1 ]"
        ),
        env={
            "COUNTERSIGN_URL": "{{ var.value.countersign_url }}",
            "COUNTERSIGN_TOKEN": "{{ var.value.countersign_token }}",
            "COUNTERSIGN_CONNECTION_SHOP": "{{ conn.shop.get_uri() }}",
        },
        append_env=True,
        execution_timeout=timedelta(hours=1),
    )
