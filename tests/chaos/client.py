"""A platform that outlasts outages: it tries any replica of the API, and backs off."""

import asyncio
import random
import time

import aiohttp

from integration.client import Client

_ATTEMPT = aiohttp.ClientTimeout(total=8)
_PAUSE_S_MAX = 20
_REQUESTS_MAX = 400
_SHUNNED_S = 3


class PatientClient(Client):
    patience_s = 420

    def __init__(self, http, cluster):
        super().__init__(http, "", cluster.simulator.url, cluster.env["SPLITROUTE_API_KEY"])
        self._replicas = cluster.replicas["payments-api"]
        self._failed_at = {}
        self._slots = asyncio.Semaphore(_REQUESTS_MAX)
        self.unanswered = set()

    async def request(self, method, path, **options):
        async with self._slots:
            self.api_url = url = self._choose_replica()
            try:
                status, answer = await super().request(method, path, timeout=_ATTEMPT, **options)
            except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, TimeoutError):
                status, answer = 503, {"errors": [{"code": "NO_CONNECTION"}]}
                self._failed_at[url] = time.monotonic()
        if status == 503:
            self.unanswered.add(path)
        return status, answer

    def _choose_replica(self):
        urls, lately = [child.url for child in self._replicas], time.monotonic() - _SHUNNED_S
        return random.choice([url for url in urls if self._failed_at.get(url, 0) < lately] or urls)

    def pause_s(self, waited_s):
        return min(0.5 + waited_s / 2, _PAUSE_S_MAX) * random.uniform(0.5, 1.5)
