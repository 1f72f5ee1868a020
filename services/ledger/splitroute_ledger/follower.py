"""Follows the topics into PostgreSQL. Whatever interrupts it, it starts again from the saved positions."""

import asyncio
import time
from collections.abc import Mapping

from splitroute_common.clock import now_ms
from splitroute_common.database import DatabaseUnavailable
from splitroute_common.kafka import paces
from splitroute_common.kafka.pacer import Pacer
from splitroute_common.logs import log
from splitroute_ledger import metrics
from splitroute_ledger.feed import BATCH_RECORDS_MAX, Feed
from splitroute_ledger.positions import Partition, PositionMovedBack, advance_positions, load_positions
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.store import Store
from splitroute_schemas.releases import LaterRelease

_CHECK_IN_EVERY_S = 5
_ASK_AGAIN_AFTER_S = 3
_STALLED_AFTER_S = 300


class Follower:
    def __init__(self, feed: Feed, postgres: Postgres, store: Store) -> None:
        self._feed = feed
        self._postgres = postgres
        self._store = store
        self._pacer = Pacer(paces.BOOKS)
        self._positions: dict[Partition, int] = {}
        self._turn_began_at: float | None = None
        self._checked_in_at = time.monotonic()
        self.has_started = False
        self.has_stored = asyncio.Event()

    def is_alive(self) -> bool:
        return self._turn_began_at is None or time.monotonic() - self._turn_began_at < _STALLED_AFTER_S

    async def run(self, topic_ids: Mapping[str, str]) -> None:
        await self._feed.join()
        while True:
            self._turn_began_at = time.monotonic()
            try:
                await self._store_next_batch()
                if not self._feed.flowing:
                    await self._resume(topic_ids)
                elif self._positions and time.monotonic() - self._checked_in_at > _CHECK_IN_EVERY_S:
                    await self._check_in()
            except (DatabaseUnavailable, PositionMovedBack) as error:
                if self._feed.flowing:
                    log.warning("ledger_interrupted", error=str(error))
                await self._feed.halt()
            except LaterRelease as reason:
                log.warning("awaiting_upgrade", why=str(reason))
                await self._feed.halt()
                await asyncio.sleep(_ASK_AGAIN_AFTER_S)

    async def _store_next_batch(self) -> None:
        if wait_s := self._pacer.wait_s():
            await asyncio.sleep(wait_s)
        records = await self._feed.batch()
        if records:
            self._pacer.passed(len(records), behind=len(records) == BATCH_RECORDS_MAX)
            await self._store.write(records, self._positions)
            self.has_stored.set()
            metrics.DELAY_SECONDS.set(max(0, now_ms() - records[-1].written_ms) / 1000)
        elif self._feed.flowing:
            metrics.DELAY_SECONDS.set(0)

    async def _resume(self, topic_ids: Mapping[str, str]) -> None:
        if self._feed.share is None:
            return
        async with self._postgres.transaction() as connection:
            self._positions = await load_positions(connection, self._feed.share, topic_ids)
        await self._feed.resume(self._positions)
        self.has_started = True
        log.info("ledger_following", partitions=len(self._positions))

    async def _check_in(self) -> None:
        """A quiet partition has no batch with which to notice that the database has gone back in time."""
        self._checked_in_at = time.monotonic()
        async with self._postgres.transaction() as connection:
            await advance_positions(connection, self._positions, self._positions)
        await self._feed.publish(self._positions)
