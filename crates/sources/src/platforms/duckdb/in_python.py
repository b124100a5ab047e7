"""Runs queries for in_python.rs, and answers each with a line of JSON.

The first request is the options. The others are `[sql, max_rows]`, or `null` to cancel.
"""

import json
import os
import queue
import signal
import sys
import threading
from typing import Any

# Ctrl-C is for the parent, which then cancels the query.
signal.signal(signal.SIGINT, signal.SIG_IGN)
# Whatever DuckDB prints must not be taken for an answer.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

# How an error is introduced that came while the rows were fetched.
PENDING = "unsuccessful or closed pending query result\nError: "


def connect(options: dict[str, str]) -> Any:
    import duckdb

    path = options.pop("path")
    connection = duckdb.connect(path, read_only=True, config=dict(options))
    # Otherwise a table's name could mean a variable of this program.
    connection.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
    return connection


def run(connection: Any, sql: str, max_rows: int) -> Any:
    relation = connection.sql(sql)
    if relation is None:
        return []
    texts = ", ".join(f"CAST(#{at + 1} AS VARCHAR)" for at in range(len(relation.columns)))
    return relation.project(texts).limit(min(max_rows, 2**61)).fetchall()


def serve(requests: "queue.Queue[Any]", opened: list[Any]) -> None:
    while True:
        request = requests.get()
        answer: dict[str, Any] = {"Ok": []}
        try:
            if opened:
                answer = {"Ok": run(opened[0], *request)}
            else:
                opened.append(connect(dict(request)))
        except Exception as error:  # noqa: BLE001 (the parent waits for an answer)
            answer = {"Err": str(error).split(PENDING, 1)[-1]}
        print(json.dumps(answer), file=answers, flush=True)


def main() -> None:
    requests: queue.Queue[Any] = queue.Queue()
    opened: list[Any] = []
    threading.Thread(target=serve, args=(requests, opened), daemon=True).start()
    for request in map(json.loads, sys.stdin):
        if request is not None:
            requests.put(request)
        elif opened:
            opened[0].interrupt()
    # The parent is gone, so no query may go on.
    os._exit(0)


main()
