"""Orders with a long history: a hundred refunds, or the same news over and over."""

import asyncio
import hmac
import json
import statistics
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from cpu import settled
from dev_stack import require

from integration.waiting import eventually
from interface_timings.desk import Desk, Timing, timed
from splitroute_cli.demo.platform import Platform

REFUNDED = "many-refunds"

_REFUND_PAISE = 200
_MEDIAN_OF = 5
_WEBHOOKS_AT_ONCE = 50


async def refunds(desk: Desk, count: int) -> AsyncIterator[Timing]:
    """One after the other, so that the last meets all that the others left."""
    await desk.delivered(REFUNDED)
    path, platform = f"orders/{REFUNDED}", Platform(desk.platform.http, desk.dev.api_key)
    body = {"amount_paise": _REFUND_PAISE, "borne_by": "restaurant", "reason": "An item was missing"}
    answers_s, refunds_s, reads_s = [], [], []
    for number in range(1, count + 1):
        _, answer_s = await timed(platform.call("POST", f"{path}/refunds", body, key=f"refund-{number}"))
        read = partial(desk.platform.call, "GET", path)
        _, refund_s = await timed(eventually(read, partial(_has_refunds, number), 60, lambda _: 0.02))
        answers_s.append(answer_s)
        refunds_s.append(answer_s + refund_s)
        reads_s.append((await timed(read()))[1])
    made = [refund["amount"] for refund in (await desk.platform.records())["refunds"]]
    require(made == [_REFUND_PAISE] * count, f"Razorpay has {len(made)} refunds of {sum(made)} paise in all")
    for name, seconds in (("its answer", answers_s), ("until it is processed", refunds_s), ("the order", reads_s)):
        yield Timing(f"Partial refund: {name}", "first", statistics.median(seconds[:_MEDIAN_OF]))
        yield Timing(f"Partial refund: {name}", f"{count}th", statistics.median(seconds[-_MEDIAN_OF:]))


def _has_refunds(count: int, order: dict[str, Any]) -> bool:
    return sum(event["name"] == "refund_processed" for event in order["timeline"] or ()) == count


async def repeated_webhooks(desk: Desk, many: int) -> AsyncIterator[Timing]:
    for ids in ("one event id", "new ids"):
        for count in (many // 10, many):
            order_id = f"repeats-{ids[:3]}-{count}"
            payment_id = (await desk.delivered(order_id))["razorpay_payment_id"]
            [payment] = [each for each in (await desk.platform.records())["payments"] if each["id"] == payment_id]
            body = json.dumps({"event": "payment.captured", "payload": {"payment": {"entity": payment}}}).encode()
            event_ids = (f"{order_id}-{number if ids == 'new ids' else 0}" for number in range(count))
            await settled(desk.dev.pid)
            repeating = _repeat(desk, order_id, body, event_ids)
            for timing in await desk.timed_with_cpu(f"Repeated webhook, {ids}: to the engine", f"{count:,}", repeating):
                yield timing
            page = await desk.admin.get(f"operations/orders/{order_id}", partial(_names, f"{order_id}-0"))
            order = await desk.platform.call("GET", f"orders/{order_id}")
            captures = sum(event["name"] == "payment_captured" for event in order["timeline"])
            require(captures == 1 and not page["attention"], f"{order_id} was changed by a repeated webhook")
            _, seconds = await timed(desk.admin.call("GET", f"operations/orders/{order_id}"))
            yield Timing(f"Repeated webhook, {ids}: the order page", f"{count:,}", seconds)


def _names(event_id: str, page: object) -> bool:
    return event_id in str(page)


async def _repeat(desk: Desk, order_id: str, body: bytes, event_ids: Iterator[str]) -> None:
    signature = hmac.digest(desk.dev.env["RAZORPAY_WEBHOOK_SECRET"].encode(), body, "sha256").hex()

    async def send_in_turn() -> None:
        for event_id in event_ids:
            headers = {"X-Razorpay-Signature": signature, "X-Razorpay-Event-Id": event_id}
            async with desk.platform.http.post("/api/v1/payment/webhook/razorpay", data=body, headers=headers) as sent:
                require(sent.status == 200 and (await sent.json())["data"]["handled"], "A webhook was not taken")

    await asyncio.gather(*(send_in_turn() for _ in range(_WEBHOOKS_AT_ONCE)))
    # The engine answers this only after the webhooks ahead of it.
    await desk.platform.call("POST", f"orders/{order_id}/delivered")
