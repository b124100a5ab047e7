"""Writes Delta and Iceberg tables with their projects' Python libraries.

Usage: lake_tables.py FOLDER. Each format gets the folders `planted`, `changed` and `shipping`.
With a second argument, it drops the column `label` of `parcels`.
"""

import json
import re
import struct
import sys
import time
import uuid
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from planted import TABLES, Kind, records
from pyiceberg import manifest, types
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import ArrowProjectionVisitor
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record

ROOT = Path(sys.argv[1])
CATALOG = SqlCatalog("lake", uri=f"sqlite:///{ROOT}/catalog.db", warehouse=f"file://{ROOT}/iceberg")
WORDS = {
    "int": pa.int64(),
    "text": pa.string(),
    "json": pa.string(),
    "decimal": pa.decimal128(10, 3),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "moment": pa.timestamp("us", "UTC"),
    "local": pa.timestamp("us"),
    "single": pa.float32(),
}
WRITE_LISTS = ArrowProjectionVisitor.list
MAPPED = {"delta.columnMapping.mode": "name"}
LOADED = int((time.time() - 61 * 60) * 1000)


def arrow_type(kind: Kind) -> Any:
    if isinstance(kind, dict):
        return pa.struct({name: arrow_type(own) for name, own in kind.items()})
    if isinstance(kind, list):
        return pa.list_(arrow_type(kind[0]))
    if isinstance(kind, tuple):
        return pa.map_(pa.string(), arrow_type(kind[0]))
    return WORDS[kind]


def typed(value: Any, kind: Kind) -> Any:
    if value is None or isinstance(kind, list | tuple):
        return value
    if isinstance(kind, dict):
        return {name: typed(value[name], own) for name, own in kind.items()}
    if kind in ("moment", "local"):
        return datetime.fromisoformat(value)
    if kind == "date":
        return date.fromisoformat(value)
    if kind == "decimal":
        return Decimal(str(value))
    return json.dumps(value) if kind == "json" else value


def arrow(rows: list[dict[str, Any]], columns: dict[str, Kind]) -> Any:
    return pa.Table.from_pylist(
        [typed(own, columns) for own in rows], pa.schema(arrow_type(columns))
    )


def iceberg(name: str, rows: Any, partition: str = "") -> Any:
    namespace, _ = name.split("/")
    CATALOG.create_namespace_if_not_exists(namespace)
    table = CATALOG.create_table(
        tuple(name.split("/")), rows.schema, f"file://{ROOT}/iceberg/{name}"
    )
    if partition:
        table.update_spec().add_identity(partition).commit()
    table.append(rows)
    return table


def keep_null_lists(visitor: Any, kind: Any, lists: Any, items: Any) -> Any:
    """pyiceberg would write a missing list of structs as an empty one."""
    written = WRITE_LISTS(visitor, kind, lists, items)
    return written if written is None else pc.if_else(lists.is_null(), None, written)


def commit(table: str, *actions: dict[str, Any]) -> None:
    """For what the library cannot write."""
    log = ROOT / "delta" / table / "_delta_log"
    text = "".join(json.dumps(action) + "\n" for action in actions)
    (log / f"{len(list(log.glob('*.json'))):020}.json").write_text(text)


