from confluent_kafka import KafkaError, KafkaException

from splitroute_common.database import connect
from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger.reconciliation.catching_up import LAG_S_MAX, CatchingUp


async def test_a_reconciliation_waits_until_every_partition_is_nearly_stored(rows):
    ends, now_s = None, 0

    async def read_ends():
        if ends is None:
            raise KafkaException(KafkaError(KafkaError._TRANSPORT))
        return ends

    async def is_done_at(*offsets):
        await rows("DELETE FROM positions")
        await rows("INSERT INTO positions VALUES ('strays', 1, '', 1000)")
        for partition, offset in enumerate(offsets):
            await rows(f"INSERT INTO positions VALUES ('payment-events', {partition}, '', {offset})")
        return await catching_up.is_done(database)

    catching_up = CatchingUp(read_ends, lambda: now_s)
    async with connect(load(DatabaseSettings)) as database:
        assert not await is_done_at(10, 20)
        ends = [10, 20, 0]
        assert not await is_done_at(10)
        assert not await is_done_at(10, 19)
        ends = [15, 25, 0]
        assert await is_done_at(10, 20), "what came a moment ago does not count"

        assert not await is_done_at(10, 20)
        ends, now_s = [90, 90, 0], LAG_S_MAX + 1
        assert not await is_done_at(15, 25), "that is too long ago to count as caught up"
        assert await is_done_at(90, 90)
