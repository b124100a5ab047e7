"""Fills librdkafka's mock cluster through Confluent's serializers, and keeps it running.

Usage: kafka_topics.py REGISTRY_URL FOLDER. It writes the brokers' addresses into FOLDER.
"""

import json
import os
import sys
import threading
from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from uuid import UUID

import kafka_append_time
import kafka_transactions
from confluent_kafka import Producer
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2
from kafka_guard import guard

MONEY = """{"type": "record", "name": "Money", "namespace": "shop", "fields": [{"name": "amount",
  "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}"""
ORDER = """{"type": "record", "name": "Order", "namespace": "shop", "fields": [
  {"name": "id", "type": "long"}, {"name": "total", "type": "shop.Money"},
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}}]}"""
VIEW = '{"title": "View", "type": "object", "properties": {"id": {"type": "integer"}}}'
PARTITIONS = 4
GUID = UUID("0f8e2c1a-7b3d-4e5f-9a6b-1c2d3e4f5a6b")


class RegistryWithGuids(BaseHTTPRequestHandler):
    """What Confluent's registry answers about one schema."""

    def do_GET(self) -> None:
        answer = {
            f"/schemas/guids/{GUID}/ids": [{"context": ".x", "id": 1}, {"context": ".", "id": 7}],
            "/schemas/ids/7": {"schemaType": "JSON", "schema": VIEW},
            "/schemas/ids/7/versions?deleted=true": [{"subject": "guids-value", "version": 1}],
        }[self.path]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


class TokenEndpoint(BaseHTTPRequestHandler):
    """An identity provider that knows one client."""

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"]))
        is_known = self.headers["Authorization"] == "Basic " + b64encode(b"reader:hunter2").decode()
        is_granted = is_known and form == b"grant_type=client_credentials&scope=kafka"
        token = {"access_token": "hunter2.token", "expires_in": 3600}
        self.send_response(200 if is_granted else 401)
        self.end_headers()
        self.wfile.write(json.dumps(token if is_granted else {"error": "invalid_client"}).encode())


def scan_class() -> Any:
    """The second message of its file, so that it has an index."""
    timestamp = timestamp_pb2.DESCRIPTOR.name
    file = descriptor_pb2.FileDescriptorProto(
        name="scan.proto", package="shop", syntax="proto3", dependency=[timestamp]
    )
    file.message_type.add(name="Depot")
    scan, kinds = file.message_type.add(name="Scan"), descriptor_pb2.FieldDescriptorProto
    scan.field.add(name="id", number=1, type=kinds.TYPE_INT64)
    scan.field.add(
        name="at", number=2, type=kinds.TYPE_MESSAGE, type_name=".google.protobuf.Timestamp"
    )
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(added.message_types_by_name["Scan"])


def main(url: str, folder: Path) -> None:
    credentials = f"token:{os.environ['COUNTERSIGN_TOKEN']}"
    registry = SchemaRegistryClient({"url": url, "basic.auth.user.info": credentials})
    cluster = Producer({"test.mock.num.brokers": 2, "log_level": 0})
    ports = [broker.port for broker in cluster.list_topics(timeout=60).brokers.values()]
    brokers = ",".join(f"127.0.0.1:{port}" for port in ports)

    def send(topic: str, codec: str, values: Iterable[bytes | None]) -> None:
        producer = Producer({"bootstrap.servers": brokers, "compression.type": codec})
        for index, value in enumerate(values):
            # A header may have no value.
            headers = [("trace", None)] if index % 2 == 0 else []
            producer.produce(topic, value, partition=index % PARTITIONS, headers=headers)
        assert producer.flush(60) == 0

    def serialised(serializer: Any, topic: str, records: Iterable[Any]) -> list[bytes | None]:
        context = SerializationContext(topic, MessageField.VALUE)
        return [serializer(record, context) for record in records]

    registry.register_schema("money", Schema(MONEY, "AVRO"))
    order = Schema(ORDER, "AVRO", [SchemaReference("shop.Money", "money", 1)])
    now = datetime.now(UTC)
    # The four oldest orders have a total below zero.
    records = ({"id": n, "total": {"amount": Decimal(n - 4) / 4}, "at": now} for n in range(400))
    orders = serialised(AvroSerializer(registry, order), "orders", records)
    send("orders", "zstd", orders)

    scan = scan_class()
    scans = (scan(id=n, at=now) for n in range(-1, 39))
    send("scans", "snappy", serialised(ProtobufSerializer(scan, registry), "scans", scans))

    ids = ({"id": n} for n in range(40))
    views = serialised(JSONSerializer(VIEW, registry), "views", ids)
    send("views", "lz4", [*views, None])
    send("plain", "none", [b'{"id": 1}'])

    cut_off = (orders[9] or b"")[:-3]
    unknown = b"\0\0\0\3\347{}"
    send("mixed", "gzip", [*orders[4:9], b'{"id": 1}', b"text", unknown, views[0], cut_off, None])
    cluster.list_topics("empty", timeout=60)

    cluster.produce("guids", b'{"id": 1}', headers=[("__value_schema_id", b"\1" + GUID.bytes)])
    assert cluster.flush(60) == 0
    other = ThreadingHTTPServer(("127.0.0.1", 0), RegistryWithGuids)
    threading.Thread(target=other.serve_forever, daemon=True).start()
    (folder / "with-guids").write_text(f"http://127.0.0.1:{other.server_port}")

    provider = ThreadingHTTPServer(("127.0.0.1", 0), TokenEndpoint)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    (folder / "token-url").write_text(f"http://127.0.0.1:{provider.server_port}/token")

    in_header = JSONSerializer(
        VIEW, registry, conf={"schema.id.serializer": header_schema_id_serializer}
    )
    context = SerializationContext("headers", MessageField.VALUE, [])
    cluster.produce("headers", in_header({"id": 1}, context), headers=context.headers)
    assert cluster.flush(60) == 0

    guarded = guard(ports, folder / "broker.pem", "reader", "hunter2")
    through_guard = {
        "bootstrap.servers": f"127.0.0.1:{guarded}",
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(folder / "ca.pem"),
        "sasl.mechanism": "PLAIN",
        "sasl.username": "reader",
        "sasl.password": "hunter2",
        "log_level": 0,
    }
    kafka_transactions.fill(brokers)
    kafka_transactions.confirm(through_guard)
    kafka_append_time.fill(brokers)
    kafka_append_time.confirm(through_guard)
    (folder / "guarded").write_text(f"127.0.0.1:{guarded}")
    (folder / "brokers").write_text(brokers)
    threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
