"""What an admin can do about an order that will not finish by itself."""

from dataclasses import dataclass

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import admin, fields
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_schemas.commands import Command, MarkManuallyRefunded, RetryRefund


@dataclass(frozen=True)
class AdminRoutes:
    engine: Engine
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("POST", "/admin/order/retry-refund/{id}", self.retry_refund, staff("refunds:retry"))
        router.add(
            "POST", "/admin/order/mark-manually-refunded/{id}", self.mark_manually_refunded, staff("refunds:request")
        )
        router.add("POST", "/orders/{id}/close-undelivered", self.close_undelivered, staff("orders:close"))

    async def retry_refund(self, call: Call) -> bytes:
        order_id, who = call.order_id(), call.principal.id
        await call.body(NO_FIELDS)
        await self.audit.record(call, "refund.retry", order_id)
        return await self._decide(order_id, RetryRefund(caller=self.engine.caller(), admin=who))

    async def mark_manually_refunded(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(admin.MANUAL_REFUND)
        who, notes = call.principal.id, fields.reason(body.notes, "notes")
        return await self._decide(order_id, MarkManuallyRefunded(caller=self.engine.caller(), admin=who, notes=notes))

    async def close_undelivered(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(admin.UNDELIVERED)
        return await self._decide(order_id, admin.closing(body, self.engine.caller(), call.principal.id))

    async def _decide(self, order_id: str, command: Command) -> bytes:
        return accepted(await self.engine.ask(order_id, command)).data
