"""Passes the platform's commands to the engine, in order and at least once."""

import asyncio
from collections.abc import Callable

from splitroute_api import metrics
from splitroute_api.kafka.feed import READER_CONFIG, Feed, Fetched
from splitroute_api.kafka.translator import Translator, refused
from splitroute_api.refusal import Refusal
from splitroute_common import tracing
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.kafka.producer import Producer
from splitroute_common.kafka.reader import BATCH_RECORDS_MAX, open_reader
from splitroute_common.logs import log
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics

# A backlog shares the event loop with HTTP requests.
_RECORDS_PER_TURN = 50


class Relay:
    """Every owner of a partition writes from the committed offset on, so a repeat never overtakes an original."""

    def __init__(self, host: Host, settings: KafkaSettings, new_translator: Callable[[], Translator]) -> None:
        self._settings = settings
        self._new_translator = new_translator
        self._producer = Producer(host, settings, pace=paces.AT_ONCE)  # its input is already gathered
        self._pacer = Pacer(paces.COMMANDS)

    async def run(self, watch: TopicWatch, *caught_up: asyncio.Event) -> None:
        await watch.topic_ids()  # with a wrong partition count, nothing may be sent
        for event in caught_up:
            await event.wait()
        async with open_reader(self._settings, "payments-api", READER_CONFIG) as reader:
            feed = Feed(reader, self._settings.name_of(topics.PLATFORM_COMMANDS))
            await feed.join()
            while True:
                fetched = await feed.batch()
                await self._pass_on(fetched)
                if fetched.reached:
                    await feed.commit(fetched.reached)
                await asyncio.sleep(self._pacer.wait_s())

    async def _pass_on(self, fetched: Fetched) -> None:
        """Returns once Kafka has it all."""
        # Ends of partitions take up places in a batch too.
        is_full = len(fetched.records) + len(fetched.reached) >= BATCH_RECORDS_MAX
        self._pacer.passed(len(fetched.records), behind=is_full)
        for loss in fetched.losses:
            log.error("commands_lost", reason=loss)
            self._producer.send(refused("", "", Refusal(410, "COMMANDS_LOST", loss)))
        translator = self._new_translator()
        for number, record in enumerate(fetched.records, 1):
            place = f"partition {record.partition()}, offset {record.offset()}"
            with tracing.span("process platform-commands", "CONSUMER", tracing.parent_in(record.headers())):
                self._producer.send(await translator.translate(record.key() or b"", record.value(), place))
            if number % _RECORDS_PER_TURN == 0:
                await asyncio.sleep(0)
        await self._producer.acknowledged()
        metrics.KAFKA_COMMANDS.inc(len(fetched.records))
