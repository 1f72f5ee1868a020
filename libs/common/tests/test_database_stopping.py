import asyncio

import pytest

from splitroute_common.database import connect
from splitroute_common.settings import DatabaseSettings, load

SLEEPING = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


async def test_a_task_that_is_cancelled_just_after_the_pool_closes_does_stop(installation):
    async with connect(load(DatabaseSettings)) as database:
        waiting = asyncio.create_task(database.fetch("SELECT pg_sleep(60)", timeout_s=60))
        while not await database.fetch(SLEEPING, timeout_s=60):
            assert not waiting.done()
    waiting.cancel()

    with pytest.raises(asyncio.CancelledError):
        await waiting
