"""The measurements of scripts/bench-check and scripts/bench-delta. It runs in a scratch folder.

Usage: measure.py ROWS [PYTHON]. With a Python that has `deltalake`, it measures a Delta table.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROWS = int(sys.argv[1])
RUNS = int(os.environ.get("RUNS", "5"))
# Ids come in no order. One row in 100,000 has a negative total, and the last repeats an id.
ORDERS = """
SELECT (i % ({rows} - 1)) * 2654435761 % 4294967311 AS id,
  1 + (hash(i, 1) % 1000000)::BIGINT AS customer_id,
  'user' || hash(i, 2) % 10000000 || '@example.com' AS email,
  ['open', 'paid', 'shipped'][1 + (hash(i, 3) % 3)::INT] AS status,
  ['DE', 'FR', 'US', 'JP', NULL][1 + (hash(i, 4) % 5)::INT] AS country,
  1 + (hash(i, 5) % 100)::BIGINT AS quantity,
  CASE WHEN i % 100000 = 7 THEN -1 ELSE hash(i, 6) % 1000000 / 100 END AS total,
  TIMESTAMP '2026-01-01' + to_seconds(i) AS placed_at
FROM range({rows}) AS r(i)
"""
NEGATIVE = len(range(7, ROWS, 100_000))
DUCKDB = """
import duckdb, sys
database = duckdb.connect()
database.execute("SET enable_progress_bar = false")
print(sum(database.execute(sys.argv[1]).fetchone()[1:]))
"""
# Ten loads, and an update that leaves a file behind. `live` gets the files that count.
DELTA = """
import os, deltalake, pyarrow.parquet
rows = pyarrow.parquet.read_table("orders.parquet")
step = -(-len(rows) // 10)
for start in range(0, len(rows), step):
    deltalake.write_deltalake("orders", rows[start : start + step], mode="append")
table = deltalake.DeltaTable("orders")
table.update({"status": "'paid'"}, predicate=f"id = {rows['id'][1]}")
os.mkdir("live")
for path in table.file_uris():
    os.link(path, "live/" + os.path.basename(path))
"""

# A command, and a test of what it printed.
Trial = tuple[list[str], Callable[[], bool]]


@dataclass
class Cost:
    wall: float
    cpu: float
    mebibytes: float


def run(command: list[str], source: str = os.devnull) -> Cost:
    """Leaves what the command printed in `output`."""
    with open(source, "rb") as given, open("output", "wb") as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdin=given, stdout=output, stderr=subprocess.DEVNULL)
        _, _, used = os.wait4(child.pid, 0)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / unit)


def medians(trials: list[Trial], source: str = os.devnull) -> list[Cost]:
    """The commands take turns, so that a change in the machine's load hits them alike."""

    def verified(command: list[str], is_right: Callable[[], bool]) -> Cost:
        cost = run(command, source)
        assert is_right(), f"{command[:2]} did not find the planted faults: {printed()[:4000]}"
        return cost

    rounds = [[verified(*trial) for trial in trials] for _ in range(RUNS)]
    return [
        Cost(*(statistics.median(vars(cost)[key] for cost in costs) for key in vars(costs[0])))
        for costs in zip(*rounds)
    ]


def printed() -> str:
    return Path("output").read_text()


def lines_printed() -> int:
    with open("output", "rb") as output:
        return sum(1 for _ in output)


def duckdb(sql: str) -> list[str]:
    return [sys.executable, "-c", DUCKDB, sql]


def generate(rows: int, file: str) -> None:
    copy = duckdb(f"COPY ({ORDERS.format(rows=rows)}) TO '{file}'")
    subprocess.run(copy, check=True, stdout=subprocess.DEVNULL)


def check(data: str, contract: str = "orders.odcs.yaml") -> list[str]:
    return ["countersign", "check", contract, "--data", data, "--format", "json"]


def faults() -> int:
    return sum(one["failed_rows"] or 0 for one in json.loads(printed())["checks"])


def table(title: str, names: list[str], costs: list[Cost]) -> None:
    print(
        f"\n| {title} | Wall | CPU | Memory | Wall ratio | CPU ratio |\n|---|---|---|---|---|---|"
    )
    for name, cost in zip(names, costs):
        own = f"{cost.wall:.2f} s | {cost.cpu:.2f} s | {cost.mebibytes:.0f} MiB"
        ratios = f"{cost.wall / costs[0].wall:.1f} | {cost.cpu / costs[0].cpu:.1f}"
        print(f"| {name} | {own} | {ratios} |", flush=True)


def compare(kind: str) -> bool:
    data = f"orders.{kind}"
    generate(ROWS, data)
    query = duckdb(Path("query.sql").read_text().replace("FILE", data))
    other = ["datacontract", "test", "orders.odcs.yaml", "--server", kind]
    costs = medians(
        [
            (check(data), lambda: faults() == NEGATIVE + 1),
            (check(data)[:-2], lambda: "total=-1" in printed() and "times=2" in printed()),
            (query, lambda: int(printed()) == NEGATIVE + 1),
            (other, lambda: "total" in printed().partition("found the following errors")[2]),
        ]
    )
    names = [
        "`check --format json`",
        "`check`, with samples",
        "DuckDB query",
        "`datacontract test`",
    ]
    table(f"{ROWS:,} rows, {kind}", names, costs)
    return costs[0].wall <= costs[2].wall


def memory(kind: str) -> bool:
    contract = Path("orders.odcs.yaml").read_text().replace("unique: true", "unique: false")
    Path("flat.yaml").write_text(contract)
    Path(kind).mkdir()
    for copy in range(10):
        os.link(f"orders.{kind}", f"{kind}/part-{copy}.{kind}")
    small, large = run(check(f"orders.{kind}", "flat.yaml")), run(check(kind, "flat.yaml"))
    assert faults() == NEGATIVE * 10, printed()
    table(f"No uniqueness, {kind}", [f"{ROWS:,} rows", f"{ROWS * 10:,} rows"], [small, large])
    return large.mebibytes <= small.mebibytes * 1.5


def records() -> bool:
    rows = ROWS // 5
    generate(rows, "orders.jsonl")
    own = ["countersign", "filter", "orders.odcs.yaml", "--dead-letter", "dead.jsonl"]
    valid = rows - len(range(7, rows, 100_000))
    trials: list[Trial] = [
        (own, lambda: lines_printed() == valid),
        (["jq", "-c", "."], lambda: lines_printed() == rows),
    ]
    costs = medians(trials, "orders.jsonl")
    table(f"{rows:,} records", ["`filter`", "`jq -c .`"], costs)
    return costs[0].wall * 5 <= costs[1].wall


def delta(python: str) -> bool:
    """`datacontract test` downloads its Delta reader, so it is given the snapshot's files instead."""
    generate(ROWS, "orders.parquet")
    subprocess.run([python, "-c", DELTA], check=True)
    contract = Path("orders.odcs.yaml").read_text()
    Path("live.yaml").write_text(contract.replace("orders.parquet", "live/*.parquet"))
    query = duckdb(Path("query.sql").read_text().replace("FILE", "live/*.parquet"))
    other = ["datacontract", "test", "live.yaml", "--server", "parquet"]
    costs = medians(
        [
            (check("orders"), lambda: faults() == NEGATIVE + 1),
            (check("live"), lambda: faults() == NEGATIVE + 1),
            (query, lambda: int(printed()) == NEGATIVE + 1),
            (other, lambda: "total" in printed().partition("found the following errors")[2]),
        ]
    )
    others = [f"{own}, on its files" for own in ("`check`", "DuckDB query", "`datacontract test`")]
    table(f"{ROWS:,} rows, Delta", ["`check`", *others], costs)
    return costs[0].wall * 5 <= costs[3].wall


print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, medians of {RUNS} runs")
if len(sys.argv) > 2:
    goals = [delta(sys.argv[2])]
else:
    goals = [goal(kind) for kind in ("parquet", "csv") for goal in (compare, memory)] + [records()]
print(f"\nLoad average {os.getloadavg()[0]:.1f}")
sys.exit(0 if all(goals) else "a goal was missed")
