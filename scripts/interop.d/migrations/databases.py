"""Scratch databases, and what their own catalogs say of their tables."""

import json
import re
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Column:
    type: str
    required: bool
    labels: frozenset[str] | None
    # What PostgreSQL knows it by, whatever its name.
    identity: str = ""


@dataclass(frozen=True)
class ForeignKey:
    table: str
    pairs: frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Index:
    """A unique one that is partial or on an expression, as PostgreSQL prints its parts."""

    elements: frozenset[str]
    condition: str | None


@dataclass
class Table:
    is_view: bool = False
    columns: dict[str, Column] = field(default_factory=dict)
    primary_key: frozenset[str] = frozenset()
    unique: set[frozenset[str]] = field(default_factory=set)
    other_unique: set[Index] = field(default_factory=set)
    foreign_keys: set[ForeignKey] = field(default_factory=set)
    # Each with its columns.
    checks: dict[str, frozenset[str]] = field(default_factory=dict)
    # Every constraint and unique index.
    names: set[str] = field(default_factory=set)


# By name, after the schema unless that is the default one.
Catalog = dict[str, Table]


def run(*command: str, text: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def output(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise SystemExit(f"{done.args[0]} failed: {done.stderr}")
    return done.stdout


class Database(Protocol):
    url: str

    def execute(self, sql: str) -> subprocess.CompletedProcess[str]: ...
    def dump(self) -> str: ...
    def catalog(self) -> Catalog: ...


POSTGRES_CATALOG = """
SET search_path = public;
CREATE FUNCTION pg_temp.names(oid, int2[]) RETURNS json LANGUAGE sql AS $$
  SELECT coalesce(json_agg(attname ORDER BY n), '[]') FROM unnest($2) WITH ORDINALITY AS k (num, n)
  JOIN pg_attribute ON attrelid = $1 AND attnum = num $$;
SELECT coalesce(json_object_agg(replace(c.oid::regclass::text, '"', ''), json_build_object(
  'view', relkind IN ('v', 'm'),
  'columns', (SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod),
      attnotnull, (SELECT json_agg(enumlabel) FROM pg_enum WHERE enumtypid IN (t.oid, t.typelem)),
      c.oid || '.' || attnum))
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
  'constraints', (SELECT json_agg(json_build_array(conname, contype, convalidated,
      pg_temp.names(conrelid, conkey), replace(confrelid::regclass::text, '"', ''),
      pg_temp.names(confrelid, confkey), pg_get_expr(conbin, conrelid)))
    FROM pg_constraint WHERE conrelid = c.oid),
  'indexes', (SELECT json_agg(json_build_array(i.relname, indexprs IS NULL AND indpred IS NULL,
      indisprimary, pg_temp.names(indrelid, (indkey::int2[])[0:indnkeyatts - 1]),
      (SELECT json_agg(pg_get_indexdef(indexrelid, n, true))
        FROM generate_series(1, indnkeyatts) n), pg_get_expr(indpred, indrelid)))
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND indisunique)
)), '{}')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT relispartition
  AND nspname !~ '^(pg_|information_schema)'
  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e');
"""


@dataclass
class Postgres:
    url: str

    def execute(self, sql: str) -> subprocess.CompletedProcess[str]:
        return run("psql", "-XqAt1", "-v", "ON_ERROR_STOP=1", "-f", "-", self.url, text=sql)

    def dump(self) -> str:
        return output(run("pg_dump", "--schema-only", self.url))

    def catalog(self) -> Catalog:
        tables: Catalog = {}
        for name, found in json.loads(output(self.execute(POSTGRES_CATALOG))).items():
            table = tables[name] = Table(is_view=found["view"])
            for column, kind, required, labels, identity in found["columns"] or []:
                listed = labels and frozenset(labels)
                table.columns[column] = Column(kind, required, listed, identity)
            for own, kind, is_valid, columns, target, theirs, sql in found["constraints"] or []:
                table.names.add(own)
                if is_valid and kind == "f":
                    table.foreign_keys.add(ForeignKey(target, frozenset(zip(columns, theirs))))
                elif is_valid and kind == "c":
                    table.checks[sql] = frozenset(columns)
            for own, is_plain, is_primary, columns, elements, condition in found["indexes"] or []:
                table.names.add(own)
                if is_primary:
                    table.primary_key = frozenset(columns)
                elif is_plain:
                    table.unique.add(frozenset(columns))
                else:
                    table.other_unique.add(Index(frozenset(elements), condition))
        return tables


@contextmanager
def postgres(server: str) -> Iterator[Postgres]:
    name = f"countersign_migrations_{uuid.uuid4().hex}"
    output(run("psql", "-X", server, "-c", f"CREATE DATABASE {name}"))
    try:
        yield Postgres(f"{server.rsplit('/', 1)[0]}/{name}")
    finally:
        output(run("psql", "-X", server, "-c", f"DROP DATABASE {name} WITH (FORCE)"))


MARIADB_CATALOG = """
SELECT json_array('column', table_name, column_name, column_type, is_nullable)
FROM information_schema.columns WHERE table_schema = database();
SELECT json_array('key', table_name, constraint_name, json_arrayagg(column_name),
  min(referenced_table_name), json_arrayagg(referenced_column_name))
FROM information_schema.key_column_usage WHERE table_schema = database()
GROUP BY table_name, constraint_name, referenced_table_name;
SELECT json_array('check', table_name, constraint_name, check_clause)
FROM information_schema.check_constraints WHERE constraint_schema = database();
"""


@dataclass
class MariaDb:
    url: str
    options: list[str]

    def execute(self, sql: str) -> subprocess.CompletedProcess[str]:
        return run("mariadb", *self.options, "-NBr", "migrations", text=sql)

    def dump(self) -> str:
        return output(run("mariadb-dump", *self.options, "--no-data", "migrations"))

    def catalog(self) -> Catalog:
        tables: Catalog = {}
        for line in output(self.execute(MARIADB_CATALOG)).splitlines():
            sort, name, own, *rest = json.loads(line)
            table = tables.setdefault(name, Table())
            if sort == "column":
                labels = frozenset(re.findall("'(.*?)'", rest[0])) or None
                table.columns[own] = Column(rest[0], rest[1] == "NO", labels)
                continue
            table.names.add(own)
            if sort == "check":
                table.checks[rest[0]] = frozenset(re.findall("`(.*?)`", rest[0]))
            elif rest[1]:
                table.foreign_keys.add(ForeignKey(rest[1], frozenset(zip(rest[0], rest[2]))))
            elif own == "PRIMARY":
                table.primary_key = frozenset(rest[0])
            else:
                table.unique.add(frozenset(rest[0]))
        return tables


@contextmanager
def mariadb(port: str) -> Iterator[MariaDb]:
    options = ["--no-defaults", "--host=127.0.0.1", f"--port={port}", "--user=root"]
    output(run("mariadb", *options, "-e", "CREATE DATABASE migrations"))
    try:
        yield MariaDb(f"mysql://root@127.0.0.1:{port}/migrations", options)
    finally:
        output(run("mariadb", *options, "-e", "DROP DATABASE migrations"))
