"""Viewing a contract whose descriptions are costly to read as Markdown."""

import urllib.request
from collections.abc import Callable

from server import Case, Server

VIEWS = 5
MAX_PAGE_BYTES_PER_BYTE = 30


def description(server: Server, size: int) -> Callable[[], None]:
    """Each text has about `size` bytes."""
    columns = size // 8
    texts = [
        ">" * size,
        "- " * (size // 4) + "x" + "\n" * (size // 2),
        "*" * (size // 2) + "x" + "*" * (size // 2),
        "|a" * columns + "\n" + "|-" * columns + "\n" + "x\n" * (size // 4),
        f"[a]: https://example.com/{'x' * (size // 2)}\n\n" + "[a] " * (size // 8),
        "A [plain](https://example.com) **sentence**.\n\n" * (size // 46),
    ]
    fields = [{"name": "id", "logicalType": "string"}]
    objects = [
        {"name": f"t{n}", "description": text, "properties": fields} for n, text in enumerate(texts)
    ]
    server.publish("described", objects)

    def view() -> None:
        for _ in range(VIEWS):
            with urllib.request.urlopen(f"{server.url}/contracts/described") as response:
                length = len(response.read())
            if not size * len(texts) // 2 < length < size * len(texts) * MAX_PAGE_BYTES_PER_BYTE:
                raise SystemExit(f"error: the page has {length:,} bytes")

    return view


# With the smaller of its two sizes.
CASES: dict[str, tuple[Case, int]] = {"description": (description, 4000)}
