"""Prints the table of scripts/bench-discover."""

import datetime
import json
import os
import pty
import random
import subprocess
import sys
import tempfile
import termios
import time
from dataclasses import dataclass
from pathlib import Path

from server import running

COLUMNS = 20
USERS = 50
DAYS = 30
MAX_MEGABYTES = 300
MAX_GROWTH = 12


@dataclass
class Measure:
    seconds: float
    megabytes: float
    has_bar: bool


def query(shape: int, shapes: int, literal: int) -> str:
    """Each shape joins two contracts' tables."""
    a, b = shape % COLUMNS, (shape * 7 + 3) % COLUMNS
    return (
        f"SELECT o.column_{a}, sum(p.column_{b}) FROM t{shape} o JOIN t{(shape + 1) % shapes} p"
        f" ON p.column_0 = o.column_1 WHERE o.column_2 > {literal}"
        f" AND p.column_3 IN ('a{literal}', 'b') GROUP BY 1 ORDER BY 2 DESC LIMIT 100"
    )


def write_log(path: Path, statements: int, shapes: int) -> None:
    chance = random.Random(1)
    start = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=DAYS)
    with path.open("w") as log:
        for line in range(statements):
            shape = line if line < shapes else chance.randrange(shapes)
            at = start + datetime.timedelta(days=DAYS * line / statements)
            # Two users run each shape.
            user = f"user_{(shape + chance.randrange(2)) % USERS}"
            entry = {
                "query": query(shape, shapes, line),
                "user": user,
                "at": at.isoformat(),
            }
            log.write(json.dumps(entry) + "\n")


def discover(log: Path, statements: int, contracts: int) -> Measure:
    """Standard error is a terminal, so that the progress bar is drawn."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["countersign", "discover", log, "--name", log.name, "--format", "json"],
            stdout=output,
            stderr=terminal,
            env={**os.environ, "TERM": "xterm"},
        )
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 65536):
                shown += chunk
        except OSError:
            # That is how Linux says that the terminal is closed.
            pass
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"discover failed: {shown[-500:].decode(errors='replace')}")
        output.seek(0)
        found = json.load(output)
    read = {reader["contract"] for reader in found["readers"]}
    if (found["statements"], found["unread"], len(read)) != (statements, 0, contracts):
        sys.exit(f"{found['statements']} statements, {found['unread']} unread, {len(read)} read")
    unit = 1 if sys.platform == "darwin" else 1024
    return Measure(seconds, usage.ru_maxrss * unit / 1e6, b" left" in shown)


def main(statements: int) -> None:
    contracts = statements // 100
    fields = [{"name": f"column_{at}", "logicalType": "integer"} for at in range(COLUMNS)]
    measures = {}
    with (
        running("countersign-server") as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        for at in range(contracts):
            server.publish(f"t{at}", [{"name": f"t{at}", "properties": fields}])
        os.environ.update(COUNTERSIGN_URL=server.url, COUNTERSIGN_TOKEN=server.new_team("bi"))
        for size in (statements // 10, statements):
            log = Path(folder, f"{size}.jsonl")
            write_log(log, size, contracts)
            measures[size] = discover(log, size, contracts)
    print(f"Against {contracts:,} contracts, with as many distinct statements:\n")
    print("| Statements | Time, s | Peak memory, MB |\n|---|---|---|")
    for size, measure in measures.items():
        print(f"| {size:,} | {measure.seconds:.1f} | {measure.megabytes:.0f} |")
    small, large = measures.values()
    growth = large.seconds / small.seconds
    print(f"\nTen times the log takes {growth:.1f} times as long.")
    if not large.has_bar:
        sys.exit("No progress bar was drawn.")
    if growth > MAX_GROWTH or large.megabytes > MAX_MEGABYTES:
        sys.exit("A goal is missed.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
