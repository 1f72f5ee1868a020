"""The trial's steps. Their order matters: a payment takes no transfer once it has a refund."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from splitroute_cli.trial.assumptions import Findings
from splitroute_cli.trial.sandbox import PATIENCE_S, Sandbox, Stopped, held_transfer, left_paise, status
from splitroute_common.razorpay.entities import Order, Payment, Transfer
from splitroute_common.razorpay.errors import Refused
from splitroute_common.razorpay.text import safe_text

ORDER_PAISE = 10_000
# The order carries a transfer to each account. So if a later one fails, the account is not the cause.
_RESTAURANT_PAISE, _DRIVER_PAISE = 5000, 1000
_FIRST_PAISE = 2000
_REST_PAISE = ORDER_PAISE - _RESTAURANT_PAISE - _DRIVER_PAISE - _FIRST_PAISE
# More than the rest, so it fits only if reversals make room; and with ₹10 to spare for fees.
_AFTER_REVERSAL_PAISE = 3000
_PARTIAL_REFUND_PAISE = 1000
# Not the note that names one of splitroute's orders, so that a running installation takes all this as foreign.
_NOTE = "splitroute_doctor"


@dataclass
class Trial:
    sandbox: Sandbox
    restaurant_account: str
    driver_account: str
    list_lag_s: float
    uses_order_transfers: bool
    findings: Findings = field(default_factory=Findings)
    _token: str = field(default_factory=lambda: f"doctor-{secrets.token_hex(8)}")
    _lags_s: list[float | None] = field(default_factory=list)
    _order_transfers: list[Transfer] = field(default_factory=list)

    async def create_order(self) -> None:
        shares = (self.restaurant_account, _RESTAURANT_PAISE), (self.driver_account, _DRIVER_PAISE)
        order = {"amount": ORDER_PAISE, "currency": "INR", "receipt": self._token, "notes": {_NOTE: self._token}}
        try:
            body = order | {"transfers": [held_transfer(*share) for share in shares]}
            self.sandbox.order_id = (await self.sandbox.post("/v1/orders", body, Order)).id
        except Refused as refusal:
            advice = "check that Route is on, and that both are active linked accounts of this test mode"
            raise Stopped(f"Razorpay refused the order ({safe_text(str(refusal))}): {advice}") from refusal
        refusal_text = await _refusal(self.sandbox.post("/v1/orders", order, Order))
        self.findings.note("repeated_receipt", not refusal_text, refusal_text or "a second order was accepted")

    async def await_payment(self, patience_s: float) -> None:
        payment = await self.sandbox.until(self.sandbox.paid, bool, patience_s)
        if payment is None:
            raise Stopped("the order was not paid in time: run this again, with a longer --wait if need be")
        self.sandbox.payment_id, path = payment.id, f"/v1/payments/{payment.id}"
        if payment.status == "authorized":  # refused if Razorpay's own capture comes first
            await _refusal(self.sandbox.post(f"{path}/capture", {"amount": payment.amount, "currency": "INR"}, Payment))
        payment = await self.sandbox.until(lambda: self.sandbox.get(path, Payment), lambda p: p.captured, PATIENCE_S)
        if not payment.captured:
            raise Stopped(f"{payment.id} could not be captured, and Razorpay will refund it")
        noted = payment.note(_NOTE) == self._token
        self.findings.note("payment_notes", noted, f"the payment {'has' if noted else 'lacks'} the order's note")

    def steps(self) -> list[Callable[[], Awaitable[None]]]:
        return [self._order_holds, self._payment_transfers, self._release, self._partial_refund, self._whole_refund]

    async def _order_holds(self) -> None:
        ids = await self.sandbox.until(self.sandbox.order_transfer_ids, lambda ids: len(ids) >= 2, PATIENCE_S)
        self._order_transfers = sorted([await self.sandbox.settled(each) for each in ids], key=lambda t: -t.amount)
        if len(ids) < 2:
            raise Stopped("the order lacks its transfers: check that Route is on")
        for transfer in self._order_transfers:
            if status(transfer) == "failed":
                advice = "the account must be active and a day old, and the balance must cover the transfer"
                raise Stopped(f"the transfer to {transfer.recipient} failed ({transfer.fact().error}): {advice}")
        held = all(transfer.on_hold for transfer in self._order_transfers)
        saw = "both are on hold" if held else "one is not on hold"
        self.findings.note("order_transfers_held", held, saw, avoided_by=self._source_setting())

    async def _payment_transfers(self) -> None:
        first, saw = await self._try_transfer(_FIRST_PAISE)
        self.findings.note("mixed_transfers", first is not None, saw, avoided_by=self._source_setting())
        if first is None:
            for name in ("fees_may_exceed_payment", "reversal_frees_transfer_cap"):
                self.findings.skip(name, "it needs a transfer from the payment")
            return
        rest, saw = await self._try_transfer(_REST_PAISE)
        self.findings.note("fees_may_exceed_payment", rest is not None, f"a transfer of all that was left: {saw}")
        for transfer in filter(None, (first, rest)):
            await self.sandbox.reverse(transfer)
        again, saw = await self._try_transfer(_AFTER_REVERSAL_PAISE)
        self.findings.note("reversal_frees_transfer_cap", again is not None, f"a transfer of reversed money: {saw}")

    async def _release(self) -> None:
        transfer_id = self._order_transfers[0].id
        await self.sandbox.set_hold(transfer_id, False)
        refusal = await _refusal(self.sandbox.set_hold(transfer_id, False))
        after = await self.sandbox.settled(transfer_id)
        harmless = after.on_hold is False and left_paise(after) == _RESTAURANT_PAISE
        state = f"{status(after)} and {'on hold' if after.on_hold else 'released'}"
        self.findings.note("repeated_release", harmless, f"the repeat was {refusal or 'accepted'}; it is {state}")
        await _refusal(self.sandbox.set_hold(transfer_id, True))

    async def _partial_refund(self) -> None:
        before = {transfer.id: left_paise(transfer) for transfer in await self.sandbox.transfers()}
        body = {"amount": _PARTIAL_REFUND_PAISE, "speed": "optimum"}
        key = {"X-Refund-Idempotency": self._token}
        try:
            refund = await self.sandbox.refund(body, key)
        except Refused as refusal:
            self.findings.note("partial_refund", False, _refused(refusal))
            return
        await self._time_listing("refunds", refund.id)
        refund = await self.sandbox.finished(refund)
        untouched = before == {transfer.id: left_paise(transfer) for transfer in await self.sandbox.transfers()}
        saw = f"the refund is {refund.status}, and the transfers {'are as they were' if untouched else 'changed'}"
        self.findings.note("partial_refund", untouched and refund.status != "failed", saw)
        if refund.status != "processed":
            self.findings.skip("instant_refunds", f"the refund is {refund.status}")
        else:
            speed = refund.speed_processed
            self.findings.note("instant_refunds", speed == "instant", f"it was processed at {speed} speed")
        unrefunded_paise = await self.sandbox.unrefunded_paise()
        await _refusal(self.sandbox.refund(body, key))
        once = await self.sandbox.unrefunded_paise() == unrefunded_paise
        self.findings.note("refund_idempotency", once, f"the repeat refunded {'nothing' if once else 'more'}")

    async def _whole_refund(self) -> None:
        """The driver's transfer is reversed as splitroute does it, and the others are left to `reverse_all`."""
        await self._note_payments_list()
        if refusal_text := await _refusal(self.sandbox.reverse(self._order_transfers[1])):
            self.findings.note("refund_after_reversal", False, f"the reversal was {refusal_text}")
            return
        body = {"amount": await self.sandbox.unrefunded_paise()}
        try:
            refund = await self.sandbox.refund(body | {"reverse_all": True})
        except Refused as refusal:
            self.findings.note("reverse_all", False, _refused(refusal))
            for transfer in filter(left_paise, await self.sandbox.transfers()):
                await self.sandbox.reverse(transfer)
            refund = await self.sandbox.finished(await self.sandbox.refund(body))
        else:
            refund = await self.sandbox.finished(refund)
            left = await self.sandbox.until(self._unreversed, lambda ids: not ids, PATIENCE_S / 4)
            self.findings.note("reverse_all", not left, f"it left {', '.join(left) or 'none'}")
        saw = f"the transfer was reversed, and the refund is {refund.status}"
        self.findings.note("refund_after_reversal", refund.status != "failed", saw)

    async def _unreversed(self) -> list[str]:
        return [transfer.id for transfer in await self.sandbox.transfers() if left_paise(transfer)]

    async def _note_payments_list(self) -> None:
        if not self._lags_s or self._lags_s[-1] is None:
            self.findings.skip("payment_lists_order_transfers", "the lists are not known to have caught up")
            return
        listed = self._order_transfers[0].id in await self.sandbox.listed(self._list_path("transfers"))
        self.findings.note("payment_lists_order_transfers", listed, f"it {'has' if listed else 'lacks'} them")

    async def _try_transfer(self, amount_paise: int) -> tuple[Transfer | None, str]:
        try:
            transfer = await self.sandbox.transfer(self.driver_account, amount_paise)
        except Refused as refusal:
            return None, _refused(refusal)
        if not self._lags_s:
            await self._time_listing("transfers", transfer.id)
        transfer = await self.sandbox.settled(transfer.id)
        return (None, f"failed ({transfer.fact().error})") if status(transfer) == "failed" else (transfer, "processed")

    async def _time_listing(self, kind: str, entity_id: str) -> None:
        began_s, path = self.sandbox.clock.now_s(), self._list_path(kind)
        ids = await self.sandbox.until(lambda: self.sandbox.listed(path), lambda ids: entity_id in ids, self.list_lag_s)
        self._lags_s.append(self.sandbox.clock.now_s() - began_s if entity_id in ids else None)
        if None in self._lags_s:
            self.findings.note("list_lag", False, f"a write was still missing after {self.list_lag_s:g} s")
        else:
            slowest_s = max(lag_s or 0 for lag_s in self._lags_s)
            self.findings.note("list_lag", True, f"{slowest_s:.1f} s at most, of {self.list_lag_s:g} s allowed")

    def _list_path(self, kind: str) -> str:
        return f"/v1/payments/{self.sandbox.payment_id}/{kind}"

    def _source_setting(self) -> str:
        return "" if self.uses_order_transfers else "SPLITROUTE_RESTAURANT_TRANSFER_SOURCE=payment"


async def _refusal(call: Awaitable[object]) -> str:
    """Empty if the call was accepted."""
    try:
        await call
    except Refused as refusal:
        return _refused(refusal)
    return ""


def _refused(refusal: Refused) -> str:
    return f"refused ({safe_text(str(refusal))})"
