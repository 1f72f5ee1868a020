"""This replica's share of the platform's commands, read from the group's committed offsets."""

from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from splitroute_common.kafka.reader import GROUP_MEMBER, PASSED_OVER, POSITION_GONE, Reader
from splitroute_common.logs import log

READER_CONFIG = GROUP_MEMBER | {
    "isolation.level": "read_committed",
    # The end of a partition lies beyond its last command when a transaction's marker follows that.
    "enable.partition.eof": True,
}

_REQUEST_TIMEOUT_S = 3


class Fetched(NamedTuple):
    """`losses` describes commands that can no longer be read. `reached` is the next offset, by partition."""

    records: list[Message]
    losses: list[str]
    reached: dict[int, int]


class Feed:
    """A transactional producer leaves gaps between offsets, so a loss shows only against the start of the log."""

    def __init__(self, reader: Reader, topic: str) -> None:
        self._reader = reader
        self._consumer = reader.consumer
        self._topic = topic
        self._share: list[TopicPartition] = []
        self._flowing = False

    async def join(self) -> None:
        subscribe = self._consumer.subscribe
        await self._reader.call(lambda: subscribe([self._topic], on_assign=self._assigned, on_revoke=self._revoked))

    async def batch(self) -> Fetched:
        fetched = Fetched([], [], {})
        for message in await self._reader.batch():
            self._sort(message, fetched)
        if self._flowing:
            return fetched
        # What was fetched is dropped, and comes again from the committed offsets.
        try:
            return await self._reader.call(self._resume)
        except KafkaException as error:
            log.warning("commands_not_read", error=str(error))
            return Fetched([], [], {})

    async def commit(self, reached: dict[int, int]) -> None:
        """A failure only means that commands come again, and the engine drops repeats."""
        offsets = [TopicPartition(self._topic, partition, offset) for partition, offset in reached.items()]
        try:
            await self._reader.call(lambda: self._consumer.commit(offsets=offsets, asynchronous=False))
        except KafkaException as error:
            log.warning("offsets_not_committed", error=str(error))

    def _sort(self, message: Message, fetched: Fetched) -> None:
        error, partition, offset = message.error(), message.partition() or 0, message.offset() or 0
        if error is None:
            fetched.records.append(message)
            fetched.reached[partition] = offset + 1
        elif error.code() == KafkaError._PARTITION_EOF:
            fetched.reached[partition] = offset
        elif error.code() in PASSED_OVER:
            fetched.losses.append(f"Partition {partition} has a batch that cannot be unpacked: {error.str()}")
        elif error.fatal():
            raise KafkaException(error)
        else:
            log.warning("commands_not_read", error=error.str())
            if error.code() in POSITION_GONE:
                self._flowing = False

    def _resume(self) -> Fetched:
        losses, starts = [], {}
        for place in self._consumer.committed(self._share, timeout=_REQUEST_TIMEOUT_S) if self._share else ():
            if place.error:
                raise KafkaException(place.error)
            if not (held := self._consumer.get_watermark_offsets(place, timeout=_REQUEST_TIMEOUT_S)):
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            first, end = held
            starts[place.partition] = place.offset if first <= place.offset <= end else first
            if place.offset >= 0 and starts[place.partition] != place.offset:
                losses.append(f"Partition {place.partition} no longer holds offset {place.offset}: going on at {first}")
        if starts:
            self._consumer.assign([TopicPartition(self._topic, number, at) for number, at in starts.items()])
            self._flowing = True
        return Fetched([], losses, starts)

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.assign([])
        self._share, self._flowing = partitions, False

    def _revoked(self, _consumer: Consumer, _partitions: list[TopicPartition]) -> None:
        self._share, self._flowing = [], False
