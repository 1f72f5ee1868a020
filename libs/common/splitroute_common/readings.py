"""Gauges that are read from a shared store on a timer, so that every replica reports the same figures."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from prometheus_client import REGISTRY, Gauge
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import Field

from splitroute_common.logs import log
from splitroute_common.settings import Settings

TIMEOUT_S = 20

_FRESH = Gauge("splitroute_reading_fresh", "1 if the latest try at a group of gauges succeeded", ["reading"])


class ReadingSettings(Settings):
    metrics_every_s: float = Field(30, gt=0, le=120)


class Reading(Collector):
    """A reading that fails leaves a gap: an old figure or a zero would pass for the truth."""

    def __init__(self, name: str, take: Callable[[], Awaitable[Sequence[Metric]]]) -> None:
        self._name = name
        self._take = take
        self._latest: Sequence[Metric] = ()
        self._fresh = _FRESH.labels(name)

    def describe(self) -> Iterable[Metric]:
        return ()

    def collect(self) -> Iterable[Metric]:
        return self._latest

    async def run(self, every_s: float) -> None:
        REGISTRY.register(self)
        try:
            while True:
                await self.refresh()
                # By the clock, so that replicas read at the same moment and a total does not jump between them.
                await asyncio.sleep(every_s - time.time() % every_s)
        finally:
            REGISTRY.unregister(self)

    async def refresh(self) -> None:
        try:
            async with asyncio.timeout(TIMEOUT_S):
                self._latest = await self._take()
        except Exception as error:  # no gauge is worth stopping a service for
            self._latest = ()
            log.warning("metrics_not_read", reading=self._name, error=type(error).__name__)
        self._fresh.set(bool(self._latest))


def gauge(name: str, meaning: str, labels: str, rows: Iterable[Sequence[Any]]) -> Metric:
    """`labels` are separated by spaces. Each row holds their values, and then the figure."""
    family = GaugeMetricFamily(f"splitroute_{name}", meaning, labels=labels.split())
    for *values, figure in rows:
        family.add_metric(values, float(figure))
    return family
