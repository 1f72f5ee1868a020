"""How far each partition has been stored. PostgreSQL holds the only copy that counts."""

from collections.abc import Mapping, Sequence

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_common.settings import CannotStart
from splitroute_ledger.postgres import columns

# A topic's name, without the installation's prefix, and a partition.
Partition = tuple[str, int]

_BEGIN_AT_ZERO = text("""
    INSERT INTO positions (topic, partition, topic_id, next_offset)
    SELECT *, 0 FROM unnest(:topic ::text[], :partition ::int[], :topic_id ::text[])
    ON CONFLICT DO NOTHING
""")
_READ = text("SELECT topic, partition, topic_id, next_offset FROM positions")
_ADVANCE = text("""
    UPDATE positions SET next_offset = greatest(positions.next_offset, new.next_offset)
    FROM unnest(:topic ::text[], :partition ::int[], :from_offset ::bigint[], :next_offset ::bigint[])
        AS new (topic, partition, from_offset, next_offset)
    WHERE (positions.topic, positions.partition) = (new.topic, new.partition)
        AND positions.next_offset >= new.from_offset
""")


class PositionMovedBack(Exception):
    """The database has forgotten records that we stored, as after a failover or a restore. Read them again."""


async def load_positions(
    connection: AsyncConnection, partitions: Sequence[Partition], topic_ids: Mapping[str, str]
) -> dict[Partition, int]:
    if partitions:
        rows = [(topic, partition, topic_ids[topic]) for topic, partition in sorted(partitions)]
        await connection.execute(_BEGIN_AT_ZERO, columns("topic partition topic_id", rows))
    saved = {}
    for topic, partition, topic_id, next_offset in await connection.execute(_READ):
        if topic_id != topic_ids.get(topic, topic_id):
            raise CannotStart(
                f"this database was filled from another {topic} topic (id {topic_id}, now {topic_ids[topic]}), "
                "so its offsets do not apply: check SPLITROUTE_DATABASE_URL and the Kafka settings"
            )
        saved[topic, partition] = next_offset
    return {partition: saved[partition] for partition in partitions}


async def advance_positions(
    connection: AsyncConnection, before: Mapping[Partition, int], after: Mapping[Partition, int]
) -> None:
    """Call it first in the transaction: its row locks make a partition's old and new owners take turns."""
    rows = [(*partition, before[partition], next_offset) for partition, next_offset in sorted(after.items())]
    result = await connection.execute(_ADVANCE, columns("topic partition from_offset next_offset", rows))
    if result.rowcount != len(rows):
        raise PositionMovedBack("the saved position is behind what was stored")
