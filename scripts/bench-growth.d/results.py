"""One dbt run with a test on each of many tables."""

import json
from collections.abc import Callable
from typing import Any

from server import Case, Server


def table(name: str) -> dict[str, Any]:
    return {"name": name, "properties": [{"name": "total", "logicalType": "number"}]}


def report(server: Server, names: list[str], contracts: int) -> Callable[[], None]:
    check = {"name": "not_null", "column": "total", "passed": True}
    tables = [{"names": [name], "checks": [check]} for name in names]
    body = json.dumps({"runs": [{"tool": "dbt", "tables": tables}], "flows": []}).encode()

    def send() -> None:
        recorded = server.call("/results", body)["recorded"]
        if [run["health"] for run in recorded] != ["healthy"] * contracts:
            raise SystemExit("error: not every contract turned healthy")

    return send


def one_contract(server: Server, size: int) -> Callable[[], None]:
    server.publish("warehouse", [table(f"t{n}") for n in range(size)])
    return report(server, [f"shop.public.t{n}" for n in range(size)], 1)


def a_contract_each(server: Server, size: int) -> Callable[[], None]:
    for n in range(size):
        server.publish(f"c{n}", [table(f"t{n}")])
    return report(server, [f"shop.public.t{n}" for n in range(size)], size)


def one_name(server: Server, size: int) -> Callable[[], None]:
    for n in range(size):
        place = {"server": "main", "type": "postgres", "schema": f"s{n}"}
        server.publish(f"c{n}", [table("orders")], servers=[place])
    return report(server, [f"shop.s{n}.orders" for n in range(size)], size)


# Each with the smaller of its two sizes.
CASES: dict[str, tuple[Case, int]] = {
    "results-one-contract": (one_contract, 400),
    "results-a-contract-each": (a_contract_each, 400),
    "results-one-name": (one_name, 400),
}
