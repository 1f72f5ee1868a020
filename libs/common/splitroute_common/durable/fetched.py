"""What a fetch gives: records as aiokafka's parser makes them. Each private name used here has a test."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from aiokafka.consumer import fetcher


class Record(Protocol):
    offset: int
    timestamp: int
    key: bytes
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


class Fetched(NamedTuple):
    """`asked_from` is the offset that the fetch continued from, or None if no seek has set one since the rebalance."""

    records: list[Record]
    asked_from: int | None
    at_end: bool


class _BareRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """aiokafka would copy each record into another object, which costs more than to check and parse it."""

    def __iter__(self) -> Iterator[Record]:
        records: Iterator[Record] = self._records_iterator
        return records

    def _consumer_record(self, _: Any, record: Record) -> Record:
        return record


def fetch_bare_records() -> None:
    fetcher.PartitionRecords = _BareRecords
