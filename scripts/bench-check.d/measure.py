"""The measurements of scripts/bench-check and scripts/bench-delta. It runs in a scratch folder.

Usage: measure.py ROWS [PYTHON]. With a Python that has `deltalake`, it measures a Delta table.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROWS = int(sys.argv[1])
RUNS = int(os.environ.get("RUNS", "5"))
KEYS = ROWS * 20
REPEATS = 5
CAP_MEBIBYTES = 1024
# Ids and addresses come in no order. The last rows repeat the first.
ORDERS = """
SELECT i * 1103515245 % 2147483647 AS id,
  1 + (hash(i, 1) % 1000000)::BIGINT AS customer_id,
  'user' || i * 7919 % 1000000007 || '@example.com' AS email,
  ['open', 'paid', 'shipped'][1 + (hash(i, 3) % 3)::INT] AS status,
  ['DE', 'FR', 'US', 'JP', NULL][1 + (hash(i, 4) % 5)::INT] AS country,
  1 + (hash(i, 5) % 100)::BIGINT AS quantity,
  CASE WHEN {is_negative} THEN -1 ELSE hash(i, 6) % 1000000 / 100 END AS total,
  TIMESTAMP '2026-01-01' + to_seconds(i) AS placed_at
FROM (SELECT n % ({rows} - {repeats}) AS i FROM range({rows}) AS r(n))
"""
KEYS_CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: keys
version: 1.0.0
status: active
schema:
  - name: keys
    properties:
      - {name: id, logicalType: integer, unique: true}
      - {name: email, logicalType: string, unique: true}
"""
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
# A row of the last table, and whether its goal is met.
GOALS: list[tuple[str, bool]] = []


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


def medians(trials: list[Trial], source: str = os.devnull, runs: int = RUNS) -> list[Cost]:
    """The commands take turns, so that a change in the machine's load hits them alike."""

    def verified(command: list[str], is_right: Callable[[], bool]) -> Cost:
        cost = run(command, source)
        assert is_right(), f"{command[:2]} did not find the planted faults: {printed()[:4000]}"
        return cost

    rounds = [[verified(*trial) for trial in trials] for _ in range(runs)]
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


def generate(
    file: str, rows: int, repeats: int = 0, negatives: bool = False, columns: str = "*"
) -> None:
    """With `negatives`, one row in 100,000 has a total below zero."""
    is_negative = "i % 100000 = 7" if negatives else "false"
    orders = ORDERS.format(rows=rows, repeats=repeats, is_negative=is_negative)
    copy = duckdb(f"COPY (SELECT {columns} FROM ({orders})) TO '{file}'")
    subprocess.run(copy, check=True, stdout=subprocess.DEVNULL)
    # So that no measurement shares the machine with the writing.
    os.sync()


def check(data: str, contract: str = "orders.odcs.yaml") -> list[str]:
    return ["countersign", "check", contract, "--data", data]


def shows_repeats(rows: int, repeats: int) -> bool:
    """Both columns' counts, and three samples of each."""
    if repeats == 0:
        return bool(re.search(rf"\b(\d+) checks on {rows} rows: \1 passed", printed()))
    counts = printed().count(f" {repeats} of {rows:,} rows repeating")
    return counts == 2 and printed().count("times=2") == 6


def other_tool_counts() -> bool:
    """It also lists each check as an error if it gives up, as it does on an id of over 32 bits."""
    return " ".join(printed().split()).count(f") was {REPEATS}, expected = 0") == 2


def table(title: str, names: list[str], costs: list[Cost]) -> None:
    print(f"\n| {title} | Wall | CPU | Memory |\n|---|---|---|---|")
    for name, cost in zip(names, costs):
        print(f"| {name} | {cost.wall:.2f} s | {cost.cpu:.2f} s | {cost.mebibytes:.0f} MiB |")


def goal(name: str, figure: float, most: float) -> None:
    verdict = "" if figure <= most else ", **missed**"
    GOALS.append((f"| {name} | at most {most:g} | {round(figure, 2):g}{verdict} |", figure <= most))


