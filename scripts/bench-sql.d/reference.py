"""What sqlglot finds in a compiled dbt project."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope, traverse_scope
from sqlglot.schema import MappingSchema

logging.getLogger("sqlglot").setLevel(logging.ERROR)

# A table's dbt id and a column's name in lower case.
Field = tuple[str, str]


@dataclass
class Analysis:
    fields: set[Field]
    origins: dict[str, set[Field]]
    seconds: float


@dataclass
class Project:
    folder: Path
    dialect: str
    manifest: dict[str, Any]
    tables: dict[str, dict[str, Any]]
    # By schema and name. Of a seed and the source that names it, the source is kept.
    places: dict[tuple[str, str], str] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    analyses: dict[str, Analysis] = field(default_factory=dict)

    def models(self) -> list[str]:
        return [key for key in self.tables if key.startswith("model.")]


def table_name(node: dict[str, Any]) -> str:
    return str(node.get("alias") or node.get("identifier") or node["name"])


def load(argument: str) -> Project:
    name, _, dialect = argument.partition(":")
    folder = Path(name)
    manifest = json.loads((folder / "target/manifest.json").read_text())
    kinds = ("model", "seed", "snapshot", "source")
    nodes = manifest["nodes"] | manifest["sources"]
    tables = {key: node for key, node in nodes.items() if node["resource_type"] in kinds}
    project = Project(folder, dialect or manifest["metadata"]["adapter_type"], manifest, tables)
    catalog_file = folder / "target/catalog.json"
    catalog = json.loads(catalog_file.read_text()) if catalog_file.exists() else {}
    described = catalog.get("nodes", {}) | catalog.get("sources", {})
    for key, node in tables.items():
        project.places[node["schema"].lower(), table_name(node).lower()] = key
        names = list(described.get(key, node)["columns"])
        if node["resource_type"] == "seed" and key not in described:
            root = folder / "dbt_packages" / node["package_name"]
            seed = (root if root.exists() else folder) / node["original_file_path"]
            names = seed.read_text("utf-8-sig").partition("\n")[0].split(",")
        project.columns[key] = list(dict.fromkeys(n.strip(' \r"').lower() for n in names))
    analyse_all(project)
    return project


def analyse_all(project: Project) -> None:
    """Parents come first, since a model's columns are those of its query."""
    graph = {key: project.tables[key]["depends_on"]["nodes"] for key in project.models()}
    order = [key for key in TopologicalSorter(graph).static_order() if key in graph]
    for key in order:
        sql = project.tables[key].get("compiled_code")
        if sql and project.tables[key].get("language", "sql") == "sql":
            try:
                analysis = analyse(project, sql)
            except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
                continue
            project.analyses[key] = analysis
            project.columns[key] = list(analysis.origins) or project.columns[key]


def analyse(project: Project, sql: str) -> Analysis:
    start = time.perf_counter()
    tree = sqlglot.parse_one(sql, dialect=project.dialect)
    # Both sides compare names in any letter case.
    for identifier in tree.find_all(exp.Identifier):
        identifier.set("quoted", False)
    keys: dict[str, str] = {}
    for column in tree.find_all(exp.Column):
        column.meta["written"] = True
    known: dict[str, dict[str, str]] = {}
    for table in tree.find_all(exp.Table):
        if key := project.places.get((table.db.lower(), table.name.lower())):
            name = f"table_{len(keys)}"
            keys[name] = key
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", exp.to_identifier(name))
            table.set("db", None)
            table.set("catalog", None)
            if project.columns[key]:
                known[name] = dict.fromkeys(project.columns[key], "unknown")
    schema = MappingSchema(dict(known), dialect=project.dialect)
    tree = qualify(
        tree,
        dialect=project.dialect,
        schema=schema,
        validate_qualify_columns=False,
        allow_partial_qualification=True,
        identify=False,
    )

    def to_field(source: Any, column: str) -> set[Field]:
        key = keys.get(source.name.lower()) if isinstance(source, exp.Table) else None
        return {(key, column.lower())} if key and column.lower() in project.columns[key] else set()

    def fields_in(query: exp.Expr, only_written: bool) -> set[Field]:
        return {
            each
            for scope in traverse_scope(query)
            for column in scope.columns
            if column.meta.get("written") or not only_written
            for each in to_field(scope.sources.get(column.table), column.name)
        }

    fields = fields_in(tree, only_written=True)
    root = build_scope(tree)
    origins: dict[str, set[Field]] = {}
    if isinstance(tree, exp.Query) and "*" not in tree.named_selects:
        graphs = lineage(
            None, tree, schema, dialect=project.dialect, scope=root, trim_selects=False, copy=False
        )
        for name, graph in graphs.items():
            found = origins.setdefault(name.lower(), set())
            for node in graph.walk():
                found |= to_field(node.expression, node.name.rpartition(".")[2].strip('"`'))
    seconds = time.perf_counter() - start
    # Of the columns that a `*` stands for, only those count that the query goes on to use.
    with suppress(sqlglot.errors.OptimizeError):
        tree = pushdown_projections(tree)
    fields |= fields_in(tree, only_written=False)
    return Analysis(fields, origins, seconds)
