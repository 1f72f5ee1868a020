"""Follows a compacted topic from its start, so that what it holds is known while PostgreSQL is away."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from splitroute_common.kafka.decoding import decode_when_known
from splitroute_common.kafka.reader import open_reader
from splitroute_common.logs import log
from splitroute_common.settings import KafkaSettings
from splitroute_schemas.codec import Decoder, UnreadableRecord
from splitroute_schemas.record import Record
from splitroute_schemas.releases import LaterRelease
from splitroute_schemas.topics import Topic

R = TypeVar("R", bound=Record)


async def follow(
    settings: KafkaSettings, topic: Topic, decoder: Decoder[R], learn: Callable[[R], None], caught_up: asyncio.Event
) -> None:
    unread = set(range(settings.partitions))
    starts = [TopicPartition(settings.name_of(topic), partition, OFFSET_BEGINNING) for partition in unread]
    async with open_reader(settings, topic.name, {"enable.partition.eof": True}) as reader:
        await reader.call(lambda: reader.consumer.assign(starts))
        while True:
            for message in await reader.batch():
                if (error := message.error()) is None:
                    try:
                        learn(await decode_when_known(decoder, message.value()))
                    except (UnreadableRecord, LaterRelease) as problem:
                        log.error("record_unreadable", topic=topic.name, offset=message.offset(), error=str(problem))
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition() or 0)
                else:
                    log.warning("topic_not_read", topic=topic.name, error=error.str())
            if not unread:
                caught_up.set()
