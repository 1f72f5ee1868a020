"""How far a consumer group is behind, from Kafka's offsets alone."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from splitroute_api.refusal import Refusal
from splitroute_common.clock import now_ms
from splitroute_common.kafka.config import client_config
from splitroute_common.kafka.reader import open_reader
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
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    @cached_property
    def _admin(self) -> AdminClient:
        return AdminClient(client_config(self._settings) | {"allow.auto.create.topics": False})

    async def of(self, service: str, sources: Sequence[Topic]) -> Backlog:
        try:
            async with asyncio.timeout(2 * _REQUEST_TIMEOUT_S):
                return await self._measure(service, sources)
        except (KafkaException, TimeoutError):
            raise Refusal(503, "KAFKA_UNAVAILABLE", "Kafka did not give its offsets in time") from None
        finally:
            self._admin.poll(0)  # serves the client's log lines

    async def _measure(self, service: str, sources: Sequence[Topic]) -> Backlog:
        settings = self._settings
        places = [(settings.name_of(topic), number) for topic in sources for number in range(settings.partitions)]
        first, young, end, committed = await asyncio.gather(
            self._offsets(places, OffsetSpec.earliest()),  # type: ignore[no-untyped-call]
            self._offsets(places, OffsetSpec.for_timestamp(now_ms() - SETTLES_MS)),
            self._offsets(places, OffsetSpec.latest()),  # type: ignore[no-untyped-call]
            self._committed(f"{settings.topic_prefix}.{service}", places),
        )
        records, heads = 0, []
        for place in places:
            position, until = max(first[place], committed[place]), young[place] if young[place] >= 0 else end[place]
            if position < until:
                records += until - position
                heads.append(TopicPartition(*place, position))
        return Backlog(records, max(0, now_ms() - await self._oldest_ms(heads)) // 1000 if heads else 0)

    async def _offsets(self, places: Sequence[Place], spec: OffsetSpec) -> dict[Place, int]:
        asked = {TopicPartition(*place): spec for place in places}
        requests = self._admin.list_offsets(asked, request_timeout=_REQUEST_TIMEOUT_S)
        answers = await asyncio.gather(*map(asyncio.wrap_future, requests.values()))
        return {(at.topic, at.partition): answer.offset for at, answer in zip(requests, answers, strict=True)}

    async def _committed(self, group: str, places: Sequence[Place]) -> dict[Place, int]:
        asked = ConsumerGroupTopicPartitions(group, [TopicPartition(*place) for place in places])
        requests = self._admin.list_consumer_group_offsets([asked], request_timeout=_REQUEST_TIMEOUT_S)
        answer = await asyncio.wrap_future(requests[group])
        return {(at.topic, at.partition): at.offset for at in answer.topic_partitions}

    async def _oldest_ms(self, heads: list[TopicPartition]) -> int:
        written_ms: dict[Place, int] = {}
        async with open_reader(self._settings, "backlogs", {"max.partition.fetch.bytes": 4096}) as reader:
            await reader.call(lambda: reader.consumer.assign(heads))
            while len(written_ms) < len(heads):
                for message in await reader.batch():
                    if not message.error():
                        written_ms.setdefault((message.topic() or "", message.partition() or 0), message.timestamp()[1])
        return min(written_ms.values())
