"""Applies random migrations. Read from their text, from a dump and live, the tables must be as the
database's own catalog has them. Only the text may leave Countersign unable to tell.

Usage: agreement.py postgres SERVER_URL | mariadb PORT, then FIRST_SEED SEEDS
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from databases import Catalog, Database, mariadb, output, postgres, run
from statements import Writer

ROUNDS, STATEMENTS = 5, 8
START_OVER = "DROP DATABASE migrations; CREATE DATABASE migrations; USE migrations;\n"
SPELLINGS = {r"int(eger|\(11\))": "int", r"bigint\(20\)": "bigint", "numeric": "decimal"}
SPELLINGS |= {"character varying": "varchar", r"enum\(.*": "enum"}


def spelled(kind: str) -> str:
    for pattern, plain in SPELLINGS.items():
        kind = re.sub(f"^{pattern}", plain, kind)
    return kind


def number_in(sql: str) -> str:
    return str(re.findall(r"\d{3,}", sql)[0])


def columns_in(sql: str) -> list[str]:
    return sorted(set(re.findall(r"\b[ns](?:\d|_\w+)\b", sql)))


def expected(tables: Catalog) -> set[str]:
    """One line for each fact."""
    facts = set()
    for name, table in tables.items():
        for own, column in table.columns.items():
            facts.add(f"{name}.{own} is {spelled(column.type)}, required: {column.required}")
            lists = [column.labels] if column.labels else []
            limits: dict[str, list[int]] = {}
            for sql in (sql for sql, columns in table.checks.items() if own in columns):
                if re.search(r"\+|<>|~~|\b(or|not)\b", sql, re.IGNORECASE):
                    facts.add(f"{name} checks {number_in(sql)} on {own}")
                elif "'a'" in sql:
                    lists.append(frozenset(re.findall("'(.*?)'", sql)))
                else:
                    limit = "maximum" if re.match(r"\(*'?\d", sql) else "minimum"
                    limit = "maxLength" if "length" in sql else limit
                    limits.setdefault(limit, []).append(int(number_in(sql)))
            for limit, numbers in limits.items():
                facts.add(f"{name}.{own} {limit} {(max if limit == 'minimum' else min)(numbers)}")
            if lists:
                facts.add(f"{name}.{own} in {sorted(frozenset.intersection(*lists))}")
        facts |= {f"{name} key {column}" for column in table.primary_key}
        facts |= {f"{name} unique {sorted(key)}" for key in table.unique - {table.primary_key}}
        for index in table.other_unique:
            parts = [" ".join(index.elements), index.condition or ""]
            facts.add(f"{name} unique on {' where '.join(str(columns_in(one)) for one in parts)}")
        facts |= {f"{name} {sorted(key.pairs)} to {key.table}" for key in table.foreign_keys}
    return facts


def stated(objects: list[Any]) -> set[str]:
    """The same lines, from a contract."""
    facts = set()
    stored = {one["name"]: one.get("physicalName", one["name"]) for one in objects}
    for one in objects:
        name, fields = stored[one["name"]], one["properties"]
        key = {field["name"] for field in fields if field.get("primaryKey")}
        unique = [{field["name"]} for field in fields if field.get("unique")]
        links = [(link["from"], link["to"]) for link in one.get("relationships", [])]
        for field in fields:
            own, required = field["name"], field.get("required", False)
            facts.add(f"{name}.{own} is {spelled(field['physicalType'])}, required: {required}")
            limits = field.get("logicalTypeOptions", {})
            facts |= {f"{name}.{own} {limit} {number}" for limit, number in limits.items()}
            for rule in field.get("quality", []):
                facts.add(f"{name}.{own} in {sorted(rule['arguments']['validValues'])}")
            links += [([own], [link["to"]]) for link in field.get("relationships", [])]
        for rule in one.get("quality", []):
            if sql := rule.get("query"):
                facts |= {f"{name} checks {number_in(sql)} on {own}" for own in columns_in(sql)}
            elif index := rule.get("description"):
                parts = index.partition(" WHERE ")[::2]
                facts.add(f"{name} unique on {' where '.join(str(columns_in(p)) for p in parts)}")
            else:
                unique.append(set(rule["arguments"]["properties"]))
        facts |= {f"{name} key {column}" for column in key}
        facts |= {f"{name} unique {sorted(columns)}" for columns in unique if columns != key}
        for start, end in links:
            pairs = sorted((a.split(".")[-1], b.split(".")[-1]) for a, b in zip(start, end))
            facts.add(f"{name} {pairs} to {stored.get(end[0].split('.')[0])}")
    return facts


def disagreement(source: str, tables: Catalog, contract: Path) -> str | None:
    """Empty if there is none, and None if Countersign says that it cannot tell."""
    done = run("countersign", "import", source)
    if "could change a table are left out" in done.stderr:
        return None
    contract.write_text(output(done))
    document = output(run("countersign", "export", str(contract), "--to", "odcs-json"))
    found, wanted = stated(json.loads(document)["schema"]), expected(tables)
    lines = [f"lacks: {fact}" for fact in sorted(wanted - found)]
    return "\n".join(lines + [f"invents: {fact}" for fact in sorted(found - wanted)])


def play(database: Database, writer: Writer, scratch: Path, counts: Counter[str]) -> str:
    """Returns the first fault, with the statements that led to it."""
    history = "CREATE SCHEMA other; CREATE TYPE mood AS ENUM ('a', 'b');\n" * writer.is_postgres
    output(database.execute(history))
    files, dump, contract = scratch / "files.sql", scratch / "dump.sql", scratch / "contract.yaml"
    tables: Catalog = {}
    accepted = ""
    for _ in range(ROUNDS):
        applied = 0
        while applied < STATEMENTS:
            sql = f"{writer.statement(tables)};\n"
            if database.execute(sql).returncode == 0:
                applied, history, tables = applied + 1, history + sql, database.catalog()
                accepted += sql
            elif not writer.is_postgres and database.catalog() != tables:
                # MariaDB lets the index that a foreign key refers to be dropped. An ALTER of the
                # referring table may then be refused half way, after which the key is neither shown
                # nor enforced until the table is next loaded. No history tells of that.
                counts["refusals that left a trace"] += 1
                output(database.execute(START_OVER + accepted))
        counts["statements"] += applied
        files.write_text(history)
        dump.write_text(database.dump())
        for label, source in [("live", database.url), ("dump", str(dump)), ("text", str(files))]:
            fault = disagreement(source, tables, contract)
            if fault is None and label == "text":
                counts["text: could not tell"] += 1
                history = dump.read_text() + "RESET search_path;\n" * writer.is_postgres
                continue
            if fault and label == "dump" and writer.is_postgres:
                # pg_dump cannot say that an heir dropped its parent's NOT NULL.
                with postgres(database.url) as restored:
                    output(restored.execute(dump.read_text()))
                    if disagreement(source, restored.catalog(), contract) == "":
                        counts["dump: agreed only with its own restore"] += 1
                        return ""
            if fault is None or fault:
                return f"{history}\n{label} {fault or 'could not tell'}"
            counts[f"{label}: agreed"] += 1
            # However a check was spelled, the database that has it raises no alarm.
            if (
                label == "text"
                and (done := run("countersign", "diff", str(contract), database.url)).returncode
            ):
                return f"{history}\n{done.stdout}{done.stderr}"
    return ""


def main(engine: str, address: str, first: str, seeds: str) -> int:
    counts: Counter[str] = Counter()
    for seed in range(int(first), int(first) + int(seeds)):
        writer = Writer(Random(seed), engine == "postgres")
        with (
            postgres(address) if writer.is_postgres else mariadb(address) as database,
            tempfile.TemporaryDirectory() as scratch,
        ):
            if fault := play(database, writer, Path(scratch), counts):
                counts["faults"] += 1
                print(f"Seed {seed}:\n{fault}\n", flush=True)
    print(f"{engine}: {dict(sorted(counts.items()))}")
    # Saying "could not tell" every time would prove nothing.
    return int(counts["faults"] > 0 or counts["text: agreed"] < counts["text: could not tell"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 5 else __doc__)
