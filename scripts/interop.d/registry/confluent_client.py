"""Confluent's Python client, unmodified, with messages that pass through a Kafka broker.

Usage: confluent_client.py formats | drop | drop-again
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import scan_pb2
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

Codec = Callable[[Any, Any], Any]
SCAN = {"scan_id": "s1", "depot": {"city": "Tromsø"}}


def client(token: str = "COUNTERSIGN_TOKEN") -> Any:
    """Each has a cache of its own, so what it knows has come from the server."""
    url = os.environ["COUNTERSIGN_URL"] + "/registry"
    return SchemaRegistryClient({"url": url, "basic.auth.user.info": "any:" + os.environ[token]})


def reader() -> Any:
    return client("READER_TOKEN")


def through_kafka(topic: str, value: Any, serializer: Codec, deserializer: Codec) -> Any:
    """Sends a value to librdkafka's mock cluster, and reads it back over a second connection."""
    context = SerializationContext(topic, MessageField.VALUE, [])
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    broker = next(iter(producer.list_topics(timeout=30).brokers.values()))
    producer.produce(topic, serializer(value, context), partition=0, headers=context.headers)
    assert producer.flush(30) == 0
    consumer = Consumer({"bootstrap.servers": f"{broker.host}:{broker.port}", "group.id": "test"})
    consumer.assign([TopicPartition(topic, 0, 0)])
    message = consumer.poll(30)
    consumer.close()
    assert message is not None and message.error() is None
    received = SerializationContext(topic, MessageField.VALUE, message.headers())
    return deserializer(message.value(), received)


def refusal(call: Callable[[], Any]) -> Any:
    try:
        call()
    except SchemaRegistryError as error:
        return error
    raise AssertionError("it was not refused")


def record(name: str, **fields: str) -> str:
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "fields": listed})


def avro() -> None:
    client().register_schema("depot", Schema(record("Depot", city="string"), "AVRO"))
    references = [SchemaReference("Depot", "depot", 1)]
    schema = Schema(record("Scan", scan_id="string", depot="Depot"), "AVRO", references)
    for registry in (client(), reader()):
        serializer = AvroSerializer(registry, schema)
        assert through_kafka("avro", SCAN, serializer, AvroDeserializer(reader())) == SCAN
    found = reader().lookup_schema("avro-value", schema)
    assert (found.version, found.schema.references) == (1, references)
    assert reader().get_referenced_by("depot", 1) == [found.schema_id]


def json_schema() -> None:
    depot = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    client().register_schema("depot.json", Schema(json.dumps(depot), "JSON"))
    properties = {"scan_id": {"type": "string"}, "depot": {"$ref": "depot.json"}}
    text = json.dumps({"title": "Scan", "type": "object", "properties": properties})
    schema = Schema(text, "JSON", [SchemaReference("depot.json", "depot.json", 1)])
    deserializer = JSONDeserializer(None, schema_registry_client=reader())
    assert through_kafka("json", SCAN, JSONSerializer(schema, client()), deserializer) == SCAN
    assert reader().lookup_schema("json-value", schema).schema.schema_type == "JSON"


def protobuf() -> None:
    scan = scan_pb2.Scan(**SCAN, counts={"bay": 2}, note="", train="north")
    scan.seen_at.FromSeconds(1_800_000_000)
    for registry, settings in (
        (client(), {}),
        (reader(), {"auto.register.schemas": False}),
        (reader(), {"auto.register.schemas": False, "use.latest.version": True}),
    ):
        serializer = ProtobufSerializer(scan_pb2.Scan, registry, settings)
        deserializer = ProtobufDeserializer(scan_pb2.Scan, {}, reader())
        assert through_kafka("protobuf", scan, serializer, deserializer) == scan
    latest = reader().get_latest_version("protobuf-value")
    assert [one.subject for one in latest.schema.references] == ["common/depot.proto"]
    # The file that the descriptor was compiled from is the same schema.
    with open(os.path.join(os.path.dirname(__file__), "scan.proto"), encoding="utf-8") as file:
        source = Schema(file.read(), "PROTOBUF", latest.schema.references)
    assert client().register_schema("protobuf-value", source, True) == latest.schema_id
    assert reader().get_versions("protobuf-value") == [1]


def guid_in_header() -> None:
    in_header = {"schema.id.serializer": header_schema_id_serializer}
    scan, text = {"scan_id": "scan-1"}, record("Scan", scan_id="string")
    for settings in ({}, {"auto.register.schemas": False}):
        serializer = AvroSerializer(client(), text, conf=in_header | settings)
        context = SerializationContext("guid", MessageField.VALUE, [])
        assert serializer(scan, context) == b"\x0cscan-1"
        assert through_kafka("guid", scan, serializer, AvroDeserializer(reader())) == scan
    message = scan_pb2.Scan(**SCAN)
    serializer = ProtobufSerializer(scan_pb2.Scan, client(), in_header)
    deserializer = ProtobufDeserializer(scan_pb2.Scan, {}, reader())
    assert through_kafka("guid-protobuf", message, serializer, deserializer) == message


def administration() -> None:
    registry, subject = client(), "two words/一"
    first = registry.register_schema(subject, Schema('"int"', "AVRO"))
    text = Schema('"string"', "AVRO")
    assert not registry.test_compatibility(subject, text)
    assert not registry.test_compatibility_all_versions(subject, text)
    assert refusal(lambda: registry.register_schema(subject, text)).http_status_code == 409
    assert refusal(lambda: reader().set_compatibility(subject, "NONE")).error_code == 40301
    registry.set_compatibility(subject, "NONE")
    assert registry.get_compatibility(subject) == "NONE"
    registry.register_schema(subject, text)
    assert registry.update_mode(subject, "READWRITE") == registry.get_mode(subject)
    assert registry.get_subjects(subject_prefix="two ") == [subject]
    assert registry.get_subjects_by_schema_id(first) == [subject]
    assert registry.delete_version(subject, 2) == 2
    assert registry.delete_subject(subject) == [1]
    assert registry.delete_subject(subject, permanent=True) == [1, 2]
    assert refusal(lambda: reader().get_schema(first)).error_code == 40403


def send_without_grams() -> Any:
    serializer = AvroSerializer(client(), record("Scan", scan_id="string"))
    return through_kafka("scans", {"scan_id": "s1"}, serializer, AvroDeserializer(reader()))


if __name__ == "__main__":
    if sys.argv[1] == "formats":
        for part in (avro, json_schema, protobuf, guid_in_header, administration):
            part()
        whole = Schema(record("Scan", scan_id="string", grams="double"), "AVRO")
        for name in ("scans-value", "unbound-value"):
            client().register_schema(name, whole)
    elif sys.argv[1] == "drop":
        client().register_schema("unbound-value", Schema(record("Scan", scan_id="string"), "AVRO"))
        held = refusal(send_without_grams)
        assert held.http_status_code == 409
        print(held.error_message)
    else:
        assert send_without_grams() == {"scan_id": "s1"}
