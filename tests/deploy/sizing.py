"""Prints what each service uses under a steady load. Check the chart's resource requests against it."""

import asyncio
import time

from integration.traffic import Traffic
from integration.waiting import eventually

_ORDERS, _ORDERS_PER_S = 600, 20


class Continued(Traffic):
    """Numbers its orders on from one flow to the next."""

    def _invent(self, _):
        return super()._invent(f"order-{len(self.stories)}")


async def measure(pods, traffic):
    def cpu_s(replicas):
        return sum(sum(pod.service_process.cpu_times()[:2]) for pod in replicas)

    before, began = {name: cpu_s(replicas) for name, replicas in pods.items()}, time.monotonic()
    await traffic.flow(_ORDERS_PER_S, _ORDERS)
    await eventually(lambda: asyncio.sleep(0, not traffic.playing), patience_s=300)
    print(f"{_ORDERS} orders in {time.monotonic() - began:.0f} s")
    for name, replicas in pods.items():
        rss_mib = max(pod.service_process.memory_info().rss for pod in replicas) >> 20
        print(f"{name}: {(cpu_s(replicas) - before[name]) * 1000 / _ORDERS:.1f} CPU ms an order, {rss_mib} MiB a pod")
