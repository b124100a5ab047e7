"""The measurements of scripts/bench-trino. Usage: on_trino.py PORT FOLDER ROWS..."""

import json
import os
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

PORT, WORK, SIZES = sys.argv[1], Path(sys.argv[2]), [int(rows) for rows in sys.argv[3:]]
RUNS = int(os.environ.get("RUNS", "5"))
# One row in 100,000 has a negative total.
ORDERS = """
CREATE TABLE orders AS SELECT i AS id, 1 + i * 7919 % 1000000 AS customer_id,
  'user' || CAST(i * 104729 % 10000000 AS varchar) || '@example.com' AS email,
  ARRAY['open', 'paid', 'shipped'][1 + i % 3] AS status,
  ARRAY['DE', 'FR', 'US', 'JP', NULL][1 + i % 5] AS country,
  1 + i * 31 % 100 AS quantity,
  IF(i % 100000 = 7, -1, i * 613 % 1000000 / 1e2) AS total,
  date_add('second', i, TIMESTAMP '2020-01-01 00:00:00.000000') AS placed_at
FROM TABLE(sequence(start => 1, stop => {rows})) AS s(i)
"""
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def query(schema: str, sql: str) -> list[list[Any]]:
    headers = {"X-Trino-User": "bench", "X-Trino-Catalog": "iceberg", "X-Trino-Schema": schema}
    url, rows = f"http://127.0.0.1:{PORT}/v1/statement", []
    body: bytes | None = sql.encode()
    while url:
        page = json.load(OPENER.open(urllib.request.Request(url, body, headers)))
        assert "error" not in page, page["error"]["message"]
        rows += page.get("data", [])
        url, body = page.get("nextUri"), None
    return rows


def by_hand(schema: str, faults: int) -> float:
    started = time.perf_counter()
    [counts] = query(schema, (WORK / "query.sql").read_text())
    assert sum(counts[1:]) == faults, counts
    return time.perf_counter() - started


def check(schema: str, faults: int) -> tuple[float, float]:
    """Its seconds and mebibytes, as a whole process."""
    data = f"trino://127.0.0.1:{PORT}/iceberg/{schema}"
    command = ["countersign", "check", str(WORK / "orders.yaml"), "--data", data, "--format=json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        checks = json.load(child.stdout)["checks"]
        _, _, used = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    assert sum(one["failed_rows"] or 0 for one in checks) == faults, checks
    return seconds, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(rows: int) -> tuple[float, float]:
    """The two take turns, after a round in which Trino compiles their code."""
    schema, faults = f"of_{rows}", len(range(7, rows + 1, 100_000))
    query(schema, f"CREATE SCHEMA {schema}")
    query(schema, ORDERS.format(rows=rows))
    rounds = [(by_hand(schema, faults), *check(schema, faults)) for _ in range(RUNS + 1)]
    hand, own, memory = (statistics.median(costs) for costs in zip(*rounds[1:]))
    print(
        f"| {rows:,} | {hand:.2f} s | {own:.2f} s | {own / hand:.2f} | {memory:.0f} MiB |",
        flush=True,
    )
    return own / hand, memory


print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, medians of {RUNS} runs\n")
print("| Rows | One query | `check` | Ratio | Memory of `check` |\n|---|---|---|---|---|")
results = [measure(rows) for rows in SIZES]
is_met = results[-1][0] <= 1.2 and results[-1][1] <= results[0][1] * 1.1
sys.exit(0 if is_met else "a goal was missed")
