"""The lanes as Prometheus sees them. Kafka and PostgreSQL are read apart, so an outage of one hides only its part."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import get_args

from prometheus_client.metrics_core import Metric

from splitroute_api.live import LiveEditor
from splitroute_api.operations import attention
from splitroute_api.operations.backlog import Backlogs
from splitroute_api.operations.kinds import kind_of
from splitroute_api.operations.lanes import LANES
from splitroute_common.clock import now_ms
from splitroute_common.database import Database
from splitroute_common.host import Host
from splitroute_common.readings import Reading, gauge
from splitroute_schemas.operations import LanePause, Pausable

_RECENT_ALERTS = "SELECT name, count(*) FROM alerts WHERE at > now() - interval '5 minutes' GROUP BY name"


@dataclass(frozen=True)
class LaneGauges:
    database: Database
    backlogs: Backlogs
    live: LiveEditor

    def start(self, host: Host, every_s: float) -> None:
        for name, take in (("backlogs", self._backlogs), ("failures", self._failures), ("pauses", self._pauses)):
            host.spawn(Reading(name, take).run(every_s))

    async def _backlogs(self) -> list[Metric]:
        measured = await asyncio.gather(*(self.backlogs.of(*lane) for lane in LANES.values()))
        records, ages_s = zip(*measured, strict=True)
        return [
            gauge(
                "lane_backlog_records", "Records that have waited over 10 s", "lane", zip(LANES, records, strict=True)
            ),
            gauge("lane_oldest_age_seconds", "Age of the oldest of them", "lane", zip(LANES, ages_s, strict=True)),
        ]

    async def _failures(self) -> list[Metric]:
        still_open, recent = Counter[str](), Counter[str]()
        for kind in await attention.counts(self.database):
            still_open[kind_of(kind["kind"]).lane] += kind["count"]
        for name, count in await self.database.fetch(_RECENT_ALERTS):
            recent[kind_of(name).lane] += count
        return [
            gauge("lane_open_failures", "Failures still open", "lane", ((lane, still_open[lane]) for lane in LANES)),
            gauge("lane_recent_failures", "Failures in five minutes", "lane", ((lane, recent[lane]) for lane in LANES)),
        ]

    async def _pauses(self) -> list[Metric]:
        await self.live.caught_up.wait()
        pauses = [self.live.get(LanePause(lane=lane)) for lane in get_args(Pausable)]
        ages_s = [(pause.lane, max(1, (now_ms() - pause.at_ms) / 1000) if pause.paused else 0) for pause in pauses]
        return [gauge("staff_pause_seconds", "How long staff have had the lane paused, or 0", "lane", ages_s)]
