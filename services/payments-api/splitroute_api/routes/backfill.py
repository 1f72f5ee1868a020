"""Records an answer for orders that were under way before restaurants had to give one."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from splitroute_api import queries
from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies.confirmation import enabled_from
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_cursor, start_key
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_common.database import Database
from splitroute_common.logs import log
from splitroute_schemas.commands import BackfillConfirmation
from splitroute_schemas.policy import Gate

BATCH_ORDERS = 100
# No index finds these orders, so one request reads only so far, however few it has found.
SCANNED_ROWS_MAX = 10_000
SCAN_TIMEOUT_S = 15


class _Answered(msgspec.Struct):
    answer_reason: str | None = None


_ANSWERED = msgspec.json.Decoder(_Answered)


@dataclass(frozen=True)
class BackfillRoutes:
    engine: Engine
    database: Database
    live: LiveEditor
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("POST", "/admin/confirmations/backfill", self.backfill, staff("settings:write"))

    async def backfill(self, call: Call) -> bytes:
        await call.body(NO_FIELDS)
        start, gate = start_key(call.request, ""), self.live.confirmation()
        order_ids, following = await self._batch(start, enabled_from(gate) or datetime.now(UTC))
        await self.audit.record(call, "confirmations.backfill", gate.key, after={"orders": order_ids})
        backfilled = sum(await asyncio.gather(*(self._is_backfilled(order_id, gate) for order_id in order_ids)))
        counts = {"found": len(order_ids), "backfilled": backfilled, "skipped": len(order_ids) - backfilled}
        log.info("confirmations_backfilled", admin=call.principal.id, **counts)
        return to_json(counts | {"next_cursor": key_cursor(following)})

    async def _batch(self, start: str, cutoff: datetime) -> tuple[list[str], str | None]:
        """The orders, and the key at which the next batch starts."""
        beyond = await self.database.fetch(queries.KEY_AFTER_ROWS, start, SCANNED_ROWS_MAX)
        end = beyond[0]["key"] if beyond else None
        rows = await self.database.fetch(
            queries.UNANSWERED_ORDERS, start, end, cutoff, BATCH_ORDERS + 1, timeout_s=SCAN_TIMEOUT_S
        )
        order_ids = [row["key"] for row in rows]
        return order_ids[:BATCH_ORDERS], order_ids[BATCH_ORDERS] if len(order_ids) > BATCH_ORDERS else end

    async def _is_backfilled(self, order_id: str, gate: Gate) -> bool:
        reply = await self.engine.ask(order_id, BackfillConfirmation(caller=self.engine.caller(), gate=gate))
        if reply.code == "ORDER_NOT_FOUND":  # the ledger keeps an order for longer than the engine does
            return False
        return _ANSWERED.decode(accepted(reply).data).answer_reason == "backfilled"