def first_action(table: str, kind: str) -> Any:
    lines = (ROOT / "delta" / table / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    return next(own[kind] for own in map(json.loads, lines) if kind in own)


def planted() -> None:
    for name, (file, columns) in TABLES.items():
        rows = arrow(records(file), columns)
        partition = {"Order Lines": "day", "select": "note"}.get(name, "")
        path = ROOT / "delta/planted" / name
        if name != "customers":
            write_deltalake(path, rows, partition_by=[partition], configuration=MAPPED)
            iceberg(f"planted/{name}", rows, partition)
            continue
        # Loaded 61 minutes ago. Since then only compacted, described, and given a load of no rows.
        for part in (rows[:2], rows[2:]):
            write_deltalake(path, part, mode="append")
        for own in path.glob("_delta_log/*.json"):
            own.write_text(re.sub(r'"timestamp":\d+', f'"timestamp":{LOADED}', own.read_text()))
        DeltaTable(path).optimize.compact()
        DeltaTable(path).create_checkpoint()
        DeltaTable(path).alter.set_table_description("Those who buy")
        with patch("time.time", lambda: LOADED / 1000):
            table = iceberg("planted/customers", rows)
        table.append(rows[:0])


def ids(*numbers: int, **others: Any) -> Any:
    return pa.table({"id": pa.array(numbers, pa.int64()), **others})


def changed_delta() -> None:
    def written(name: str, rows: Any, **options: Any) -> Any:
        write_deltalake(ROOT / "delta/changed" / name, rows, **options)
        return DeltaTable(ROOT / "delta/changed" / name)

    written("emptied", ids(1, 2, 3)).delete()
    written("updated", ids(1, 2, 3, n=[0, 0, 0])).update({"n": "1"}, predicate="id = 2")
    written("deleted", ids(1, 2, 3, 3, n=[0, 0, 0, 1]), partition_by=["n"]).delete("n = 1")
    written("dropped", ids(1, 2, 3, n=[0, 0, 0]), configuration=MAPPED).alter.drop_columns("id")

    written("swapped", ids(7, 7, 7, n=[1, 2, 3]), configuration=MAPPED)
    metadata = first_action("changed/swapped", "metaData")
    schema = json.loads(metadata["schemaString"])
    schema["fields"][0]["name"], schema["fields"][1]["name"] = "n", "id"
    commit("changed/swapped", {"metaData": metadata | {"schemaString": json.dumps(schema)}})

    # All but three rows are struck out, over several batches.
    rows = ids(1, *[2] * 20_000, 3)
    written("struck", rows, configuration={"delta.enableDeletionVectors": "true"})
    struck = [row for row in range(1, 20_001) if row != 12_345]
    bits = sum(1 << row for row in struck).to_bytes(8192, "little")
    vector = struct.pack("<iqiiiHHi", 1681511377, 1, 0, 12346, 1, 0, len(struck) - 1, 16) + bits
    file = ROOT / f"delta/changed/struck/deletion_vector_{uuid.UUID(int=0)}.bin"
    checksum = struct.pack(">I", zlib.crc32(vector))
    file.write_bytes(struct.pack(">bi", 1, len(vector)) + vector + checksum)
    place = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1}
    place |= {"sizeInBytes": len(vector), "cardinality": len(struck)}
    add = first_action("changed/struck", "add")
    remove = {"path": add["path"], "dataChange": True}
    commit("changed/struck", {"remove": remove}, {"add": add | {"deletionVector": place}})

    written("unknown", ids(1, 2, 3))
    features = {"readerFeatures": ["levitation"], "writerFeatures": ["levitation"]}
    commit(
        "changed/unknown", {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | features}
    )


def add_deletes(table: Any, rows: Any, field_ids: list[int], **content: Any) -> None:
    """The library writes no delete files, so its writer of manifests is made to list one."""
    fields = zip(rows.schema, field_ids)
    schema = pa.schema(own.with_metadata({"PARQUET:field_id": str(id)}) for own, id in fields)
    path = Path(table.location().removeprefix("file://"), "data", f"{uuid.uuid4()}.parquet")
    pq.write_table(pa.table(rows.columns, schema=schema), path)
    file = manifest.DataFile.from_args(
        file_path=f"file://{path}",
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=path.stat().st_size,
        **{"file_format": manifest.FileFormat.PARQUET} | content,
    )
    writer: Any = manifest.ManifestWriterV2
    meta = writer._meta.fget
    with (
        patch.object(writer, "content", lambda _: manifest.ManifestContent.DELETES),
        patch.object(writer, "_meta", property(lambda own: meta(own) | {"content": "deletes"})),
        table.transaction() as change,
        change.update_snapshot().fast_append() as snapshot,
    ):
        snapshot.append_data_file(file)


def changed_iceberg() -> None:
    iceberg("changed/emptied", ids(1, 2, 3)).delete()
    iceberg("changed/updated", ids(1, 2, 3, n=[0, 0, 0])).overwrite(ids(2, n=[1]), "id = 2")
    iceberg("changed/deleted", ids(1, 2, 3, 3, n=[0, 0, 0, 1]), "n").delete("n = 1")
    iceberg("changed/dropped", ids(1, 2, 3, n=[0, 0, 0])).update_schema().delete_column(
        "id"
    ).commit()

    table = iceberg("changed/swapped", ids(7, 7, 7, n=[1, 2, 3]))
    for old, new in (("id", "was"), ("n", "id"), ("was", "n")):
        table.update_schema().rename_column(old, new).commit()

    table = iceberg("changed/struck", ids(1, 1, 2, 4, 3))
    (task,) = table.scan().plan_files()
    positions = pa.table({"file_path": [task.file.file_path], "pos": [0]})
    kinds = manifest.DataFileContent
    add_deletes(table, positions, [2147483546, 2147483545], content=kinds.POSITION_DELETES)
    add_deletes(table, ids(3, 4), [1], content=kinds.EQUALITY_DELETES, equality_ids=[1])
    table.append(ids(3))

    table = iceberg("changed/unknown", ids(1, 2, 3))
    orc = manifest.FileFormat.ORC
    add_deletes(
        table, ids(1), [1], content=kinds.EQUALITY_DELETES, equality_ids=[1], file_format=orc
    )

    # A column that is added again under its old name has none of its old values.
    table = iceberg("changed/readded", ids(1, 2, 3))
    table.update_schema().add_column("n", types.LongType()).commit()
    table.update_schema().delete_column("id").commit()
    table.update_schema().add_column("id", types.LongType()).commit()

    home = [{"zip": "10115", "city": "Berlin", "note": "old"}] * 3
    table = iceberg(
        "changed/nested", ids(1, 2, 3, home=home, homes=[[own] for own in home], n=[1, 1, 2]), "n"
    )
    table.update_spec().remove_field("n").commit()
    for parent in (("home",), ("homes", "element")):
        with table.update_schema() as change:
            change.rename_column((*parent, "zip"), "code").delete_column((*parent, "note"))
            change.move_first((*parent, "city"))
        table.update_schema().add_column((*parent, "note"), types.StringType()).commit()
    with table.update_schema() as change:
        change.delete_column("n").add_column("tags", types.ListType(1, types.StringType(), False))

    days = [datetime(2026, 3, day, 12, tzinfo=UTC) for day in (1, 2, 3)]
    table = iceberg("changed/daily", ids(1, 2, 3, at=days)[:0])
    table.update_spec().add_field("at", DayTransform(), "day").commit()
    table.append(ids(1, 2, 3, at=days))
    dated = ids(1, 2, 3, at=days, day=[own.date() for own in days])
    write_deltalake(ROOT / "delta/changed/daily", dated, partition_by=["day"])


