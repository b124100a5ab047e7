"""Replays an application's PostgreSQL migrations, and judges each verdict by the catalog.

Usage: replay.py SERVER_URL FOLDER [--files]

FOLDER holds `NAME/up.sql`, `NAME/migration.sql` or `NAME.sql`, applied in the order of their names.
Before each one the database is imported, and afterwards that contract is compared with it. With
--files it is also compared with the dump from before, followed by the migration's text.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from databases import Catalog, Column, Index, Table, output, postgres, run

FAMILIES = [
    "smallint|integer|bigint",
    r"text|character( varying)?(\(\d+\))?|citext",
    "real|double precision",
    r"timestamp(\(\d\))? with time zone",
    r"timestamp(\(\d\))? without time zone",
]

VIEW_RULE = "view-column-changed"


def digits(kind: str) -> tuple[float, float] | None:
    """Of a decimal, before and after the point."""
    if kind == "numeric":
        return float("inf"), float("inf")
    found = re.fullmatch(r"numeric\((\d+),(\d+)\)", kind)
    return (int(found[1]) - int(found[2]), int(found[2])) if found else None


def keeps_type(old: Column, new: Column) -> bool:
    if old.labels is not None:
        return new.labels is not None and old.labels <= new.labels
    if old.type.endswith("[]") != new.type.endswith("[]"):
        return False
    before, after = old.type.removesuffix("[]"), new.type.removesuffix("[]")
    after = "text" if new.labels else after
    if (was := digits(before)) and (now := digits(after)):
        return was[0] <= now[0] and was[1] <= now[1]
    # Every query on `json` also runs on `jsonb`.
    return (before, after) in [(before, before), ("json", "jsonb")] or any(
        re.fullmatch(family, before) and re.fullmatch(family, after) for family in FAMILIES
    )


def keeps_index(old: Index, new: Table) -> bool:
    plain = {Index(key, None) for key in [*new.unique, new.primary_key] if key}

    def bare(index: Index) -> set[str]:
        return {element.replace('"', "").replace("::text", "") for element in index.elements}

    # Equal texts are equal in lower case too.
    equal = bare(old) | {f"lower({element})" for element in bare(old)}
    return any(
        bare(index) <= equal and index.condition in [None, old.condition]
        for index in plain | new.other_unique
    )


def breaks(old: Table, new: Table | None) -> set[str]:
    """The kinds of promise that a reader of the table loses."""
    if new is None:
        return {"table"}
    lost = set()
    names = {column.identity: name for name, column in new.columns.items()}
    for name, column in old.columns.items():
        if name not in new.columns:
            lost.add("column")
        elif names.get(column.identity, name) != name:
            lost.add("a column's name to another")
        elif not keeps_type(column, new.columns[name]):
            lost.add("type or label")
        elif column.required and not new.columns[name].required:
            lost.add("not null")
    if old.primary_key and old.primary_key != new.primary_key:
        lost.add("primary key")
    if not all(keeps_index(Index(key, None), new) for key in old.unique):
        lost.add("unique")
    if not all(keeps_index(index, new) for index in old.other_unique):
        lost.add("unique in part, or on an expression")
    if old.foreign_keys - new.foreign_keys:
        lost.add("foreign key")
    if old.checks.keys() - new.checks.keys():
        lost.add("check")
    return lost


def reported(contract: Path, source: str, tables: Catalog) -> dict[str, list[str]] | None:
    """By table, the rules of its breaking changes. None if Countersign could not tell."""
    done = run("countersign", "diff", str(contract), source, "--format", "json")
    if done.returncode == 2:
        print(f"    {done.stderr.splitlines()[0]}")
        return None
    names = {name.split(".")[-1]: name for name in tables} | {
        name.replace(".", "_"): name for name in tables
    }
    found: dict[str, list[str]] = {}
    for change in json.loads(done.stdout)["changes"]:
        if change["level"] == "breaking":
            found.setdefault(names[change["path"].split(".")[0]], []).append(change["rule"])
    return found


def follows_rename(old: Table, new: Table, after: Catalog) -> bool:
    """Whether each lost foreign key still stands, and only its target has another name."""

    def is_kept(table: str, pairs: frozenset[tuple[str, str]]) -> bool:
        is_gone = table not in after or any(to not in after[table].columns for _, to in pairs)
        own = {column for column, _ in pairs}
        return is_gone and any({one for one, _ in key.pairs} == own for key in new.foreign_keys)

    return all(is_kept(key.table, key.pairs) for key in old.foreign_keys - new.foreign_keys)


def main(server: str, folder: str, *flags: str) -> int:
    patterns = ["*/up.sql", "*/migration.sql", "*.sql"]
    files = sorted(file for pattern in patterns for file in Path(folder).glob(pattern))
    files = [file for file in files if not file.name.endswith(".down.sql")]
    counts: Counter[str] = Counter()
    with postgres(server) as database, tempfile.TemporaryDirectory() as scratch:
        contract, script = Path(scratch, "contract.yaml"), Path(scratch, "step.sql")
        after: Catalog = {}
        for file in files:
            step, before, sources = file.relative_to(folder), after, {"live": database.url}
            if before:
                contract.write_text(output(run("countersign", "import", database.url)))
            if "--files" in flags:
                script.write_text(f"{database.dump()}\nRESET search_path;\n{file.read_text()}")
                sources["file"] = str(script)
            if (done := database.execute(file.read_text())).returncode:
                print(f"Stopped, since PostgreSQL refuses {step}: {done.stderr}")
                break
            after = database.catalog()
            lost = {name: breaks(table, after.get(name)) for name, table in before.items()}
            lost = {name: kinds for name, kinds in lost.items() if kinds}
            # The step breaks the renamed table. Whether it breaks those that refer to it is moot.
            moot = {
                name
                for name, kinds in lost.items()
                if kinds == {"foreign key"} and follows_rename(before[name], after[name], after)
            }
            counts.update({"migrations": 1, "breaking migrations": bool(lost)})
            counts.update({"broken tables": len(lost.keys() - moot)})
            counts.update(f"tables that lost: {kind}" for kinds in lost.values() for kind in kinds)
            for label, source in sources.items() if before else []:
                found = reported(contract, source, before)
                counts[f"{label}: could not tell"] += found is None
                missed = lost.keys() - found.keys() - moot if found is not None else set()
                alarms = (found or {}).keys() - lost.keys()
                # The catalog cannot tell whether a view's new query gives the same values.
                views = {name for name in alarms if set((found or {})[name]) == {VIEW_RULE}}
                counts[f"{label}: views computed otherwise"] += len(views)
                for name in sorted(views):
                    print(f"{step}: {label} says that {name} is computed otherwise", flush=True)
                alarms -= views
                counts.update({f"{label}: missed": len(missed), f"{label}: false": len(alarms)})
                for name in sorted(missed):
                    print(f"{step}: {label} misses {name}: {sorted(lost[name])}", flush=True)
                for name in sorted(alarms):
                    print(f"{step}: {label} alarms on {name}: {(found or {})[name]}", flush=True)
    for label, count in sorted(counts.items()):
        print(f"{count:5} {label}")
    faults = ["live: missed", "live: false", "live: could not tell", "file: missed", "file: false"]
    return int(not files or counts["migrations"] < len(files) or any(counts[one] for one in faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
