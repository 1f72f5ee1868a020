"""What a member of staff can do to an order now. The engine tries each action on a copy, and so has the last word."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from itertools import product, zip_longest
from typing import Any, NamedTuple, get_args
from urllib.parse import quote

from splitroute_api.access.rules import Principal
from splitroute_api.engine import Engine, accepted
from splitroute_api.operations import activity_sentences, sentences
from splitroute_common.rupees import rupees
from splitroute_schemas import commands
from splitroute_schemas.codec import encode
from splitroute_schemas.commands import Bearer, Caller, Command
from splitroute_schemas.narrowing import known_part
from splitroute_schemas.operations import Foreseen, Preview, RetryNow
from splitroute_schemas.policy import Gate

Order = dict[str, Any]
# A command, with the fields of the request's body that choose it.
Choice = tuple[dict[str, Any], Command]

PREVIEW_WAIT_S = 1.5

CALLER = Caller(request_id="preview")


class Action(NamedTuple):
    """`asks` are the body's fields that a person types. `is_worth_trying` only spares the engine hopeless cases."""

    name: str
    label: str
    permission: str
    path: str
    asks: tuple[str, ...]
    is_worth_trying: Callable[[Order], bool]
    choices: Callable[[str, Gate], Iterator[Choice]]
    needs_approval: bool = False
    example_paise: int | None = None


def _cancel(_who: str, _gate: Gate) -> Iterator[Choice]:
    yield {"by": "admin"}, commands.Cancel(caller=CALLER, by="admin", reason="")


def _retry_refund(who: str, _gate: Gate) -> Iterator[Choice]:
    yield {}, commands.RetryRefund(caller=CALLER, admin=who)


def _refund_by_hand(who: str, _gate: Gate) -> Iterator[Choice]:
    yield {}, commands.MarkManuallyRefunded(caller=CALLER, admin=who, notes="")


def _close(who: str, _gate: Gate) -> Iterator[Choice]:
    for refund, pay, bearer in product((True, False), (True, False), get_args(Bearer)):
        body = {"refund_customer": refund, "pay_driver": pay, "borne_by": bearer}
        yield body, commands.CloseUndelivered(caller=CALLER, admin=who, reason="", **body)


def _retry_now(_who: str, gate: Gate) -> Iterator[Choice]:
    yield {}, RetryNow(caller=CALLER, gate=gate)


def _is_open(order: Order) -> bool:
    return order["order_status"] not in ("delivered", "canceled", "failed")


def _has_failed_refund(order: Order) -> bool:
    return any(refund["status"] == "failed" for refund in order["refunds"])


def _may_have_work(order: Order) -> bool:
    return (
        _is_open(order)
        or order["payment_status"] not in ("paid", "refunded", "refunded_to_wallet", "unpaid")
        or any(transfer["on_hold"] or transfer["status"] == "failed" for transfer in order["transfers"])
        or any(refund["status"] == "pending" for refund in order["refunds"])
        or any(not credit["credited_at"] for credit in order["wallet_credits"])
    )


ACTIONS = (
    Action("cancel", "Cancel the order", "orders:cancel", "/orders/{}/cancel", ("reason",), _is_open, _cancel),
    Action(
        "retry_refund",
        "Retry the refund",
        "refunds:retry",
        "/admin/order/retry-refund/{}",
        (),
        _has_failed_refund,
        _retry_refund,
    ),
    Action(
        "refund_by_hand",
        "Close the refund by hand",
        "refunds:request",
        "/admin/order/mark-manually-refunded/{}",
        ("notes", "amount_paise"),
        _has_failed_refund,
        _refund_by_hand,
        needs_approval=True,
    ),
    Action(
        "close_undelivered",
        "Close as undelivered",
        "orders:close",
        "/orders/{}/close-undelivered",
        ("reason",),
        _is_open,
        _close,
    ),
    Action(
        "retry_now", "Retry now", "operations:write", "/operations/orders/{}/retry-now", (), _may_have_work, _retry_now
    ),
)


def for_parked(key: str, who: Principal, parked_offset: int | None) -> list[dict[str, Any]]:
    """Any other command would only be parked too."""
    previews: dict[int | None, str] = {None: "The parked inputs are applied in order"}
    if parked_offset is not None and "inputs:drop" in who.grants:
        previews[parked_offset] = "The input that failed is dropped for good, and the rest are applied in order"
    choices = [
        {"body": {"key": key, "drop_offset": drop}, "preview": {"sentences": [said], "postings": [], "order": None}}
        for drop, said in previews.items()
    ]
    offer = _offer("resume", "Resume", "/operations/resume", (), choices)
    return [offer] if "operations:write" in who.grants else []


async def for_order(
    engine: Engine, order: Order, who: Principal, gate: Gate, more: Iterable[Action]
) -> list[dict[str, Any]]:
    tried = [
        (action, body, command)
        for action in (*ACTIONS, *more)
        if action.permission in who.grants and action.is_worth_trying(order)
        for body, command in action.choices(who.id, gate)
    ]
    if not tried:
        return []
    asked = Preview(caller=engine.caller(), commands=[encode(command) for *_, command in tried])
    reply = await engine.ask(order["id"], asked, asyncio.get_running_loop().time() + PREVIEW_WAIT_S)
    possible: dict[Action, list[dict[str, Any]]] = {}
    for (action, body, _), foreseen in zip(tried, known_part(accepted(reply).data, list[Foreseen]), strict=True):
        if not foreseen.code and (foreseen.events or foreseen.calls):
            possible.setdefault(action, []).append({"body": body, "preview": _preview(foreseen)})
    order_id = quote(order["id"], safe="")
    return [
        _offer(action.name, action.label, action.path.format(order_id), action.asks, choices)
        | {"needs_approval": action.needs_approval}
        | ({"example_paise": action.example_paise, "needs_idempotency_key": True} if action.example_paise else {})
        for action, choices in possible.items()
    ]


def _offer(name: str, label: str, path: str, asks: tuple[str, ...], choices: list[dict[str, Any]]) -> dict[str, Any]:
    path = f"/api/v1{path}"
    return {"name": name, "label": label, "path": path, "asks": asks, "needs_approval": False, "choices": choices}


def _preview(foreseen: Foreseen) -> dict[str, Any]:
    said = [sentences.of_foreseen(event.name, event.amount_paise, event.details) for event in foreseen.events]
    for (name, amount_paise), payee in zip_longest(foreseen.calls, foreseen.call_payees):
        about = " to ".join(filter(None, (rupees(amount_paise) if amount_paise else "", payee)))
        said.append(activity_sentences.of_intended_call(name) + (f" ({about})" if about else ""))
    postings = [posting for event in foreseen.events for posting in event.postings]
    return {"sentences": said, "postings": postings, "order": foreseen.order}
