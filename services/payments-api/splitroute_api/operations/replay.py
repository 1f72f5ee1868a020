"""Reads a webhook from the archive and sends it on again, as the ingress did or would now."""

import asyncio
from dataclasses import dataclass

import msgspec
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.operations.outbox import Outbox
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.kafka.producer import Outgoing
from splitroute_common.kafka.reader import Reader, open_reader
from splitroute_common.keyring import Keyring, UnknownKey
from splitroute_common.settings import KafkaSettings
from splitroute_common.webhooks.envelope import Unreadable, open_envelope
from splitroute_common.webhooks.event_types import handled_type
from splitroute_common.webhooks.news import read_news
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.news import ArchivedWebhook

EVENT_ID_CHARACTERS_MAX = 100
SEARCH_TIMEOUT_S = 10
# Room for two machines' clocks to differ, and for a time that was typed to the minute.
AROUND_MS = 90_000

_ARCHIVED = Decoder(ArchivedWebhook)
_FIRST_ARRIVAL = "SELECT (extract(epoch FROM min(at)) * 1000)::bigint FROM webhook_arrivals WHERE event_id = $1"
_NOW_READ = """
UPDATE attention SET closed_at = now()
WHERE closed_at IS NULL AND key = '' AND name = 'webhook_unreadable' AND subject = $1
"""


class _Replay(Body):
    received_at: fields.Text64 | None = None


REPLAY = msgspec.json.Decoder(_Replay)


@dataclass(frozen=True)
class Replays:
    settings: KafkaSettings
    database: Database
    keyring: Keyring
    outbox: Outbox
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("POST", "/operations/webhooks/{event_id}/replay", self.route, staff("operations:write"))

    async def route(self, call: Call) -> bytes:
        event_id = fields.label(call.request.match_info["event_id"], "event_id", EVENT_ID_CHARACTERS_MAX)
        received_at = (await call.body(REPLAY)).received_at
        received_ms = fields.moment_ms(received_at, "received_at") if received_at else None
        await self.audit.record(call, "webhook.replay", f"webhooks/{event_id}")
        return to_json(await self.replay(event_id, received_ms))

    async def replay(self, event_id: str, received_ms: int | None = None) -> dict[str, str | None]:
        received_ms = received_ms or (await self.database.fetch(_FIRST_ARRIVAL, event_id))[0][0]
        archived = await self._find(event_id, received_ms) if received_ms else None
        if archived is None:
            hint = "around that time" if received_ms else "on record: give received_at to search the archive"
            raise Refusal(404, "WEBHOOK_NOT_FOUND", f"There is no webhook with this event id {hint}")
        try:
            envelope = open_envelope(self.keyring.open(archived.sealed_body, event_id))
            if (event_type := handled_type(envelope.event)) is None:
                raise Refusal(409, "WEBHOOK_NOT_HANDLED", "This release does nothing with that kind of webhook")
            topic, key, news = read_news(envelope, event_type, event_id)
        except (Unreadable, UnknownKey) as error:
            raise Refusal(409, "WEBHOOK_UNREADABLE", f"The webhook cannot be read: {error}") from None
        await self.outbox.send(Outgoing(topic, key.encode(), encode(news)))
        await self.database.fetch(_NOW_READ, event_id)
        return {"event_id": event_id, "event": news.event, "order_id": key if topic is topics.INBOX else None}

    async def _find(self, event_id: str, received_ms: int) -> ArchivedWebhook | None:
        try:
            async with (
                open_reader(self.settings, "replays", {"enable.partition.eof": True}) as reader,
                asyncio.timeout(SEARCH_TIMEOUT_S),
            ):
                return await self._read_around(reader, event_id.encode(), received_ms)
        except (KafkaException, TimeoutError):
            raise Refusal(503, "NO_ANSWER", "The archive could not be read in time. It is safe to repeat") from None

    async def _read_around(self, reader: Reader, key: bytes, received_ms: int) -> ArchivedWebhook | None:
        """Reads only the key's partition, and of that only three minutes."""
        from aiokafka.partitioner import murmur2  # it brings all of aiokafka, which nothing else here needs

        partition = (murmur2(key) & 0x7FFFFFFF) % self.settings.partitions
        start = TopicPartition(self.settings.name_of(topics.WEBHOOK_ARCHIVE), partition, received_ms - AROUND_MS)
        await reader.call(lambda: reader.consumer.assign(reader.consumer.offsets_for_times([start], 3)))
        while True:
            for message in await reader.batch():
                if error := message.error():
                    if error.code() == KafkaError._PARTITION_EOF:
                        return None
                elif message.key() == key:
                    return _ARCHIVED.decode(message.value())
                elif message.timestamp()[1] > received_ms + AROUND_MS:
                    return None
