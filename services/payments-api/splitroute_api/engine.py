"""Sends commands to the engine, and matches its replies to the requests that wait for them."""

import asyncio
import itertools
import random
import secrets

from confluent_kafka import KafkaException, Message, TopicPartition

from splitroute_api import metrics
from splitroute_api.refusal import Refusal
from splitroute_common.clock import now_ms
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.kafka.reader import Reader, open_reader
from splitroute_common.logs import log
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, UnreadableRecord, encode
from splitroute_schemas.commands import Caller, Command, Reply
from splitroute_schemas.refusals import HTTP_STATUS
from splitroute_schemas.releases import LaterRelease

REPLY_WAIT_S = 4.0
COMMAND_LIFE_MS = 10_000
# For routes that send many. It is above what the router admits, so that staff get through a flood of commands.
WAITING_COMMANDS_MAX = 10_000

_LOOK_FOR_OVERDUE_EVERY_S = 0.25
_NO_ANSWER = "No answer came in time. The command may or may not have been applied, and is safe to repeat"


class Engine:
    def __init__(self, host: Host, settings: KafkaSettings, watch: TopicWatch) -> None:
        self._loop = asyncio.get_running_loop()
        self._producer = Producer(host, settings, pace=paces.COMMANDS, timeout_s=3)
        self._partition = random.randrange(settings.partitions)
        self._replica = secrets.token_hex(8)
        self._request_numbers = itertools.count()
        self._replies = Decoder(Reply, drop_unknown=True)
        self._waiting: dict[bytes, tuple[asyncio.Future[Reply | None], float]] = {}
        self._has_waiting = asyncio.Event()
        self._listening = asyncio.Event()
        metrics.WAITING_COMMANDS.set_function(lambda: len(self._waiting))
        host.ready["payments-api hears replies"] = self._listening.is_set
        host.spawn(self._listen(settings, watch))
        host.spawn(self._give_up_on_overdue())

    def caller(self) -> Caller:
        """Good for one sending of one command."""
        return Caller(
            request_id=f"{self._replica}-{next(self._request_numbers)}",
            reply_partition=self._partition,
            expires_ms=now_ms() + COMMAND_LIFE_MS,
        )

    def deadline(self) -> float:
        """For a request that sends several commands, which share one wait."""
        return self._loop.time() + REPLY_WAIT_S

    async def ask(self, key: str, command: Command, deadline: float | None = None) -> Reply:
        """The engine's decision, which may be a refusal. A reply proves that Kafka took the command."""
        if len(self._waiting) >= WAITING_COMMANDS_MAX:
            raise Refusal(503, "OVERLOADED", "Too many commands are waiting. This one was not sent: repeat it")
        deadline = deadline or self.deadline()
        request_id, waiter = command.caller.request_id.encode(), self._loop.create_future()
        self._waiting[request_id] = waiter, deadline
        self._has_waiting.set()
        try:
            if not self._listening.is_set():
                await self._wait_until_listening(deadline)
            self._producer.send(Outgoing(topics.INBOX, key.encode(), encode(command)))
            reply: Reply | None = await waiter
        finally:
            del self._waiting[request_id]
        if reply is None:
            raise Refusal(503, "NO_ANSWER", _NO_ANSWER)
        return reply

    async def _give_up_on_overdue(self) -> None:
        """A timer for each command would cost as much as sending it."""
        while await self._has_waiting.wait():
            await asyncio.sleep(_LOOK_FOR_OVERDUE_EVERY_S)
            now = self._loop.time()
            for waiter, deadline in self._waiting.values():
                if deadline <= now:
                    _settle(waiter, None)
            if not self._waiting:
                self._has_waiting.clear()

    async def _wait_until_listening(self, deadline: float) -> None:
        try:
            async with asyncio.timeout_at(deadline):
                await self._listening.wait()
        except TimeoutError:
            raise Refusal(503, "NOT_READY", "Kafka is not answering. The command was not sent: repeat it") from None

    async def _listen(self, settings: KafkaSettings, watch: TopicWatch) -> None:
        await watch.topic_ids()  # with a wrong partition count, nothing may be sent
        async with open_reader(settings, "replies", {}) as reader:
            # "The end" is resolved to an offset first, or a quick reply could land before it and be missed.
            start = await _end_of(reader, settings.name_of(topics.REPLIES), self._partition)
            await reader.call(lambda: reader.consumer.assign([start]))
            self._listening.set()
            while True:
                for message in await reader.batch():
                    self._receive(message)

    def _receive(self, message: Message) -> None:
        if error := message.error():
            log.warning("replies_not_read", error=error.str())
        elif waiting := self._waiting.get(message.key() or b""):
            waiter, _ = waiting
            try:
                _settle(waiter, self._replies.decode(message.value()))
            except (UnreadableRecord, LaterRelease) as problem:
                log.error("reply_unreadable", offset=message.offset(), error=str(problem))
                _settle(waiter, None)


def accepted(reply: Reply) -> Reply:
    """Raises the engine's refusal. A code that only a newer engine knows is taken for a conflict."""
    if reply.code:
        raise Refusal(HTTP_STATUS.get(reply.code, 409), reply.code, reply.message, reply.field)
    return reply


def _settle(waiter: asyncio.Future[Reply | None], reply: Reply | None) -> None:
    if not waiter.done():  # the engine repeats its replies after a crash
        waiter.set_result(reply)


async def _end_of(reader: Reader, topic: str, partition: int) -> TopicPartition:
    place = TopicPartition(topic, partition)
    while True:
        try:
            if offsets := await reader.call(lambda: reader.consumer.get_watermark_offsets(place, timeout=2)):
                return TopicPartition(topic, partition, offsets[1])
        except KafkaException as error:
            log.warning("replies_not_read", error=str(error))
        await asyncio.sleep(0.2)
