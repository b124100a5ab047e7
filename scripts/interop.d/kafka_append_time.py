"""A topic that is set to `LogAppendTime`, which librdkafka's mock cluster does not offer."""

import struct
import time
from typing import Any

from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, Consumer, Producer, TopicPartition
from kafka_transactions import with_checksum

TOPIC = "stamped"
# Places in version 11 of Fetch's answer for one partition, and in a batch.
BATCH_AT = 66 + len(TOPIC)
ATTRIBUTES_AT, MAX_TIMESTAMP_AT = 21, 35
LOG_APPEND_TIME = 8


def fill(brokers: str) -> None:
    """The producer's clock is a day behind."""
    producer = Producer({"bootstrap.servers": brokers})
    producer.produce(TOPIC, b'{"id": 1}', partition=0, timestamp=int(time.time() - 86400) * 1000)
    assert producer.flush(60) == 0


def stamped(answer: bytes) -> bytes:
    """A broker puts its time into the batch's head, and leaves the messages as they were."""
    if TOPIC.encode() not in answer[:BATCH_AT] or len(answer) <= BATCH_AT:
        return answer
    batch = bytearray(answer[BATCH_AT:])
    batch[ATTRIBUTES_AT + 1] |= LOG_APPEND_TIME
    struct.pack_into(">q", batch, MAX_TIMESTAMP_AT, int(time.time()) * 1000)
    return answer[:BATCH_AT] + with_checksum(bytes(batch))


def confirm(settings: dict[str, Any]) -> None:
    """librdkafka's own consumer must take the broker's time from these answers."""
    consumer = Consumer({**settings, "group.id": "confirm", "enable.auto.commit": False})
    consumer.assign([TopicPartition(TOPIC, 0, 0)])
    kind, millis = consumer.consume(1, 60)[0].timestamp()
    assert kind == TIMESTAMP_LOG_APPEND_TIME and millis > (time.time() - 3600) * 1000
