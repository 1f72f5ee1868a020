"""Refunds, reversals and wallet credits."""

import hashlib
from collections.abc import Awaitable, Callable

from splitroute_common.razorpay.caller import Handler, result_of
from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.entities import ORDER_NOTE, Entity, Refund, Transfer
from splitroute_common.razorpay.errors import Refused
from splitroute_schemas import calls
from splitroute_schemas.calls import Call, CallResult
from splitroute_schemas.events import WalletCredit
from splitroute_schemas.facts import RefundFact

# Each of these means that some refund exists, whether or not the list shows it yet.
_REFUND_EXISTS = (
    "duplicate receipt",
    "fully refunded already",
    "already been processed",
    "greater than the available amount",
    "status should be captured",
)


class RefundCalls:
    def __init__(self, razorpay: Razorpay, credit: Callable[[WalletCredit], Awaitable[bool]]) -> None:
        """`credit` passes a credit to the platform, and says whether the platform has confirmed it."""
        self._razorpay = razorpay
        self._credit = credit

    def handlers(self) -> dict[type[Call], Handler]:
        return {
            calls.ReverseTransfer: self.reverse_transfer,
            calls.CreateRefund: self.create_refund,
            calls.FetchRefund: self.fetch_refund,
            calls.FetchRefunds: self.fetch_refunds,
            calls.CreditWallet: self.credit_wallet,
        }

    async def reverse_transfer(self, order_id: str, call: calls.ReverseTransfer) -> CallResult:
        path = f"/v1/transfers/{call.transfer_id}"
        body = {"amount": call.amount_paise, "notes": {ORDER_NOTE: order_id}}
        try:
            await self._razorpay.post(f"{path}/reversals", body, Entity)
        except Refused as refusal:  # somebody may have reversed some of it already
            transfer = await self._razorpay.get(path, Transfer)
            return result_of(call, "refused", str(refusal), transfers=[transfer.fact()])
        return result_of(call)

    async def create_refund(self, order_id: str, call: calls.CreateRefund) -> CallResult:
        """Transfers are reversed one by one beforehand: what `reverse_all` does with some of them is undocumented."""
        listed = await self._refunds(call.payment_id)
        if any(fact.id not in call.known_refund_ids for fact in listed):
            return result_of(call, "deferred", "the payment has a refund that we did not know of", refunds=listed)
        body = {
            "amount": call.amount_paise,
            "speed": call.speed,
            "receipt": call.receipt,
            "notes": {ORDER_NOTE: order_id},
        }
        key = hashlib.sha256(f"{call.payment_id} {call.receipt}".encode()).hexdigest()[:32]
        try:
            path = f"/v1/payments/{call.payment_id}/refund"
            refund = await self._razorpay.post(path, body, Refund, {"X-Refund-Idempotency": key})
        except Refused as refusal:
            listed, exists = await self._refunds(call.payment_id), refusal.says(*_REFUND_EXISTS)
            return result_of(call, "refused", str(refusal), refunds=listed, refund_exists=exists)
        return result_of(call, refunds=[refund.fact()])

    async def fetch_refund(self, _: str, call: calls.FetchRefund) -> CallResult:
        refund = await self._razorpay.get(f"/v1/refunds/{call.refund_id}", Refund)
        return result_of(call, refunds=[refund.fact()])

    async def fetch_refunds(self, _: str, call: calls.FetchRefunds) -> CallResult:
        return result_of(call, refunds=await self._refunds(call.payment_id))

    async def credit_wallet(self, _: str, call: calls.CreditWallet) -> CallResult:
        return result_of(call, acknowledged=await self._credit(call.credit))

    async def _refunds(self, payment_id: str) -> list[RefundFact]:
        return [refund.fact() for refund in await self._razorpay.get_all(f"/v1/payments/{payment_id}/refunds", Refund)]