def compare(kind: str, repeats: int) -> None:
    data = f"orders.{kind}"
    generate(data, ROWS, repeats)
    query = duckdb(Path("query.sql").read_text().replace("FILE", data))
    costs = medians(
        [
            (check(data), lambda: shows_repeats(ROWS, repeats)),
            (query, lambda: int(printed()) == 2 * repeats),
        ]
    )
    own, by_hand = costs
    title = f"{ROWS:,} rows, {kind}, " + (f"{repeats} repeated" if repeats else "clean")
    goal(f"{title}: time against DuckDB", own.wall / by_hand.wall, 0.7 if repeats else 0.5)
    if repeats:
        goal(f"{title}: memory against DuckDB", own.mebibytes / by_hand.mebibytes, 0.7)
        other = ["datacontract", "test", "orders.odcs.yaml", "--server", kind]
        costs += medians([(other, other_tool_counts)], runs=1)
    table(title, ["`check`", "DuckDB query", "`datacontract test`"], costs)
    os.remove(data)


def many_keys() -> None:
    generate("keys.parquet", KEYS, REPEATS, columns="id, email")
    Path("keys.yaml").write_text(KEYS_CONTRACT)
    trial = (check("keys.parquet", "keys.yaml"), lambda: shows_repeats(KEYS, REPEATS))
    [cost] = medians([trial], runs=1)
    title = f"{KEYS:,} keys in each of two columns"
    table(title, ["`check`"], [cost])
    goal(f"{title}: peak memory, MiB", round(cost.mebibytes), CAP_MEBIBYTES)
    os.remove("keys.parquet")


def records() -> None:
    rows = ROWS // 5
    generate("orders.jsonl", rows, negatives=True)
    own = ["countersign", "filter", "orders.odcs.yaml", "--dead-letter", "dead.jsonl"]
    valid = rows - len(range(7, rows, 100_000))
    trials: list[Trial] = [
        (own, lambda: lines_printed() == valid),
        (["jq", "-c", "."], lambda: lines_printed() == rows),
    ]
    costs = medians(trials, "orders.jsonl")
    table(f"{rows:,} records", ["`filter`", "`jq -c .`"], costs)
    goal("`filter`: time against `jq`", costs[0].wall / costs[1].wall, 0.2)


def delta(python: str) -> None:
    """`datacontract test` downloads its Delta reader, so it is given the snapshot's files instead."""
    generate("orders.parquet", ROWS, REPEATS)
    subprocess.run([python, "-c", DELTA], check=True)
    os.sync()
    contract = Path("orders.odcs.yaml").read_text()
    Path("live.yaml").write_text(contract.replace("orders.parquet", "live/*.parquet"))
    query = duckdb(Path("query.sql").read_text().replace("FILE", "live/*.parquet"))
    other = ["datacontract", "test", "live.yaml", "--server", "parquet"]
    costs = medians(
        [
            (check("orders"), lambda: shows_repeats(ROWS, REPEATS)),
            (check("live"), lambda: shows_repeats(ROWS, REPEATS)),
            (query, lambda: int(printed()) == 2 * REPEATS),
            (other, other_tool_counts),
        ]
    )
    others = [f"{own}, on its files" for own in ("`check`", "DuckDB query", "`datacontract test`")]
    table(f"{ROWS:,} rows, Delta, {REPEATS} repeated", ["`check`", *others], costs)
    goal("Delta: time against `datacontract test`", costs[0].wall / costs[3].wall, 0.2)


print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, medians of {RUNS} runs")
if len(sys.argv) > 2:
    delta(sys.argv[2])
else:
    for planted in (REPEATS, 0):
        compare("parquet", planted)
        compare("csv", planted)
    many_keys()
    records()
print("\n| Measure | Goal | Figure |\n|---|---|---|", *(line for line, _ in GOALS), sep="\n")
print(f"\nLoad average {os.getloadavg()[0]:.1f}")
sys.exit(0 if all(is_met for _, is_met in GOALS) else "a goal was missed")
