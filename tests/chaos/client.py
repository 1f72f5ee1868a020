"""A platform that outlasts outages: it tries any replica of the API, and backs off."""

import random

import aiohttp

from integration.client import Client

_ATTEMPT = aiohttp.ClientTimeout(total=8)
_PAUSE_S_MAX = 20


class PatientClient(Client):
    patience_s = 420

    def __init__(self, http, cluster):
        super().__init__(http, "", cluster.simulator.url, cluster.env["SPLITROUTE_API_KEY"])
        self._replicas = cluster.replicas["payments-api"]
        self.unanswered = set()

    async def request(self, method, path, **options):
        self.api_url = random.choice(self._replicas).url
        try:
            status, answer = await super().request(method, path, timeout=_ATTEMPT, **options)
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, TimeoutError):
            status, answer = 503, {"errors": [{"code": "NO_CONNECTION"}]}
        if status == 503:
            self.unanswered.add(path)
        return status, answer

    def pause_s(self, waited_s):
        return min(0.5 + waited_s / 2, _PAUSE_S_MAX) * random.uniform(0.5, 1.5)
