"""Runs both sides on each project. Every table is a contract, so each model is judged alone."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from typing import Any

from reference import Field, Project, load, table_name

ENDINGS = (".sql", ".yml", ".yaml", ".py", ".csv")
WAYS = ("manifest", "folder")


def outlines(project: Project) -> list[dict[str, Any]]:
    """A seed and the source that names it are one table."""
    all_outlines = []
    for key, node in project.tables.items():
        if owner_of(project, key) != key:
            continue
        # A folder does not say which database its target has.
        location = [["schema", node["schema"]]]
        server = {"name": "production", "kind": "custom", "location": location}
        fields = [{"name": name} for name in project.columns[key] or ["_"]]
        table = {"name": "t", "physical_name": table_name(node), "fields": fields}
        all_outlines.append({"id": key, "owner": "team", "servers": [server], "objects": [table]})
    return all_outlines


def owner_of(project: Project, key: str) -> str:
    node = project.tables[key]
    return project.places[node["schema"].lower(), table_name(node).lower()]


def survey(program: str, project: Project, way: str) -> dict[str, Any]:
    if way == "folder":
        paths = (path for path in project.folder.rglob("*") if path.suffix in ENDINGS)
        named = ((path.relative_to(project.folder).as_posix(), path) for path in paths)
        files = {name: path.read_text() for name, path in named if not name.startswith("target/")}
    elif way == "manifest":
        metadata = project.manifest["metadata"] | {"adapter_type": project.dialect}
        files = {"manifest.json": json.dumps(project.manifest | {"metadata": metadata})}
    else:
        # For the clock: just the SQL that sqlglot analysed.
        kept = ("name", "alias", "database", "schema", "compiled_code")
        nodes = {key: {k: project.tables[key][k] for k in kept} for key in project.analyses}
        metadata = {"adapter_type": project.dialect}
        files = {"manifest.json": json.dumps({"metadata": metadata, "nodes": nodes})}
    request = json.dumps({"outlines": outlines(project), "files": files})
    done = subprocess.run([program], input=request, stdout=subprocess.PIPE, text=True, check=True)
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


def fields_at(project: Project, contract: str, path: str) -> set[Field]:
    if path == "t":
        return {(contract, name) for name in project.columns[contract]}
    return {(contract, path[2:])} if path.startswith("t.") else set()


def compare_fields(
    project: Project, way: str, ours: dict[str, Any], notes: list[str]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    readers = {reader["key"]: reader["reads"] for reader in ours["discovery"]["readers"]}
    notes += [f"{way}: unread: {line}" for line in ours["unread"]]
    # Only the first unread statements are shown. Each further one may be another model's.
    counts["read"] -= ours["discovery"]["unread"] - len(ours["unread"])
    for key in project.models():
        doubts = {read["doubt"] for read in readers.get(key, [])}
        path = project.tables[key]["original_file_path"]
        is_unread = "unparsed" in doubts or any(path in line for line in ours["unread"])
        counts["read"] += not is_unread
        counts["doubt"] += bool(doubts - {None})
        if doubts - {None}:
            notes.append(f"{way}: doubt: {key}: {sorted(doubts - {None})}")
        found: set[Field] = set()
        for read in readers.get(key, []):
            for each in read["fields"]:
                found |= fields_at(project, read["contract"], each["path"])
        if analysis := project.analyses.get(key):
            missed = through_ephemeral(project, way, key, analysis.fields, readers) - found
            counts["missed"] += len(missed)
            if missed:
                notes.append(f"{way}: missed: {key}: {sorted(missed)}")
    return counts


def through_ephemeral(
    project: Project, way: str, key: str, expected: set[Field], readers: dict[str, Any]
) -> set[Field]:
    """Leaves out the model's own table. In a folder, an ephemeral parent reads for itself."""
    expected = {each for each in expected if each[0] != key}
    waiting = list(project.tables[key]["depends_on"]["nodes"]) if way == "folder" else []
    while waiting:
        parent = waiting.pop()
        if project.tables[parent]["config"].get("materialized") == "ephemeral":
            waiting += project.tables[parent]["depends_on"]["nodes"]
            for read in readers.get(parent, []):
                for each in read["fields"]:
                    expected -= fields_at(project, read["contract"], each["path"])
    return expected


