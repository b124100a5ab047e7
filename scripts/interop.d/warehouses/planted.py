"""The tables of the conformance suite, as each platform's statements.

Usage: planted.py DIALECT prints them, each on its own line as JSON.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).parents[3] / "crates/checks/tests/checks/fixtures"

# A type is a word, a struct's members, [items], or (a map's values,).
Kind = str | dict[str, "Kind"] | list["Kind"] | tuple["Kind"]
ORDERS: dict[str, Kind] = {
    "shop": "int",
    "order": "text",
    'Customer "No"': "int",
    "status": "text",
    "total": "decimal",
    "code": "text",
    "gift": "bool",
    "day": "date",
    "placed_at": "moment",
    "address": {"zip": "text", "since": "text"},
    "items": [{"count": "int"}],
}
ODD: dict[str, Kind] = {
    "t": "int",
    "a\"b`c'd\\e": "text",
    "größe": "text",
    "note": "text",
    "ratio": "single",
    "local": "local",
    "stamp": {"at": "moment", "a.b c?": "int"},
    "scores": ("int",),
    "doc": "json",
}
# Each table's file and columns.
TABLES: dict[str, tuple[str, dict[str, Kind]]] = {
    "Order Lines": ("orders.jsonl", ORDERS),
    "customers": ("customers.jsonl", {"id": "int", "email": "text"}),
    "select": ("select.jsonl", ODD),
}
USUAL = {
    "int": "BIGINT",
    "text": "VARCHAR",
    "decimal": "DECIMAL(10, 3)",
    "bool": "BOOLEAN",
    "date": "DATE",
    "moment": "TIMESTAMP WITH TIME ZONE",
    "local": "TIMESTAMP",
    "single": "REAL",
    "json": "JSON",
    "double": "DOUBLE",
    "padded": "CHAR(3)",
}


def records(file: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FIXTURES / file).read_text().splitlines()]


@dataclass
class Dialect:
    types: dict[str, str]
    # A type's form and a value's. Without them, the value is stored as JSON.
    struct: tuple[str, str] | None = None
    array: tuple[str, str] | None = None
    map: tuple[str, str] | None = None
    parse_json: str = "CAST({} AS JSON)"
    cast: str = "CAST({} AS {})"
    quote: str = '"'
    has_backslashes: bool = False
    has_capitals: bool = False
    nan: str = "CAST('NaN' AS DOUBLE)"

    def name(self, name: str) -> str:
        name = (
            name.upper()
            if self.has_capitals and name.isascii() and name.islower() and name.isidentifier()
            else name
        )
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def text(self, text: str) -> str:
        if self.has_backslashes:
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return "'" + text.replace("'", "''") + "'"

    def kind(self, kind: Kind) -> str:
        if isinstance(kind, dict) and self.struct:
            members = (f"{self.name(name)} {self.kind(own)}" for name, own in kind.items())
            return self.struct[0].format(", ".join(members))
        if isinstance(kind, list) and self.array:
            return self.array[0].format(self.kind(kind[0]))
        if isinstance(kind, tuple) and self.map:
            return self.map[0].format(self.kind("text"), self.kind(kind[0]))
        return (USUAL | self.types)[kind if isinstance(kind, str) else "json"]

    def value(self, value: Any, kind: Kind) -> str:
        def array(items: Iterator[str]) -> str:
            return (self.array or ("", ""))[1].format(", ".join(items))

        if value is None:
            sql = "NULL"
        elif self.kind(kind) == self.kind("json"):
            return self.parse_json.format(self.text(json.dumps(value)))
        elif isinstance(kind, dict) and self.struct:
            members = (self.value(value[name], own) for name, own in kind.items())
            sql = self.struct[1].format(", ".join(members))
        elif isinstance(kind, list):
            sql = array(self.value(item, kind[0]) for item in value)
        elif isinstance(kind, tuple) and self.map:
            values = (self.value(item, kind[0]) for item in value.values())
            sql = self.map[1].format(array(map(self.text, value)), array(values))
        elif kind in ("moment", "local"):
            sql = self.text(value.replace("T", " ").replace("Z", "+00:00"))
        else:
            sql = self.text(value) if isinstance(value, str) else json.dumps(value)
        return self.cast.format(sql, self.kind(kind))

    def statements(self) -> Iterator[str]:
        for table, (file, columns) in TABLES.items():
            listed = ", ".join(f"{self.name(own)} {self.kind(columns[own])}" for own in columns)
            rows = (
                "SELECT " + ", ".join(self.value(row[own], columns[own]) for own in columns)
                for row in records(file)
            )
            yield f"CREATE TABLE {self.name(table)} ({listed})"
            yield f"INSERT INTO {self.name(table)} {' UNION ALL '.join(rows)}"
        # JSON has no NaN and no padded text, so these rows are in no file.
        edges = {"ratio": "double", "code": "padded", "flag": "bool"}
        listed = ", ".join(f"{self.name(own)} {self.kind(edges[own])}" for own in edges)
        yield f"CREATE TABLE {self.name('edges')} ({listed})"
        yield (
            f"INSERT INTO {self.name('edges')} VALUES ({self.nan}, 'a', true),"
            " (5, 'abc', true), (NULL, 'abc', true), (0, 'abc', false)"
        )


DUCKDB_STRUCT = ("STRUCT({})", "ROW({})")
DIALECTS = {
    "duckdb": Dialect({}, DUCKDB_STRUCT, ("{}[]", "[{}]"), ("MAP({}, {})", "MAP({}, {})")),
    # In DuckDB's SQL, for its stand-in. BigQuery has no maps, no null arrays and no 32-bit floats.
    "bigquery": Dialect({"single": "DOUBLE"}, DUCKDB_STRUCT),
    "trino": Dialect(
        {},
        ("ROW({})", "ROW({})"),
        ("ARRAY({})", "ARRAY[{}]"),
        ("MAP({}, {})", "MAP({}, {})"),
        parse_json="json_parse({})",
    ),
    "snowflake": Dialect(
        {"json": "VARIANT", "moment": "TIMESTAMP_TZ", "single": "FLOAT"},
        parse_json="PARSE_JSON({})",
        has_backslashes=True,
        has_capitals=True,
    ),
    "spark": Dialect(
        {"text": "STRING", "json": "VARIANT", "moment": "TIMESTAMP", "local": "TIMESTAMP_NTZ"},
        ("STRUCT<{}>", "struct({})"),
        ("ARRAY<{}>", "array({})"),
        ("MAP<{}, {}>", "map_from_arrays({}, {})"),
        parse_json="parse_json({})",
        quote="`",
        has_backslashes=True,
    ),
    "mysql": Dialect(
        {"text": "TEXT", "moment": "DATETIME", "local": "DATETIME", "single": "FLOAT"},
        parse_json="{}",
        cast="{}",
        # It has none.
        nan="6",
        quote="`",
        has_backslashes=True,
    ),
    "redshift": Dialect(
        {"json": "super", "double": "FLOAT8"},
        parse_json="CAST({} AS super)",
        has_backslashes=True,
        nan="CAST('NaN' AS FLOAT8)",
    ),
}

if __name__ == "__main__":
    for statement in DIALECTS[sys.argv[1]].statements():
        print(json.dumps(statement))
