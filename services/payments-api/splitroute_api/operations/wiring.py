"""Adds the back office's routes, and starts its scheduled work."""

import asyncio

from pydantic import Field

from splitroute_api.http.router import Router
from splitroute_api.operations.backlog import Backlogs
from splitroute_api.operations.gauges import LaneGauges
from splitroute_api.operations.health import Health
from splitroute_api.operations.lanes import Lanes
from splitroute_api.operations.orders import OrderPages
from splitroute_api.operations.outbox import Outbox
from splitroute_api.operations.overview import Overview
from splitroute_api.operations.payees import PayeePages
from splitroute_api.operations.queue import QueueRoutes
from splitroute_api.operations.remedies import Remedies
from splitroute_api.operations.replay import Replays
from splitroute_api.operations.search import SearchRoutes
from splitroute_api.operations.sweeps import Sweeps
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.routes.orders import OrderRoutes
from splitroute_api.settings import ApiSettings
from splitroute_common.database import Database
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.keyring import Keyring
from splitroute_common.logs import log
from splitroute_common.personal import PersonalData
from splitroute_common.readings import ReadingSettings
from splitroute_common.settings import load

_DIGEST_EVERY_S = 60


class ScheduleSettings(ReadingSettings):
    health_check_every_s: int = Field(300, ge=0)


def add_operations(
    host: Host, router: Router, database: Database, orders: OrderRoutes, watch: TopicWatch, settings: ApiSettings
) -> None:
    engine, live, personal, audit = orders.engine, orders.live, orders.personal, orders.audit
    schedule, outbox = load(ScheduleSettings), Outbox(host, settings, watch)
    replays = Replays(settings, database, Keyring(settings), outbox, audit)
    remedies = Remedies(engine, live, outbox, replays, database)
    sweeps = Sweeps(host, database, audit, remedies)
    lanes = Lanes(database, Backlogs(settings), live, audit, sweeps)
    health = Health(database, lanes, live, outbox, audit)
    for routes in (
        SearchRoutes(database, personal),
        OrderPages(database, engine, live, audit, remedies, settings.refund_limit_paise),
        PayeePages(database),
        QueueRoutes(database, audit, remedies),
        Overview(database),
        replays,
        sweeps,
        lanes,
        health,
    ):
        routes.add_to(router)
    LaneGauges(database, lanes.backlogs, live).start(host, schedule.metrics_every_s)
    host.spawn(_digest_contacts(personal))
    if schedule.health_check_every_s:
        host.spawn(health.run(schedule.health_check_every_s))


async def _digest_contacts(personal: PersonalData) -> None:
    """Makes searchable what was saved without digests, by an earlier release or from a backup."""
    while True:
        await asyncio.sleep(_DIGEST_EVERY_S)
        try:
            while await personal.add_missing_digests():
                pass
        except DATABASE_FAILURES as error:
            log.warning("database_unavailable", error=str(error))
