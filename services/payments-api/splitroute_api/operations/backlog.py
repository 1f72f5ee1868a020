"""How far a consumer group is behind, from Kafka's offsets alone."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, OFFSET_INVALID, KafkaException, TopicPartition

from splitroute_api.refusal import Refusal
from splitroute_common.clock import now_ms
from splitroute_common.kafka.reader import Reader, open_reader
from splitroute_common.settings import KafkaSettings
from splitroute_schemas.topics import Topic

# Services publish their positions every few seconds, so a younger record may well be done with.
SETTLES_MS = 10_000

_REQUEST_TIMEOUT_S = 4

Place = tuple[str, int]


class Backlog(NamedTuple):
    """Of the records that have waited for longer than `SETTLES_MS`."""

    records: int
    oldest_age_s: int


class Backlogs:
    """It asks through a consumer that never joins the group, and not through an admin client.

    librdkafka can abort the whole process if an admin client's request for offsets meets a broker that is coming back.
    """

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    async def of(self, service: str, sources: Sequence[Topic]) -> Backlog:
        settings = self._settings
        places = [(settings.name_of(topic), number) for topic in sources for number in range(settings.partitions)]
        try:
            async with (
                open_reader(settings, service, {"max.partition.fetch.bytes": 4096}) as reader,
                asyncio.timeout(2 * _REQUEST_TIMEOUT_S),
            ):
                return await _measure(reader, places)
        except (KafkaException, TimeoutError):
            raise Refusal(503, "KAFKA_UNAVAILABLE", "Kafka did not give its offsets in time") from None


async def _measure(reader: Reader, places: Sequence[Place]) -> Backlog:
    async def offsets(ask: Callable[..., list[TopicPartition]], at: int = OFFSET_INVALID) -> dict[Place, int]:
        asked = [TopicPartition(*place, at) for place in places]
        answers = await reader.call(lambda: ask(asked, timeout=_REQUEST_TIMEOUT_S))
        for answer in answers:
            if answer.error:
                raise KafkaException(answer.error)
        return {(answer.topic, answer.partition): answer.offset for answer in answers}

    by_time = reader.consumer.offsets_for_times
    first, end = await offsets(by_time, OFFSET_BEGINNING), await offsets(by_time, OFFSET_END)
    young, committed = await offsets(by_time, now_ms() - SETTLES_MS), await offsets(reader.consumer.committed)
    records, heads = 0, []
    for place in places:
        position, until = max(first[place], committed[place]), young[place] if young[place] >= 0 else end[place]
        if position < until:
            records += until - position
            heads.append(TopicPartition(*place, position))
    return Backlog(records, max(0, now_ms() - await _oldest_ms(reader, heads)) // 1000 if heads else 0)


async def _oldest_ms(reader: Reader, heads: list[TopicPartition]) -> int:
    written_ms: dict[Place, int] = {}
    await reader.call(lambda: reader.consumer.assign(heads))
    while len(written_ms) < len(heads):
        for message in await reader.batch():
            if not message.error():
                written_ms.setdefault((message.topic() or "", message.partition() or 0), message.timestamp()[1])
    return min(written_ms.values())