def compare_lineage(project: Project, ours: dict[str, Any], notes: list[str]) -> Counter[str]:
    """Where we say that a field only sorts or filters a column's values, sqlglot may list it."""
    counts: Counter[str] = Counter()
    tables = {table["reader"]: table for table in ours["discovery"]["tables"]}
    for key, analysis in project.analyses.items():
        table = tables.get(key, {"columns": [], "others": []})
        columns = {column["name"].lower(): column["from"] for column in table["columns"]}
        for name, expected in analysis.origins.items():
            values: set[Field] = set()
            found: set[Field] = set()
            for origin in columns.get(name, table["others"]):
                fields = fields_at(project, origin["contract"], origin["path"])
                found |= fields
                values |= fields if origin["flow"] != "filters" else set()
            counts["columns"] += 1
            if values <= expected <= found:
                counts["agree"] += 1
            else:
                only = f"ours {sorted(values - expected)}, theirs {sorted(expected - found)}"
                notes.append(f"lineage: {key}: {name}: {only}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench-sql")
    parser.add_argument("program")
    parser.add_argument("projects", nargs="+", metavar="FOLDER[:DIALECT]")
    parser.add_argument("--details", help="write each disagreement to this file")
    parser.add_argument("--no-speed", action="store_true", help="do not fail on the speed")
    options = parser.parse_args()

    heads = ["Models", "Read from the manifest", "Read from the folder", "Analysed by sqlglot"]
    heads += ["Its fields", "Missed", "Its output columns", "Same lineage"]
    print(f"| Project | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    total: Counter[str] = Counter()
    notes: list[str] = []
    our_seconds = their_seconds = 0.0
    for argument in options.projects:
        project = load(argument)
        answers = {way: survey(options.program, project, way) for way in (*WAYS, "clock")}
        counts = compare_lineage(project, answers["clock"], notes)
        for way in WAYS:
            for name, count in compare_fields(project, way, answers[way], notes).items():
                counts[f"{way} {name}"] = count
        counts["models"], counts["analysed"] = len(project.models()), len(project.analyses)
        counts["fields"] = sum(len(each.fields) for each in project.analyses.values())
        our_seconds += answers["clock"]["seconds"]
        their_seconds += sum(each.seconds for each in project.analyses.values())
        print_row(project.folder.resolve().name, counts)
        total.update(counts)
    print_row("All", total)
    if options.details:
        with open(options.details, "w") as file:
            file.writelines(f"{note}\n" for note in notes)

    agreement, ratio = total["agree"] / max(total["columns"], 1), their_seconds / our_seconds
    print(f"\nLineage agrees on {agreement:.1%} of the output columns.")
    for way in WAYS:
        print(f"From the {way}, {total[f'{way} doubt']} models count a table whole, in doubt.")
    print(
        f"sqlglot took {their_seconds:.1f} s and we took {our_seconds:.2f} s: {ratio:.0f} times as fast."
    )
    targets = {
        "99% of models read": all(total[f"{way} read"] >= 0.99 * total["models"] for way in WAYS),
        "no field missed": not any(total[f"{way} missed"] for way in WAYS),
        "98% of lineage the same": agreement >= 0.98,
        "30 times as fast": ratio >= 30 or options.no_speed,
    }
    for target in (target for target, is_met in targets.items() if not is_met):
        print(f"Missed the target: {target}.", file=sys.stderr)
    return 0 if all(targets.values()) else 1


def print_row(name: str, counts: Counter[str]) -> None:
    keys = ["models", "manifest read", "folder read", "analysed", "fields"]
    numbers = [counts[key] for key in keys]
    numbers += [
        counts["manifest missed"] + counts["folder missed"],
        counts["columns"],
        counts["agree"],
    ]
    print(f"| {name} | {' | '.join(f'{number:,}' for number in numbers)} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
