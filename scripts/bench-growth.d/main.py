"""Prints a table: each case at two sizes, and the longest that another write waited."""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pages
import results
import workflow

from server import Case, Server, running

CASES = {**pages.CASES, **results.CASES, **workflow.CASES}
MAX_GROWTH = 15
TRIALS = 3


def wait_until_idle(server: Server) -> None:
    """The search index follows a bulk load for a while."""

    def ticks() -> int:
        fields = Path(f"/proc/{server.process}/stat").read_text().rsplit(")", 1)[1].split()
        return int(fields[11]) + int(fields[12])

    before = -100
    while (now := ticks()) - before > 5:
        before = now
        time.sleep(0.7)


def trial(binary: str, case: Case, size: int) -> tuple[float, float]:
    with running(binary) as server, ThreadPoolExecutor(1) as pool:
        server.publish("bystander", [])
        work = case(server, size)
        wait_until_idle(server)

        def timed() -> float:
            start = time.perf_counter()
            work()
            return time.perf_counter() - start

        took, waits = pool.submit(timed), [0.0]
        while not took.done():
            start = time.perf_counter()
            server.call("/contracts/bystander/health/settings", {}, "PUT")
            waits.append(time.perf_counter() - start)
            time.sleep(0.01)
        return took.result(), max(waits)


def main(binary: str, *chosen: str) -> None:
    if unknown := set(chosen) - set(CASES):
        sys.exit(f"error: there is no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    print("| Case | Sizes | Small, s | Large, s | Growth | Longest wait of another write, s |")
    print("|---|---|---|---|---|---|")
    missed = []
    for name in chosen or CASES:
        case, size = CASES[name]
        medians = []
        for each in (size, 10 * size):
            trials = [trial(binary, case, each) for _ in range(TRIALS)]
            medians.append([statistics.median(column) for column in zip(*trials)])
        (small, _), (large, wait) = medians
        figures = f"{small:.3f} | {large:.3f} | {large / small:.1f} | {wait:.3f}"
        print(f"| {name} | {size:,} and {10 * size:,} | {figures} |", flush=True)
        if large / small > MAX_GROWTH:
            missed.append(name)
    if missed:
        sys.exit(f"These grow more than {MAX_GROWTH} times: {', '.join(missed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
