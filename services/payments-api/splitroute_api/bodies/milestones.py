"""The bodies of what happens to an order after it is placed."""

from typing import Literal, get_args

import msgspec

from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Id, TotalPaise
from splitroute_schemas.commands import Canceler

AcceptedStatus = Literal["confirmed", "processing", "handover"]
ACCEPTED_STATUSES: tuple[AcceptedStatus, ...] = get_args(AcceptedStatus)
CANCELERS: tuple[Canceler, ...] = get_args(Canceler)


class AcceptBody(Body):
    status: str | None = None


class RejectBody(Body):
    reason: str


class CancelBody(Body):
    by: str
    reason: str


class AssignBody(Body):
    driver_id: Id


class HandoverBody(Body):
    driver_id: Id | None = None


class WalletDebitBody(Body):
    amount_paise: TotalPaise


ACCEPT = msgspec.json.Decoder(AcceptBody)
REJECT = msgspec.json.Decoder(RejectBody)
CANCEL = msgspec.json.Decoder(CancelBody)
ASSIGN = msgspec.json.Decoder(AssignBody)
HANDOVER = msgspec.json.Decoder(HandoverBody)
WALLET_DEBIT = msgspec.json.Decoder(WalletDebitBody)
