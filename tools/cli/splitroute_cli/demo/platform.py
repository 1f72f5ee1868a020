"""What a delivery platform's backend would do: a small client of the API."""

import asyncio
import csv
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import aiohttp

Json = dict[str, Any]

_PATIENCE_S = 60


class DemoFailed(Exception):
    pass


def details_of(path: str, name: str) -> Json:
    return {
        "name": name,
        "email": f"{path.replace('/', '.')}@example.com",
        "phone": "9000000000",
        "push_token": f"device-of-{path.replace('/', '-')}",
        "pan": "AAAPA0000A",
        "address": {"street": "1 Example Road", "city": "Bengaluru", "state": "Karnataka", "postal_code": "560001"},
        "bank": {"account_number": "000123456789", "ifsc": "HDFC0000001", "beneficiary_name": name},
    }


class Platform:
    def __init__(self, http: aiohttp.ClientSession, api_key: str, patience_s: float = _PATIENCE_S) -> None:
        self._http = http
        self._headers = {"Authorization": f"Bearer {api_key}"}
        self._patience_s = patience_s

    async def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        until: Callable[[Json], object] = lambda _: True,
        key: str = "",
    ) -> Json:
        """Repeats the request while it is too early (409), not answered (503), or `until` does not hold."""
        deadline, wait_s = time.monotonic() + self._patience_s, 0.02
        headers = self._headers | ({"Idempotency-Key": key} if key else {})
        while True:
            async with self._http.request(method, f"/api/v1/{path}", json=body, headers=headers) as response:
                answer = await response.json()
            if response.status in (200, 202) and until(answer["data"]):
                data: Json = answer["data"]
                return data
            if response.status not in (200, 202, 409, 503) or time.monotonic() > deadline:
                raise DemoFailed(f"{method} {path} answered {response.status}: {answer}")
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, 1)

    async def refusal(self, method: str, path: str, body: Json | None = None) -> str:
        """The code with which the request is refused."""
        async with self._http.request(method, f"/api/v1/{path}", json=body, headers=self._headers) as response:
            answer = await response.json()
        if response.ok:
            raise DemoFailed(f"{method} {path} should have been refused, and answered {answer}")
        return str(answer["errors"][0]["code"])

    async def csv_rows(self, path: str) -> AsyncIterator[dict[str, str]]:
        """Read as it arrives, a line at a time: no cell of the demo's holds a line break."""
        async with self._http.get(f"/api/v1/{path}", params={"format": "csv"}, headers=self._headers) as response:
            if response.status != 200:
                raise DemoFailed(f"GET {path} answered {response.status}: {await response.text()}")
            headings = next(csv.reader([(await response.content.readline()).decode("utf-8-sig")]))
            async for line in response.content:
                yield next(csv.DictReader([line.decode()], headings))

    async def onboard(self, path: str, name: str, status: str = "active") -> Json:
        await self.call("PUT", path, details_of(path, name))
        return await self.call("GET", path, until=lambda payee: payee["account"]["status"] == status)

    async def simulator(self, method: str, path: str, body: Json | None = None) -> Json:
        async with self._http.request(method, f"/simulator/{path}", json=body) as response:
            answer: Json = await response.json()
        if response.status != 200:
            raise DemoFailed(f"the simulator answered {response.status} to {path}: {answer}")
        return answer