def widened() -> None:
    """Each has the ids 1, 2 and 3, of which the first two were written as a narrower type."""
    narrow = pa.table({"id": pa.array([1, 2], pa.int32()), "f": pa.array([1, 2], pa.float32())})
    for name, partition in (("plain", ""), ("parted", "id"), ("struck", "")):
        table = iceberg(f"widened/{name}", narrow, partition)
        with table.update_schema() as change:
            change.update_column("id", types.LongType()).update_column("f", types.DoubleType())
        table.append(ids(3, f=[3.0]))
    add_deletes(
        table, ids(2), [1], content=manifest.DataFileContent.EQUALITY_DELETES, equality_ids=[1]
    )
    table.append(ids(2, f=[2.0]))

    def rewritten(name: str, change: Any) -> None:
        newest = max((ROOT / "iceberg/widened" / name).glob("metadata/*.json"))
        metadata = json.loads(newest.read_text())
        change(metadata)
        newest.with_name(f"{name}.metadata.json").write_text(json.dumps(metadata))

    # The library can neither expire a schema, nor widen a date, nor delete within a partition.
    rewritten("plain", lambda own: own["schemas"].pop(0))
    rewritten(
        "parted", lambda own: own["snapshots"][-1]["summary"].update({"total-delete-files": "1"})
    )
    table = iceberg("widened/dated", ids(1, 2, 3, at=[date(2026, 3, 2)] * 3))
    table.update_schema().add_column("n", types.LongType()).commit()
    rewritten("dated", lambda own: own["schemas"][-1]["fields"][1].update(type="timestamp"))


def keyed() -> None:
    rows = ids(1, score=[{"alice@example.com": 1}], votes=[[{"Alice Smith": 1, "Bob Jones": 2}]])
    rows = rows.append_column("alice@example.com", pa.array([datetime.now(UTC)]))
    pq.write_table(rows, ROOT / "keyed.parquet")
    write_deltalake(ROOT / "delta/keyed", rows, configuration=MAPPED)
    (ROOT / "grown").mkdir()
    pq.write_table(ids(1, v=[1]), ROOT / "grown/a.parquet")
    pq.write_table(ids(2, v=[1], added=[1]), ROOT / "grown/b.parquet")


def shipping() -> None:
    def described(name: str, kind: Any, text: str, nullable: bool = True) -> Any:
        return pa.field(name, kind, nullable, {"comment": text, "doc": text})

    stops = pa.list_(pa.struct({"city": pa.string(), "last (local) seen": WORDS["moment"]}))
    schema = pa.schema(
        [
            described("id", pa.int64(), "Its number", False),
            pa.field("label", pa.string()),
            described("weight", pa.decimal128(6, 2), "In kg; größer"),
            pa.field("stops", stops),
            pa.field("fees", pa.map_(pa.string(), pa.int32())),
            pa.field("scan", pa.binary()),
        ]
    )
    row = {"id": 1, "label": "a", "weight": Decimal(2), "stops": [{"city": "Ulm"}], "scan": b"\xff"}
    rows, text = pa.Table.from_pylist([row], schema), "It's a parcel \\ each"
    write_deltalake(ROOT / "delta/shipping/parcels", rows, description=text, configuration=MAPPED)
    write_deltalake(ROOT / "delta/shipping/depots", ids(1))
    iceberg("shipping/depots", ids(1))
    table = iceberg("shipping/parcels", rows)
    table.transaction().set_properties(comment=text).commit_transaction()
    with table.update_schema() as change:
        change.add_column("code", types.UUIDType()).set_identifier_fields("id")
    pq.write_table(rows, ROOT / "parcels.parquet")


if len(sys.argv) > 2:
    DeltaTable(ROOT / "delta/shipping/parcels").alter.drop_columns("label")
    CATALOG.load_table("shipping.parcels").update_schema().delete_column("label").commit()
else:
    with patch.object(ArrowProjectionVisitor, "list", keep_null_lists):
        planted()
    changed_delta()
    changed_iceberg()
    widened()
    keyed()
    shipping()
