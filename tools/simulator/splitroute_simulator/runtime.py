"""Runs the core in real time: keeps its clock, wakes it when work is due and posts its webhooks."""

import asyncio
import logging
import time

import aiohttp

from splitroute_simulator.razorpay import Razorpay
from splitroute_simulator.webhooks import Delivery

WEBHOOK_TIMEOUT_S = 5.0
WEBHOOKS_IN_FLIGHT_MAX = 64

logger = logging.getLogger(__name__)


class Runtime:
    def __init__(self, razorpay: Razorpay, webhook_url: str, clock_offset_s: float = 0.0) -> None:
        self.razorpay = razorpay
        self.clock_offset_s = clock_offset_s
        self._webhook_url = webhook_url
        self._session: aiohttp.ClientSession | None = None
        self._posts: set[asyncio.Task[None]] = set()
        self._alarm: asyncio.TimerHandle | None = None
        self._waking = False

    def now(self) -> float:
        return time.time() + self.clock_offset_s

    def start(self) -> None:
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=WEBHOOK_TIMEOUT_S))
        self.wake()

    async def stop(self) -> None:
        session, self._session = self._session, None
        if self._alarm:
            self._alarm.cancel()
        for post in self._posts:
            post.cancel()
        await asyncio.gather(*self._posts, return_exceptions=True)
        if session:
            await session.close()

    def wake(self) -> None:
        """Look for due work soon. Many calls in one turn of the loop share one look."""
        if not self._waking:
            self._waking = True
            asyncio.get_running_loop().call_soon(self._work)

    def _work(self) -> None:
        self._waking = False
        if self._session is None:
            return
        for delivery in self.razorpay.take_webhooks(self.now(), WEBHOOKS_IN_FLIGHT_MAX - len(self._posts)):
            post = asyncio.create_task(self._post(self._session, delivery))
            self._posts.add(post)
            post.add_done_callback(self._finish_post)

        if self._alarm:
            self._alarm.cancel()
        # With every slot taken, the next post to finish wakes us for the webhooks that are waiting.
        due_at = self.razorpay.next_due(webhooks=len(self._posts) < WEBHOOKS_IN_FLIGHT_MAX)
        if due_at is not None:
            self._alarm = asyncio.get_running_loop().call_later(max(due_at - self.now(), 0.001), self.wake)

    def _finish_post(self, post: asyncio.Task[None]) -> None:
        self._posts.discard(post)
        self.wake()

    async def _post(self, session: aiohttp.ClientSession, delivery: Delivery) -> None:
        try:
            async with session.post(
                self._webhook_url, data=delivery.body, headers=delivery.headers, allow_redirects=False
            ) as response:
                await response.read()
                delivered = 200 <= response.status < 300
        except (aiohttp.ClientError, TimeoutError) as error:
            logger.debug("Webhook %s was not delivered: %r", delivery.event_id, error)
            delivered = False
        self.razorpay.acknowledge(delivery, self.now(), delivered=delivered)
