"""Commits offsets to librdkafka's mock cluster through Confluent's consumer, and keeps it running.

The mock can neither list groups nor give all offsets of one. The guard in front of it does both from
what the mock does answer, and Confluent's admin client confirms that it does them right.

Usage: kafka_groups.py FOLDER. It writes the brokers' addresses into FOLDER.
"""

import struct
import sys
import threading
from pathlib import Path

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from kafka_guard import FIND_COORDINATOR, Ask, Extra, guard

OFFSET_FETCH, LIST_GROUPS = 9, 16
COORDINATOR_NOT_AVAILABLE = 15
PARTITIONS = 4
TOPICS = ["orders", "shop.scans", "other"]
GROUPS = {
    "billing": ["orders", "shop.scans"],
    "fraud rules": ["orders"],
    "routing": ["shop.scans"],
    "search": ["other"],
    "console-consumer-1": ["orders"],
    "idle": [],
}


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


def extras(folder: Path) -> dict[int, Extra]:
    def list_groups(request: bytes, ask: Ask, port: int) -> bytes:
        def coordinator(group: str) -> int:
            answer = ask(struct.pack(">hhih", FIND_COORDINATOR, 0, 0, -1) + string(group))
            return int.from_bytes(answer[-4:], "big")

        own = [group for group in GROUPS if coordinator(group) == port]
        is_down = "routing" in own and (folder / "down").exists()
        own = [] if is_down else [group for group in own if not (folder / group).exists()]
        throttle = b"" if request[2:4] == b"\0\0" else b"\0\0\0\0"
        head = struct.pack(">hi", COORDINATOR_NOT_AVAILABLE if is_down else 0, len(own))
        listed = b"".join(string(group) + string("consumer") for group in own)
        return request[4:8] + throttle + head + listed

    def offset_fetch(request: bytes, ask: Ask, _: int) -> bytes:
        assert request.endswith(struct.pack(">i", -1))
        partitions = struct.pack(f">i{PARTITIONS}i", PARTITIONS, *range(PARTITIONS))
        topics = b"".join(string(topic) + partitions for topic in TOPICS)
        return ask(request[:-4] + struct.pack(">i", len(TOPICS)) + topics)

    return {LIST_GROUPS: ((0, 2), list_groups), OFFSET_FETCH: ((1, 5), offset_fetch)}


def main(folder: Path) -> None:
    cluster = Producer({"test.mock.num.brokers": 3, "log_level": 0})
    ports = [broker.port for broker in cluster.list_topics(timeout=60).brokers.values()]
    brokers = ",".join(f"127.0.0.1:{port}" for port in ports)
    for topic in TOPICS:
        cluster.list_topics(topic, timeout=60)
    for group, topics in GROUPS.items():
        consumer = Consumer({"bootstrap.servers": brokers, "group.id": group, "log_level": 0})
        for topic in topics:
            consumer.commit(offsets=[TopicPartition(topic, 2, 0)], asynchronous=False)
        consumer.close()

    guarded = guard(ports, folder / "broker.pem", "reader", "hunter2", extras(folder))
    admin = AdminClient(
        {
            "bootstrap.servers": f"127.0.0.1:{guarded}",
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(folder / "ca.pem"),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "reader",
            "sasl.password": "hunter2",
            "log_level": 0,
        }
    )
    listed = admin.list_consumer_groups(request_timeout=60).result().valid
    assert sorted(group.group_id for group in listed) == sorted(GROUPS)
    asked = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions("billing")])
    offsets = asked["billing"].result().topic_partitions
    assert sorted(one.topic for one in offsets if one.offset >= 0) == GROUPS["billing"]
    (folder / "guarded").write_text(f"127.0.0.1:{guarded}")
    (folder / "brokers").write_text(brokers)
    threading.Event().wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
