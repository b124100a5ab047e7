"""Confluent's Python client applies the rules and metadata that only the registry has told it."""

import json
from collections.abc import Callable
from typing import Any

from confluent_client import client, reader, record, through_kafka
from confluent_kafka.schema_registry import (
    Metadata,
    MetadataProperties,
    MetadataTags,
    Rule,
    RuleKind,
    RuleMode,
    RuleSet,
    Schema,
    ServerConfig,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.rules.cel.cel_executor import CelExecutor
from confluent_kafka.schema_registry.rules.cel.cel_field_executor import CelFieldExecutor
from confluent_kafka.serialization import SerializationError

PARCEL = record("Parcel", recipient="string", depot="string")
LATEST = {"auto.register.schemas": False, "use.latest.version": True}
TAGGED = MetadataTags({"Parcel.recipient": ["PII"]})


def rule(name: str, kind: Any, executor: str, expression: str | None, *tags: str) -> Any:
    return Rule(
        name, None, kind, RuleMode.WRITE, executor, list(tags), None, expression, None, None, False
    )


MASK = rule("mask", RuleKind.TRANSFORM, "CEL_FIELD", "'***'", "PII")


def send(topic: str, settings: dict[str, Any], **values: str) -> Any:
    serializer = AvroSerializer(reader(), None, conf=settings)
    parcel = {"recipient": "R-4711", "depot": "north", **values}
    return through_kafka(topic, parcel, serializer, AvroDeserializer(reader()))


def failure(call: Callable[[], Any]) -> str:
    try:
        call()
    except SerializationError as error:
        return f"{error} {error.__cause__}"
    raise AssertionError("it was sent")


def rules_are_applied_and_inherited() -> None:
    known = rule("known_depot", RuleKind.CONDITION, "CEL", "message.depot != ''")
    metadata = Metadata(TAGGED, MetadataProperties({"major": "1"}), None)
    schema = Schema(PARCEL, "AVRO", [], metadata, RuleSet(None, [known, MASK]))
    first = client().register_schema("parcels-value", schema)
    assert reader().lookup_schema("parcels-value", schema).schema_id == first
    assert send("parcels", LATEST) == {"recipient": "***", "depot": "north"}
    assert "message.depot != ''" in failure(lambda: send("parcels", LATEST, depot=""))

    wider = json.loads(PARCEL)
    wider["fields"].append({"name": "bay", "type": "string", "default": ""})
    second = client().register_schema("parcels-value", Schema(json.dumps(wider), "AVRO"))
    assert [one.name for one in reader().get_schema(second).rule_set.domain_rules] == [
        "known_depot",
        "mask",
    ]
    by_metadata = {"auto.register.schemas": False, "use.latest.with.metadata": {"major": "1"}}
    assert send("parcels", by_metadata, bay="7") == {
        "recipient": "***",
        "depot": "north",
        "bay": "7",
    }


def overrides_are_applied() -> None:
    config = ServerConfig(
        override_metadata=Metadata(TAGGED, None, None), override_rule_set=RuleSet(None, [MASK])
    )
    client().set_config("returns-value", config)
    client().register_schema("returns-value", Schema(PARCEL, "AVRO"))
    assert send("returns", LATEST)["recipient"] == "***"


def what_must_be_encrypted_is_not_sent_in_the_clear() -> None:
    rules = RuleSet(None, [rule("hide", RuleKind.TRANSFORM, "ENCRYPT", None, "PII")])
    schema = Schema(PARCEL, "AVRO", [], Metadata(TAGGED, None, None), rules)
    client().register_schema("secrets-value", schema)
    assert "ENCRYPT" in failure(lambda: send("secrets", LATEST))


if __name__ == "__main__":
    CelExecutor.register()
    CelFieldExecutor.register()
    rules_are_applied_and_inherited()
    overrides_are_applied()
    what_must_be_encrypted_is_not_sent_in_the_clear()
