import asyncio

from splitroute_common.durable.job import Input
from splitroute_common.durable.room import Room


async def test_large_states_are_saved_between_records_and_batches_keep_their_order(worker):
    shard, saved_bytes, held = worker.shard, [], []

    async def save():
        saved_bytes.append(shard.unsaved_bytes)
        await asyncio.sleep(0)
        held.append(room.holds_next_of(shard))
        worker.save()

    room = Room([shard], 25_000, save)
    records = [Input(b"key-%d" % offset, b"grow 10000", offset, 5) for offset in range(10)]

    def apply(owner, some):
        owner.apply(some, worker.now_ms)

    await asyncio.gather(room.apply(shard, records[:5], apply), room.apply(shard, records[5:], apply), room.applied())

    assert shard.next_offset == 10
    assert [size // 10_000 for size in saved_bytes] == [3, 3, 3]
    assert (held, room.holds_next_of(shard)) == ([True] * 3, False)


async def test_many_who_wait_for_room_share_one_save(worker):
    saves = []

    async def save():
        await asyncio.sleep(0)
        saves.append(worker.save())

    worker.give(b"grow 2000")
    room = Room([worker.shard], 1000, save)
    await asyncio.gather(*(room.make() for _ in range(5)))

    assert len(saves) == 1
