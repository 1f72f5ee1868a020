"""The calls that the trial makes, and a record of what they made, so that all of it can be undone."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.entities import Collection, Entity, Order, Payment, Refund, Transfer
from splitroute_common.razorpay.errors import Deferred, OutcomeUnknown, RazorpayError
from splitroute_common.razorpay.text import safe_text

T = TypeVar("T")

PATIENCE_S = 120
_CALL_TIMEOUT_S = 30
_ATTEMPTS_MAX = 4
_POLL_S_MAX = 3
_UNDER_WAY = ("created", "pending")


class Clock(NamedTuple):
    now_s: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class Stopped(Exception):
    """The trial cannot go on. The message says what to do."""


class RefundedPayment(Payment, kw_only=True):
    amount_refunded: int | None = None


class Sandbox:
    def __init__(self, razorpay: Razorpay, clock: Clock) -> None:
        self._razorpay = razorpay
        self.clock = clock
        self.order_id = ""
        self.payment_id = ""
        self._transfer_ids: list[str] = []
        self._unsure = False

    async def get(self, path: str, answer: type[T]) -> T:
        return await self._call(lambda: self._razorpay.get(path, answer))

    async def post(self, path: str, body: object, answer: type[T], headers: dict[str, str] | None = None) -> T:
        return await self._call(lambda: self._razorpay.post(path, body, answer, headers))

    async def until(self, look: Callable[[], Awaitable[T]], done: Callable[[T], object], patience_s: float) -> T:
        """The last look, whether or not it was `done`."""
        deadline_s, pause_s = self.clock.now_s() + patience_s, 0.1
        while not done(seen := await look()) and self.clock.now_s() < deadline_s:
            await self.clock.sleep(min(pause_s, max(deadline_s - self.clock.now_s(), 0.01)))
            pause_s = min(2 * pause_s, _POLL_S_MAX)
        return seen

    async def listed(self, path: str) -> list[str]:
        return [item.id for item in (await self.get(f"{path}?count=100", Collection[Entity])).items]

    async def paid(self) -> Payment | None:
        payments = await self.get(f"/v1/orders/{self.order_id}/payments", Collection[Payment])
        return next((payment for payment in payments.items if payment.status in ("authorized", "captured")), None)

    async def order_transfer_ids(self) -> list[str]:
        order = await self.get(f"/v1/orders/{self.order_id}?expand[]=transfers", Order)
        return [fact.id for fact in order.transfer_facts()]

    async def transfer(self, account_id: str, amount_paise: int) -> Transfer:
        body = {"transfers": [held_transfer(account_id, amount_paise)]}
        try:
            made = await self.post(f"/v1/payments/{self.payment_id}/transfers", body, Collection[Transfer])
        except asyncio.CancelledError:  # Ctrl-C loses the answer as surely as a timeout does
            self._unsure = True
            raise
        if not made.items:
            raise Stopped("Razorpay's answer to a transfer held none")
        self._transfer_ids.append(made.items[0].id)
        return made.items[0]

    async def settled(self, transfer_id: str) -> Transfer:
        """Once it has been processed, or has failed."""
        path = f"/v1/transfers/{transfer_id}"
        transfer = await self.until(lambda: self.get(path, Transfer), lambda t: status(t) not in _UNDER_WAY, PATIENCE_S)
        if status(transfer) in _UNDER_WAY:
            raise Stopped(f"{transfer_id} is still {status(transfer)} after {PATIENCE_S} s: try again later")
        return transfer

    async def set_hold(self, transfer_id: str, on_hold: bool) -> Transfer:
        path = f"/v1/transfers/{transfer_id}"
        return await self._call(lambda: self._razorpay.patch(path, {"on_hold": on_hold}, Transfer))

    async def reverse(self, transfer: Transfer) -> None:
        await self.post(f"/v1/transfers/{transfer.id}/reversals", {"amount": left_paise(transfer)}, Entity)

    async def refund(self, body: dict[str, Any], headers: dict[str, str] | None = None) -> Refund:
        return await self.post(f"/v1/payments/{self.payment_id}/refund", body, Refund, headers)

    async def finished(self, refund: Refund) -> Refund:
        """It may still be pending."""
        path = f"/v1/refunds/{refund.id}"
        return await self.until(lambda: self.get(path, Refund), lambda r: r.status not in _UNDER_WAY, PATIENCE_S)

    async def unrefunded_paise(self) -> int:
        payment = await self.get(f"/v1/payments/{self.payment_id}", RefundedPayment)
        return payment.amount - (payment.amount_refunded or 0) if payment.status == "captured" else 0

    async def transfers(self) -> list[Transfer]:
        listed = await self.listed(f"/v1/payments/{self.payment_id}/transfers")
        ids = dict.fromkeys([*await self.order_transfer_ids(), *self._transfer_ids, *listed])
        return [await self.get(f"/v1/transfers/{transfer_id}", Transfer) for transfer_id in ids]

    async def clean_up(self, list_lag_s: float) -> list[str]:
        """Reverses and refunds what is left. Returns what it could not."""
        left = []
        try:
            if self.order_id and not self.payment_id and (payment := await self.paid()):
                self.payment_id = payment.id
            if not self.payment_id:
                return []
            if self._unsure:  # a transfer whose answer was lost can be found only in a list
                await self.clock.sleep(list_lag_s)
            for transfer in await self.transfers():
                left += await self._take_back(transfer)
            if amount_paise := await self.unrefunded_paise():
                await self.refund({"amount": amount_paise})
        except RazorpayError as error:
            left.append(f"reverse and refund {self.payment_id or self.order_id} by hand: {safe_text(str(error))}")
        return left

    async def _take_back(self, transfer: Transfer) -> list[str]:
        try:
            transfer = await self.settled(transfer.id)
            if left_paise(transfer):
                await self.reverse(transfer)
        except (RazorpayError, Stopped) as error:
            return [f"reverse {transfer.id} by hand: {safe_text(str(error))}"]
        if status(transfer) == "failed" and transfer.source == self.order_id:
            return [f"Razorpay may try {transfer.id} again in the next days: if it does, reverse it by hand"]
        return []

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T:
        """Only a call that is known to have moved nothing is sent again."""
        for attempt in range(1, _ATTEMPTS_MAX):
            with suppress(Deferred):
                return await self._once(call)
            await self.clock.sleep(attempt)
        return await self._once(call)

    async def _once(self, call: Callable[[], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(_CALL_TIMEOUT_S):
                return await call()
        except (OutcomeUnknown, TimeoutError) as error:
            self._unsure = True
            raise OutcomeUnknown(str(error) or f"Razorpay did not answer in {_CALL_TIMEOUT_S} s") from error


def held_transfer(account_id: str, amount_paise: int) -> dict[str, Any]:
    return {"account": account_id, "amount": amount_paise, "currency": "INR", "on_hold": True}


def status(transfer: Transfer) -> str:
    return transfer.status or transfer.transfer_status or "pending"


def left_paise(transfer: Transfer) -> int:
    """What is with the linked account."""
    return 0 if status(transfer) == "failed" else transfer.amount - (transfer.amount_reversed or 0)
