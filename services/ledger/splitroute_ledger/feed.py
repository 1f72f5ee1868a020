"""The ledger's share of its topics. The group decides which partitions; the caller decides which offsets."""

from collections.abc import Mapping
from functools import partial

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from splitroute_common import tracing
from splitroute_common.kafka.reader import PASSED_OVER, POSITION_GONE, Reader
from splitroute_common.logs import log
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_ledger.batch import Fetched
from splitroute_ledger.positions import Partition
from splitroute_schemas import topics

TOPICS = (topics.PAYMENT_EVENTS, topics.STRAYS, topics.ACTIVITY)
# Each is held several times over on its way to PostgreSQL.
BATCH_RECORDS_MAX = 500
_ASK_TIMEOUT_S = 2


class Feed:
    """After each rebalance it is not `flowing`, and yields nothing until `resume`.

    So the rebalance callbacks never wait for PostgreSQL, and the group carries on while that is away.
    """

    def __init__(self, reader: Reader, settings: KafkaSettings) -> None:
        self._reader = reader
        self._partition_count = settings.partitions
        self._full_names = {topic.name: settings.name_of(topic) for topic in TOPICS}
        self._short_names = {full: short for short, full in self._full_names.items()}
        self._expired: set[Partition] = set()
        self.share: list[Partition] | None = None
        self.flowing = False

    async def join(self) -> None:
        subscribe, names = self._reader.consumer.subscribe, list(self._short_names)
        await self._reader.call(lambda: subscribe(names, on_assign=self._assigned, on_revoke=self._revoked))

    async def resume(self, positions: Mapping[Partition, int]) -> None:
        starts = {place: OFFSET_BEGINNING if place in self._expired else at for place, at in positions.items()}
        await self._reader.call(lambda: self._reader.consumer.assign(self._offsets(starts)))
        self.flowing = True

    async def halt(self) -> None:
        if self.flowing:
            self.flowing = False
            await self._reader.call(lambda: self._reader.consumer.assign([]))

    async def batch(self) -> list[Fetched]:
        messages = await self._reader.batch(BATCH_RECORDS_MAX)
        if not self.flowing:
            return []
        records = []
        for message in messages:
            if error := message.error():
                if error.code() in POSITION_GONE and message.topic() == self._full_names[topics.ACTIVITY.name]:
                    # Activity expires and is no part of the books, so a rebuild reads whatever is left of it.
                    self._expired.add((topics.ACTIVITY.name, message.partition() or 0))
                    self.flowing = False
                else:
                    _check_passing(error, message)
                continue
            topic, written_ms = self._short_names[message.topic() or ""], message.timestamp()[1]
            partition, offset = message.partition() or 0, message.offset() or 0
            self._expired.discard((topic, partition))
            trace = tracing.parent_in(message.headers()) if tracing.on else ""
            records.append(Fetched(topic, partition, offset, written_ms, message.value(), message.key(), trace))
        return records

    async def publish(self, positions: Mapping[Partition, int]) -> None:
        """Tells Kafka how far we are, for lag monitoring. It is never read back."""
        try:
            await self._reader.call(lambda: self._reader.consumer.commit(offsets=self._offsets(positions)))
        except KafkaException as error:
            log.warning("offsets_not_published", error=str(error))

    async def event_ends(self) -> list[int]:
        """The end offset of every partition of the events, whoever has it. Raises KafkaException."""
        name, ends = self._full_names[topics.PAYMENT_EVENTS.name], []
        for number in range(self._partition_count):
            ask = partial(self._reader.consumer.get_watermark_offsets, TopicPartition(name, number), _ASK_TIMEOUT_S)
            if (watermarks := await self._reader.call(ask)) is None:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            ends.append(watermarks[1])
        return ends

    def _offsets(self, positions: Mapping[Partition, int]) -> list[TopicPartition]:
        return [TopicPartition(self._full_names[topic], number, at) for (topic, number), at in positions.items()]

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.assign([])
        self.share = [(self._short_names[each.topic], each.partition) for each in partitions]
        self.flowing = False

    def _revoked(self, _consumer: Consumer, _partitions: list[TopicPartition]) -> None:
        self.share, self.flowing = None, False


def _check_passing(error: KafkaError, message: Message) -> None:
    if error.code() in POSITION_GONE:
        raise CannotStart(
            f"topic {message.topic()}, partition {message.partition()} no longer holds the position saved in the "
            f"table `positions`, and going on would leave records out of the books ({error.str()})"
        )
    if error.fatal() or error.code() in PASSED_OVER:
        raise KafkaException(error)
    log.warning("kafka_read_failed", error=error.str())
