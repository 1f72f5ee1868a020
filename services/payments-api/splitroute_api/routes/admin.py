"""What staff can do about an order that will not finish by itself."""

import msgspec
from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.parties import read_order
from splitroute_api.access.rules import staff
from splitroute_api.approvals.desk import Approvals, Kind
from splitroute_api.approvals.store import Approval
from splitroute_api.bodies import admin, fields
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.operations.refund_retry import MANUAL_REFUND, retry_refund
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.rupees import rupees
from splitroute_schemas.commands import Describe, MarkManuallyRefunded


class ManualRefund(msgspec.Struct, kw_only=True):
    order_id: str
    razorpay_payment_id: str
    amount_paise: int
    notes: str

    def summary(self) -> str:
        return f"Record {rupees(self.amount_paise)} as repaid by hand for order {self.order_id}: {self.notes}"


class AdminRoutes:
    def __init__(self, engine: Engine, approvals: Approvals, audit: Audit, database: Database) -> None:
        self._engine = engine
        self._approvals = approvals
        self._audit = audit
        self._database = database
        self._manual_refund = approvals.register(
            Kind(MANUAL_REFUND, "refunds:approve", ManualRefund, ManualRefund.summary, self._mark_refunded)
        )

    def add_to(self, router: Router) -> None:
        router.add("POST", "/admin/order/retry-refund/{id}", self.retry_refund, staff("refunds:retry"))
        router.add("POST", "/admin/order/mark-manually-refunded/{id}", self.request_manual, staff("refunds:request"))
        router.add("POST", "/orders/{id}/close-undelivered", self.close_undelivered, staff("orders:close"))

    async def retry_refund(self, call: Call) -> bytes:
        order_id, _ = call.order_id(), await call.body(NO_FIELDS)
        await self._audit.record_order(call, "refund.retry", order_id, {"payment_status": "refund_pending"})
        return await retry_refund(self._engine, self._database, order_id, call.principal.id)

    async def close_undelivered(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(admin.UNDELIVERED)
        command = admin.closing(body, self._engine.caller(), call.principal.id)
        asked = {name: getattr(command, name) for name in body.__struct_fields__}
        await self._audit.record_order(call, "order.close-undelivered", order_id, {"order_status": "failed"} | asked)
        return accepted(await self._engine.ask(order_id, command)).data

    async def request_manual(self, call: Call) -> web.Response:
        order_id, body = call.order_id(), await call.body(admin.MANUAL_REFUND)
        notes = fields.reason(body.notes, "notes")
        order = read_order(accepted(await self._engine.ask(order_id, Describe(caller=self._engine.caller()))).data)
        latest = {refund["razorpay_payment_id"]: refund for refund in order["refunds"] if refund["receipt"]}
        failed = [payment_id for payment_id, refund in latest.items() if _is_unpaid(refund)]
        if not failed:
            raise Refusal(409, "REFUND_NOT_FAILED", "the order has no failed refund")
        payment_id = order["razorpay_payment_id"] if order["razorpay_payment_id"] in failed else failed[0]
        # It may be less, if Razorpay has since refunded a part. The engine checks it to the paisa on approval.
        # Partial refunds that queued behind the failed one are repaid with it.
        queued_paise = order.get("refund_owed_paise", 0) if payment_id == order["razorpay_payment_id"] else 0
        if not 0 < body.amount_paise <= (failed_paise := max(latest[payment_id]["amount_paise"], queued_paise)):
            raise Refusal(409, "AMOUNT_CHANGED", f"the failed refund is of {failed_paise} paise", "amount_paise")
        refund = ManualRefund(
            order_id=order_id, razorpay_payment_id=payment_id, amount_paise=body.amount_paise, notes=notes
        )
        before = {"payment_status": order["payment_status"]}
        return await self._approvals.request(call, self._manual_refund, order_id, refund, refund, before)

    async def _mark_refunded(self, approval: Approval, refund: ManualRefund) -> bytes:
        command = MarkManuallyRefunded(
            caller=self._engine.caller(),
            admin=approval.requested_by,
            approved_by=approval.decided_by or "",
            notes=refund.notes,
            payment_id=refund.razorpay_payment_id,
            amount_paise=refund.amount_paise,
        )
        return accepted(await self._engine.ask(refund.order_id, command)).data


def _is_unpaid(refund: dict[str, object]) -> bool:
    return refund["status"] == "failed" and refund["refund_method"] == "original"
