"""Reports one run that names its input at the start and its output at the end."""

import os
from datetime import UTC, datetime

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.uuid import generate_new_uuid

transport = {
    "type": "http",
    "url": os.environ["COUNTERSIGN_URL"],
    "compression": "gzip",
    "auth": {"type": "api_key", "apiKey": os.environ["COUNTERSIGN_TOKEN"]},
}
client = OpenLineageClient(config={"transport": transport})
run, job = Run(runId=str(generate_new_uuid())), Job(namespace="shop", name="plan_shipments")
for state, tables in [
    (RunState.START, {"inputs": [InputDataset(namespace="shop", name="inventory")]}),
    (RunState.COMPLETE, {"outputs": [OutputDataset(namespace="shop", name="shipments")]}),
]:
    now = datetime.now(UTC).isoformat()
    client.emit(RunEvent(eventType=state, eventTime=now, run=run, job=job, **tables))
