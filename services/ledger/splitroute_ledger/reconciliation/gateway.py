"""Reads Razorpay's lists a page at a time, within a limit of rate, and tries again after a passing failure."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import date
from typing import Annotated, Any, TypeVar

import msgspec

from splitroute_common.razorpay import entities
from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.entities import Collection, Id, Paise, Word
from splitroute_common.razorpay.errors import Deferred, Refused
from splitroute_common.razorpay.lane import Lane

T = TypeVar("T")
Sleep = Callable[[float], Awaitable[None]]
Seconds = Annotated[int, msgspec.Meta(ge=0, le=10**11)]

DAY_S = 86_400
CALLS_AT_ONCE = 8

_PAGE_ITEMS = 100
_REPORT_PAGE_ROWS = 1000
# `skip` is slow when it is deep, and drifts, so a window is kept to about this many items.
_WINDOW_ITEMS = 3000
_FIRST_WINDOW_S = 3600
_WINDOW_S_MAX = 30 * DAY_S
_CALL_TIMEOUT_S = 60
_RETRY_WAITS_S = (1, 2, 4, 8, 15, 30, 60, 60)
_WITH_SETTLEMENT = "expand[]=recipient_settlement&"


class Payment(entities.Payment, kw_only=True):
    created_at: Seconds


class Refund(entities.Refund, kw_only=True):
    created_at: Seconds


class Dispute(entities.Dispute, kw_only=True):
    created_at: Seconds


class Settlement(entities.Settlement, kw_only=True):
    created_at: Seconds


class Transfer(entities.Transfer, kw_only=True):
    created_at: Seconds
    recipient_settlement_id: Id | None = None
    recipient_settlement: Settlement | None = None


class Reversal(msgspec.Struct):
    id: Id
    amount: Paise


class ReportRow(msgspec.Struct, gc=False):
    entity_id: Id
    type: str
    credit: Paise
    debit: Paise
    fee: Paise | None = None
    settlement_id: str | None = None
    settlement_utr: Word | None = None
    order_id: Word | None = None
    payment_id: Word | None = None
    dispute_id: Word | None = None
    description: str | None = None


Listed = Payment | Transfer | Refund | Dispute
_PATHS: dict[type, str] = {
    Payment: "/v1/payments",
    Transfer: "/v1/transfers",
    Refund: "/v1/refunds",
    Dispute: "/v1/disputes",
    Settlement: "/v1/settlements",
}


class Gateway:
    def __init__(self, razorpay: Razorpay, calls_per_second: float, sleep: Sleep) -> None:
        self._razorpay = razorpay
        self._lane = Lane(CALLS_AT_ONCE, calls_per_second, lambda _: None)
        self._sleep = sleep
        self.calls = 0

    async def created_between(self, kind: type[T], from_s: int, to_s: int) -> AsyncIterator[list[T]]:
        """Windows overlap, since bounds may or may not be inclusive. So an item can come twice, in any order."""
        query, width_s = _WITH_SETTLEMENT if kind is Transfer else "", _FIRST_WINDOW_S
        while from_s < to_s:
            end_s, count = min(from_s + width_s, to_s), 0
            async for page in self._pages(f"{_PATHS[kind]}?{query}from={from_s - 1}&to={end_s}&", kind):
                count += len(page)
                yield page
            fitting_s = width_s * _WINDOW_ITEMS // max(count, 1)
            from_s, width_s = end_s, max(10, min(fitting_s, 8 * width_s, _WINDOW_S_MAX))

    def paid_by(self, settlement_id: str) -> AsyncIterator[list[Transfer]]:
        return self._pages(f"/v1/transfers?{_WITH_SETTLEMENT}recipient_settlement_id={settlement_id}&", Transfer)

    def reversals_of(self, transfer_id: str) -> AsyncIterator[list[Reversal]]:
        return self._pages(f"/v1/transfers/{transfer_id}/reversals?", Reversal)

    def report(self, day: date) -> AsyncIterator[list[ReportRow]]:
        path = f"/v1/settlements/recon/combined?year={day.year}&month={day.month:02}&day={day.day:02}&"
        return self._pages(path, ReportRow, _REPORT_PAGE_ROWS)

    async def fetch(self, kind: type[T], entity_id: str) -> T | None:
        """Unlike a list, this does not lag. None if Razorpay has no such thing."""
        try:
            return await self._get(f"{_PATHS[kind]}/{entity_id}", kind)
        except Refused as refusal:
            if refusal.says("does not exist", "not a valid id"):
                return None
            raise

    async def _pages(self, path: str, item: type[T], size: int = _PAGE_ITEMS) -> AsyncIterator[list[T]]:
        page_type: Any = Collection[item]  # type: ignore[valid-type]
        skip, before = 0, None
        while True:
            items: list[T] = (await self._get(f"{path}count={size}&skip={skip}", page_type)).items
            if items == before:
                raise Refused(f"{path.partition('?')[0]} answers every page alike, so it would never end")
            yield items
            if len(items) < size:
                return
            skip, before = skip + size, items

    async def _get(self, path: str, answer: type[T]) -> T:
        waits_s = iter(_RETRY_WAITS_S)
        while True:
            await self._lane.enter(DAY_S)
            self.calls += 1
            try:
                async with asyncio.timeout(_CALL_TIMEOUT_S):
                    return await self._razorpay.get(path, answer)
            except TimeoutError:
                failure = Deferred("Razorpay did not answer in time")
            except Deferred as error:
                failure = error
            finally:
                self._lane.leave()
            if (wait_s := next(waits_s, None)) is None:
                raise failure
            await self._sleep(max(wait_s, failure.retry_after_s))
