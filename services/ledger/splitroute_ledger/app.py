"""Wires the ledger together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from splitroute_common.database import DatabaseUnavailable, connect
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import Producer
from splitroute_common.kafka.reader import GROUP_MEMBER, open_reader
from splitroute_common.logs import log
from splitroute_common.readings import Reading
from splitroute_common.settings import load
from splitroute_ledger.feed import TOPICS, Feed
from splitroute_ledger.follower import Follower
from splitroute_ledger.gauges import read_books
from splitroute_ledger.housekeeping import keep_pruning, keep_reviewing
from splitroute_ledger.migrate import check_schema
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.reconciliation.catching_up import CatchingUp
from splitroute_ledger.reconciliation.schedule import Schedule
from splitroute_ledger.router import Router
from splitroute_ledger.settings import LedgerSettings
from splitroute_ledger.store import Store

_STATEMENT_TIMEOUT_S = 30
_RETRY_AFTER_S = 1
# Plans are cached, and one made while a table was nearly empty would go on scanning it as it grows.
INDEXED_PLANS = {"enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan"}


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(LedgerSettings)
    watch = TopicWatch(host, settings, "ledger")
    async with (
        aclosing(Postgres(settings, timeout_s=_STATEMENT_TIMEOUT_S, session=INDEXED_PLANS)) as postgres,
        open_reader(settings, "ledger", GROUP_MEMBER) as reader,
        connect(settings) as database,
    ):
        producer, feed = Producer(host, settings), Feed(reader, settings)
        router, reconciliations = Router(postgres, producer), Schedule(settings, producer, CatchingUp(feed.event_ends))
        follower = Follower(feed, postgres, Store(postgres, router.wake, producer.send))
        host.ready["ledger reaches PostgreSQL"] = lambda: postgres.reachable
        host.ready["ledger has joined its group"] = lambda: follower.has_started
        host.alive["ledger is not stalled"] = follower.is_alive

        async def follow() -> None:
            await _wait_for_schema(postgres)
            topic_ids = await watch.topic_ids()
            tasks.append(host.spawn(router.run()))
            tasks.append(host.spawn(keep_reviewing(postgres, follower.has_stored)))
            tasks.append(host.spawn(keep_pruning(postgres)))
            tasks.append(host.spawn(reconciliations.run()))
            await follower.run({topic.name: topic_ids[topic] for topic in TOPICS})

        books = Reading("books", partial(read_books, database))
        tasks = [host.spawn(follow()), host.spawn(books.run(settings.metrics_every_s))]
        try:
            yield
        finally:
            # Before the consumer and the connections are closed under them.
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _wait_for_schema(postgres: Postgres) -> None:
    while True:
        try:
            return await check_schema(postgres)
        except DatabaseUnavailable as error:
            log.warning("database_unavailable", error=str(error))
            await asyncio.sleep(_RETRY_AFTER_S)
