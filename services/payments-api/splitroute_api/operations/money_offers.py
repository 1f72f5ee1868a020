"""The actions that give money away, or say who loses it. They depend on the order, and on the caller's limit."""

from collections.abc import Iterator
from itertools import product
from urllib.parse import quote

from splitroute_api.bodies.additions import BEARERS, COMPENSATION_BEARERS, PAYEE_KINDS
from splitroute_api.operations.offers import CALLER, Action, Choice, Order
from splitroute_schemas.finance import AssignDispute, Compensate, RefundPart
from splitroute_schemas.policy import Gate

# A person types the amount, so the preview is of an example. A dry run shows their own.
EXAMPLE_PAISE = 10_000

_ASKS = ("amount_paise", "reason")


def for_order(order: Order, limit_paise: int | None) -> Iterator[Action]:
    given = sum(each["amount_paise"] for name in ("partial_refunds", "compensations") for each in order.get(name, ()))
    allowed = EXAMPLE_PAISE if limit_paise is None else min(EXAMPLE_PAISE, limit_paise - given)
    if (paise := min(allowed, order.get("refundable_paise", 0))) > 0:
        # Razorpay could not refund a rest of under one rupee.
        yield _refund_part(paise - 100 if 0 < order["refundable_paise"] - paise < 100 else paise)
    if allowed > 0 and order["order_status"] in ("canceled", "failed"):
        yield _compensate(allowed)
    for dispute in order.get("disputes", ()):
        if dispute["status"] != "won":
            yield _assign_dispute(dispute["id"])


def _refund_part(paise: int) -> Action:
    def choices(who: str, _gate: Gate) -> Iterator[Choice]:
        for bearer in BEARERS:
            command = RefundPart(
                caller=CALLER, idempotency_key="", amount_paise=paise, borne_by=bearer, reason="", by=who
            )
            yield {"borne_by": bearer}, command

    path = "/orders/{}/refunds"
    return Action("refund_part", "Refund a part", "refunds:write", path, _ASKS, bool, choices, example_paise=paise)


def _compensate(paise: int) -> Action:
    def choices(who: str, _gate: Gate) -> Iterator[Choice]:
        for to, bearer in product(PAYEE_KINDS, COMPENSATION_BEARERS):
            if to != bearer:
                command = Compensate(
                    caller=CALLER, idempotency_key="", to=to, amount_paise=paise, borne_by=bearer, reason="", by=who
                )
                yield {"to": to, "borne_by": bearer}, command

    path = "/orders/{}/compensations"
    return Action("compensate", "Compensate", "refunds:write", path, _ASKS, bool, choices, example_paise=paise)


def _assign_dispute(dispute_id: str) -> Action:
    def choices(who: str, _gate: Gate) -> Iterator[Choice]:
        for bearer in BEARERS:
            yield {"borne_by": bearer}, AssignDispute(caller=CALLER, dispute_id=dispute_id, borne_by=bearer, admin=who)

    path = f"/orders/{{}}/disputes/{quote(dispute_id, safe='')}/assign"
    return Action("assign_dispute", f"Say who bears {dispute_id}", "books:write", path, (), bool, choices)
