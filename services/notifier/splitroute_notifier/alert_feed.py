"""Reads alerts for the admins. Its offsets pass an alert only once that has been pushed or given up."""

import asyncio
from functools import partial

from confluent_kafka import KafkaException, Message, TopicPartition

from splitroute_common.clock import now_ms
from splitroute_common.kafka.decoding import decode_when_known
from splitroute_common.kafka.reader import Reader, open_reader
from splitroute_common.logs import log
from splitroute_common.settings import AgentSettings
from splitroute_notifier.admins import Admins
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, UnreadableRecord
from splitroute_schemas.news import Alert
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.releases import LaterRelease

# Beyond this many, alerts wait in Kafka.
_WAITING_MAX = 5000
_BATCH_RECORDS_MAX = 500
# Alerts are small, and the client takes several times an alert's size for each that it has fetched ahead.
_READING = {"queued.min.messages": 500, "max.partition.fetch.bytes": 16_384, "max.poll.interval.ms": DAY_MS}

_Partition = tuple[str, int]


class AlertFeed:
    def __init__(self, settings: AgentSettings, admins: Admins) -> None:
        self._settings = settings
        self._admins = admins
        self._alerts = Decoder(Alert, drop_unknown=True)
        self._read_to: dict[_Partition, int] = {}
        self._places: dict[str, tuple[_Partition, int]] = {}

    async def run(self) -> None:
        session_ms = round(self._settings.session_timeout_s * 1000)
        config = {"session.timeout.ms": session_ms, "heartbeat.interval.ms": session_ms // 3}
        names = [self._settings.name_of(topic) for topic in (topics.STRAYS, topics.EVENT_ALERTS)]
        async with open_reader(self._settings, "notifier-alerts", config | _READING) as reader:
            await reader.call(lambda: reader.consumer.subscribe(names, on_revoke=self._forget, on_lost=self._forget))
            while True:
                if len(self._admins.waiting) >= _WAITING_MAX:
                    await asyncio.sleep(1)
                elif messages := await reader.batch(_BATCH_RECORDS_MAX):
                    for message in messages:
                        await self._take(message)
                    if not self._admins.waiting:  # or the next push commits
                        await self._commit(reader)
                while await self._admins.push_next(now_ms()):
                    await self._commit(reader)

    async def _take(self, message: Message) -> None:
        if error := message.error():
            log.warning("topic_not_read", topic=message.topic(), error=error.str())
            return
        partition, offset = (message.topic() or "", message.partition() or 0), message.offset() or 0
        self._read_to[partition] = offset + 1
        try:
            alert = await decode_when_known(self._alerts, message.value())
        except (UnreadableRecord, LaterRelease) as problem:
            # The other topic also holds stray webhooks, and the ledger reports damage there.
            if message.topic() == self._settings.name_of(topics.EVENT_ALERTS):
                log.error("record_unreadable", topic=topics.EVENT_ALERTS.name, offset=offset, error=str(problem))
            return
        if self._admins.add(alert):
            self._places[alert.id] = partition, offset

    def _forget(self, *_: object) -> None:
        """What was waiting is read again by whoever gets its partition."""
        self._admins.waiting.clear()
        self._places.clear()
        self._read_to.clear()

    async def _commit(self, reader: Reader) -> None:
        self._places = {alert_id: self._places[alert_id] for alert_id in self._admins.waiting}
        positions = dict(self._read_to)
        for partition, offset in self._places.values():
            positions[partition] = min(positions[partition], offset)
        if offsets := [TopicPartition(*partition, offset) for partition, offset in positions.items()]:
            try:
                await reader.call(partial(reader.consumer.commit, offsets=offsets, asynchronous=False))
            except KafkaException as error:
                log.warning("alerts_not_committed", error=str(error))
