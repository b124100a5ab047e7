"""Transactions on librdkafka's mock cluster, whose answers do not say which were aborted."""

import struct
from collections.abc import Callable
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

TOPIC = "ledger"
COMMITTED = [1, 2, 3, 4]
# Places in version 11 of Fetch, for one partition: from the request's end, and in the answer.
OFFSET_AT = -26
HIGH_WATERMARK_AT = 30 + len(TOPIC)
ABORTED_AT = HIGH_WATERMARK_AT + 24

# The offset of each aborted message, and the offset at which its transaction began.
aborted: dict[int, int] = {}


def fill(brokers: str) -> None:
    """Two producers take turns. Each message with an id below zero is aborted."""
    one, other = (
        Producer({"bootstrap.servers": brokers, "transactional.id": name}) for name in "ab"
    )
    offsets: dict[int, int] = {}

    def send(producer: Producer, number: int) -> None:
        def note(_: Any, message: Any) -> None:
            offsets[number] = message.offset()

        producer.produce(TOPIC, b'{"id": %d}' % number, partition=0, on_delivery=note)
        assert producer.flush(60) == 0

    for producer in one, other:
        producer.init_transactions(60)
        producer.begin_transaction()
    for producer, number in (one, 1), (other, -1), (one, 2), (other, -2):
        send(producer, number)
    other.abort_transaction(60)
    one.commit_transaction(60)
    for numbers, end in ([3, 4], other.commit_transaction), ([-3], other.abort_transaction):
        other.begin_transaction()
        for number in numbers:
            send(other, number)
        end(60)
    for number, first in (-1, -1), (-2, -1), (-3, -3):
        aborted[offsets[number]] = offsets[first]


def with_checksum(batch: bytes) -> bytes:
    """The mock cluster leaves the CRC-32C out of the markers that end a transaction."""
    crc = 0xFFFFFFFF
    for byte in batch[21:]:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return batch[:17] + struct.pack(">I", crc ^ 0xFFFFFFFF) + batch[21:]


def fetch(request: bytes, ask: Callable[[bytes], bytes]) -> bytes:
    """Answers as a broker does: with every batch that is left, and the aborted transactions."""
    answer = ask(request)
    if TOPIC.encode() not in request:
        return answer
    (offset,) = struct.unpack_from(">q", request, OFFSET_AT)
    (end,) = struct.unpack_from(">q", answer, HIGH_WATERMARK_AT)
    batches, listed = b"", set()
    while offset < end:
        again = request[:OFFSET_AT] + struct.pack(">q", offset) + request[OFFSET_AT + 8 :]
        rest = ask(again)[ABORTED_AT + 12 :]
        first, length, last, producer = struct.unpack_from(">qi11xi16xq", rest)
        if first in aborted:
            listed.add(struct.pack(">qq", producer, aborted[first]))
        batches, offset = batches + with_checksum(rest[: 12 + length]), first + last + 1
    tail = b"".join(listed) + struct.pack(">ii", -1, len(batches)) + batches
    return answer[:ABORTED_AT] + struct.pack(">i", len(listed)) + tail


def confirm(settings: dict[str, Any]) -> None:
    """librdkafka's own consumer must get only the committed messages from these answers."""
    consumer = Consumer({**settings, "group.id": "confirm", "enable.auto.commit": False})
    consumer.assign([TopicPartition(TOPIC, 0, 0)])
    values = [message.value() for message in consumer.consume(len(COMMITTED), 60)]
    assert values == [b'{"id": %d}' % number for number in COMMITTED], values
