"""The bodies of what happens to an order after it is placed."""

from typing import Literal, get_args

import msgspec

from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Id, TotalPaise
from splitroute_schemas.commands import Caller, Canceler, ReportRestaurantClosed

AcceptedStatus = Literal["confirmed", "processing", "handover"]
ACCEPTED_STATUSES: tuple[AcceptedStatus, ...] = get_args(AcceptedStatus)
CANCELERS: tuple[Canceler, ...] = get_args(Canceler)


class AcceptBody(Body):
    status: str | None = None


class RejectBody(Body):
    reason: str


class CancelBody(Body):
    reason: str
    by: str | None = None
    charge_paise: TotalPaise | None = None


class AssignBody(Body):
    driver_id: Id


class TakeBody(Body):
    order_id: Id


class HandoverBody(Body):
    driver_id: Id | None = None


class WalletDebitBody(Body):
    amount_paise: TotalPaise


class WalletCreditBody(Body):
    credit_id: str


class ClosedBody(Body, kw_only=True):
    driver_id: Id | None = None
    reason: str


class ClosedOrderBody(ClosedBody):
    order_id: Id


class ClosedRestaurantBody(ClosedBody):
    restaurant_id: Id
    order_id: Id | None = None


ACCEPT = msgspec.json.Decoder(AcceptBody)
REJECT = msgspec.json.Decoder(RejectBody)
CANCEL = msgspec.json.Decoder(CancelBody)
ASSIGN = msgspec.json.Decoder(AssignBody)
TAKE = msgspec.json.Decoder(TakeBody)
HANDOVER = msgspec.json.Decoder(HandoverBody)
WALLET_DEBIT = msgspec.json.Decoder(WalletDebitBody)
WALLET_CREDIT = msgspec.json.Decoder(WalletCreditBody)
CLOSED_ORDER = msgspec.json.Decoder(ClosedOrderBody)
CLOSED_RESTAURANT = msgspec.json.Decoder(ClosedRestaurantBody)


def closed_report(body: ClosedBody, caller: Caller, signed_in_driver_id: str = "") -> ReportRestaurantClosed:
    """All but the restaurant's standing."""
    driver_id = signed_in_driver_id or fields.identifier(fields.required(body.driver_id, "driver_id"), "driver_id")
    return ReportRestaurantClosed(
        caller=caller, driver_id=driver_id, reason=fields.reason(body.reason, characters_min=3)
    )
