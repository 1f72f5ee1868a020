"""Reads a topic without joining a group."""

import heapq
from collections.abc import Iterator
from contextlib import closing

import uvloop
from aiokafka.partitioner import DefaultPartitioner
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from splitroute_common.kafka.access import Admin, no_answer
from splitroute_common.kafka.admin import reach
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.releases import connect_catalog
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.topics import Topic

_TIMEOUT_S = 15
# Their writers do not choose the partition as ours do.
_KEYS_ANYWHERE = (topics.PLATFORM_COMMANDS, topics.REPLIES)


def messages(
    settings: KafkaSettings, topic: Topic, *, last: int | None, key: bytes | None, follow: bool
) -> Iterator[Message]:
    """From the start if `last` is None."""
    uvloop.run(reach(Admin(settings), tries=2))
    connect_catalog(settings)
    name = settings.name_of(topic)
    config = {
        "group.id": f"{settings.topic_prefix}.tail",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": 100,
    }
    try:
        with closing(Consumer(client_config(settings) | config)) as consumer:
            listed = consumer.list_topics(name, _TIMEOUT_S).topics[name]
            if listed.error:
                raise KafkaException(listed.error)
            partitions = sorted(listed.partitions)
            if key and topic not in _KEYS_ANYWHERE:
                partitions = [DefaultPartitioner()(key, partitions, partitions)]
            held = {p: consumer.get_watermark_offsets(TopicPartition(name, p), _TIMEOUT_S) for p in partitions}
            ends = {partition: end for partition, (_, end) in held.items()}
            whole = last is None or (key and last)
            starts = {p: first if whole else max(first, end - (last or 0)) for p, (first, end) in held.items()}

            consumer.assign([TopicPartition(name, p, start) for p, start in starts.items() if start < ends[p]])
            unread = {partition: end for partition, end in ends.items() if starts[partition] < end}
            earlier = (message for message in _up_to(consumer, unread, settings) if key in (None, message.key()))
            yield from earlier if last is None else reversed(heapq.nlargest(last, earlier, key=_when))
            if follow:
                consumer.assign([TopicPartition(name, partition, end) for partition, end in ends.items()])
            while follow:
                if (message := consumer.poll(0.5)) is not None and _is_record(message) and key in (None, message.key()):
                    yield message
    except KafkaException as error:
        raise CannotStart(f"cannot read {name}: {error.args[0].str()}") from error


def _up_to(consumer: Consumer, ends: dict[int, int], settings: KafkaSettings) -> Iterator[Message]:
    while ends:
        if (message := consumer.poll(_TIMEOUT_S)) is None:
            raise CannotStart(no_answer(settings))
        partition, offset, error = message.partition() or 0, message.offset() or 0, message.error()
        if _is_record(message) and offset < ends.get(partition, 0):
            yield message
        if error.code() == KafkaError._PARTITION_EOF if error else offset + 1 >= ends.get(partition, 0):
            ends.pop(partition, None)


def _is_record(message: Message) -> bool:
    # The platform's user may read the public topics, but not describe our groups. No group is needed.
    error = message.error()
    if error and error.code() not in (KafkaError._PARTITION_EOF, KafkaError.GROUP_AUTHORIZATION_FAILED):
        raise KafkaException(error)
    return error is None


def _when(message: Message) -> tuple[int, int]:
    return message.timestamp()[1], message.offset() or 0
