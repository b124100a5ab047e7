"""A wide table whose columns one subscription lists."""

from collections.abc import Callable
from typing import Any

from server import Case, Server


def table(size: int, prefix: str, **more: Callable[[int], object]) -> list[Any]:
    columns = [
        {"name": f"{prefix}{n}", "logicalType": "number", **{k: v(n) for k, v in more.items()}}
        for n in range(size)
    ]
    return [{"name": "t", "properties": columns}]


def subscribe(server: Server, token: str, size: int) -> None:
    terms = {"purpose": "Everything", "fields": [f"t.c{n}" for n in range(size)]}
    server.call("/contracts/wide/subscriptions/all", terms, "PUT", token)


def propose_renames(server: Server, size: int) -> Any:
    former = table(
        size, "d", customProperties=lambda n: [{"property": "renamedFrom", "value": f"c{n}"}]
    )
    return server.publish("wide", former, version="2.0.0")


def rename(server: Server, size: int) -> Callable[[], None]:
    """From the proposal to the release."""
    server.publish("wide", table(size, "c"))
    reader = server.new_team("reader")
    subscribe(server, reader, size)

    def ship() -> None:
        number = propose_renames(server, size)["proposal"]
        server.call(f"/proposals/{number}/answers", {"answer": "ready"}, token=reader)
        server.call(f"/proposals/{number}/release", b"")
        moved = server.call("/contracts/wide/subscriptions/all", b"", "GET", reader)
        if moved["fields"] != [f"t.d{n}" for n in range(size)]:
            raise SystemExit("error: the subscription has not followed every rename")

    return ship


def subscription(server: Server, size: int) -> Callable[[], None]:
    """Joins a proposal that renames each of its fields, and objects."""
    server.publish("wide", table(size, "c"))
    subscribe(server, server.new_team("first"), 1)
    number = propose_renames(server, size)["proposal"]
    reader = server.new_team("reader")

    def join() -> None:
        subscribe(server, reader, size)
        objection = {"answer": "object", "comment": "We read them all"}
        proposal = server.call(f"/proposals/{number}/answers", objection, token=reader)
        if [len(team["changes"]) for team in proposal["consumers"]] != [1, size]:
            raise SystemExit("error: the team is not asked about each of its fields")

    return join


# Each with the smaller of its two sizes.
CASES: dict[str, tuple[Case, int]] = {
    "rename": (rename, 1000),
    "subscription": (subscription, 1000),
}
