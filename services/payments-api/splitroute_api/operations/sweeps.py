"""Finds work that is due and prods it. Timers do the same work unasked, so a sweep is never needed, and never harms."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.dry_run import is_dry_run
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_cursor, start_key
from splitroute_api.http.parameters import number
from splitroute_api.http.router import Router
from splitroute_api.operations.remedies import Remedies
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.host import Host
from splitroute_common.logs import log
from splitroute_schemas.operations import Pausable

PAGE_ORDERS = 100
# Time for the agents to read the end of a pause.
_WAKE_AFTER_S = 1

# Each takes the first key, and gives keys in order. The engine knows each order's own deadline, and judges by that.
_UNANSWERED = """
WITH waiting AS MATERIALIZED (SELECT key FROM orders WHERE awaits_answer AND key >= $1)
SELECT key FROM waiting ORDER BY key LIMIT $2
"""
_RELEASES_DUE = """
SELECT DISTINCT key FROM holds, LATERAL (SELECT order_status FROM orders WHERE key = holds.key OFFSET 0) placed
WHERE key >= $1
    AND (order_status IN ('delivered', 'failed') OR (order_status = 'picked_up' AND party ^@ 'restaurants/'))
ORDER BY key LIMIT $2
"""
_REFUNDS_DUE = "SELECT key FROM orders WHERE refund_pending_since IS NOT NULL AND key >= $1 ORDER BY key LIMIT $2"
_SWEEPS = {
    "cancel-unanswered-orders": _UNANSWERED,
    "sweep-transfer-releases": _RELEASES_DUE,
    "sweep-refunds": _REFUNDS_DUE,
}
_HELD_BACK_BY = {"releases": _RELEASES_DUE, "refunds": _REFUNDS_DUE}

_MATCH_AGAIN = """
WITH waiting AS MATERIALIZED (
    SELECT digest FROM unmatched_webhooks
    WHERE routed_at IS NULL AND NOT is_foreign AND received_at <= now() - $1 * interval '1 minute'
), owned AS MATERIALIZED (
    SELECT DISTINCT digest, key FROM waiting JOIN webhook_owner_ids USING (digest),
        LATERAL (SELECT key FROM gateway_ids WHERE gateway_id = webhook_owner_ids.gateway_id OFFSET 0) owners
), routed AS (INSERT INTO webhook_routes (digest, key) SELECT * FROM owned WHERE NOT $2 ON CONFLICT DO NOTHING)
SELECT (SELECT count(*) FROM waiting), (SELECT count(DISTINCT digest) FROM owned)
"""


class _Status(msgspec.Struct):
    order_status: str


@dataclass(frozen=True)
class Sweeps:
    host: Host
    database: Database
    audit: Audit
    remedies: Remedies

    def add_to(self, router: Router) -> None:
        write = staff("operations:write")
        router.add("POST", "/operations/sweeps/sweep-webhooks", self.webhooks, write)
        for name in _SWEEPS:
            router.add("POST", f"/operations/sweeps/{name}", partial(self.orders, name), write)

    async def webhooks(self, call: Call) -> bytes:
        minutes, dry_run = number(call.request, "minutes", 2, 0, 1_000_000), await self._begin(call, "sweep-webhooks")
        [(found, matched)] = await self.database.fetch(_MATCH_AGAIN, minutes, dry_run, timeout_s=15)
        queued = 0 if dry_run else matched
        return to_json({"found": found, "queued": queued, "unmatched": found - matched, "next_cursor": None})

    async def orders(self, name: str, call: Call) -> bytes:
        start, dry_run = start_key(call.request, ""), await self._begin(call, name)
        keys, following = await self._page(_SWEEPS[name], start)
        statuses = Counter([] if dry_run else await asyncio.gather(*map(self._prod, keys)))
        counts: dict[str, Any] = {
            "found": len(keys),
            "prodded": statuses.total() - statuses[""],
            "failed": statuses[""],
        }
        if _SWEEPS[name] is _UNANSWERED:
            counts["canceled"] = statuses["canceled"]
        return to_json(counts | {"next_cursor": key_cursor(following)})

    def wake(self, lane: Pausable) -> None:
        """Prods what a pause held back. If this is cut short, each order still tries again within five minutes."""
        self.host.spawn(self._wake(_HELD_BACK_BY[lane]))

    async def _wake(self, statement: str) -> None:
        await asyncio.sleep(_WAKE_AFTER_S)
        start: str | None = ""
        try:
            while start is not None:
                keys, start = await self._page(statement, start)
                await asyncio.gather(*map(self._prod, keys))
        except DATABASE_FAILURES as error:
            log.warning("database_unavailable", error=str(error))

    async def _begin(self, call: Call, name: str) -> bool:
        """Whether it is a dry run."""
        await call.body(NO_FIELDS)
        if not (dry_run := is_dry_run(call)):
            await self.audit.record(call, "sweep.run", f"sweeps/{name}")
        return dry_run

    async def _page(self, statement: str, start: str) -> tuple[list[str], str | None]:
        keys = [row["key"] for row in await self.database.fetch(statement, start, PAGE_ORDERS + 1, timeout_s=15)]
        return keys[:PAGE_ORDERS], keys[PAGE_ORDERS] if len(keys) > PAGE_ORDERS else None

    async def _prod(self, key: str) -> str:
        """The order's status afterwards, or nothing if the engine refused or did not answer."""
        try:
            return msgspec.json.decode(await self.remedies.retry_now(key), type=_Status).order_status
        except Refusal:
            return ""
