"""The demo's client, paying at the simulator's own port so that `dev` is not charged for relaying it."""

import aiohttp

from splitroute_cli.demo.platform import Json, Platform


class DirectPlatform(Platform):
    def __init__(self, api: aiohttp.ClientSession, simulator: aiohttp.ClientSession, api_key: str) -> None:
        super().__init__(api, api_key)
        self._at_simulator = Platform(simulator, api_key)

    async def simulator(self, method: str, path: str, body: Json | None = None) -> Json:
        return await self._at_simulator.simulator(method, path, body)
