"""The bodies of what an admin does."""

import re
from typing import get_args

import msgspec

from splitroute_api.bodies import fields, spelling
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Text64, TotalPaise
from splitroute_api.refusal import invalid
from splitroute_schemas.commands import Bearer, Caller, CloseUndelivered

_BEARERS: tuple[Bearer, ...] = get_args(Bearer)


class ManualRefundBody(Body):
    notes: str
    amount_paise: TotalPaise


class UndeliveredBody(Body):
    reason: str
    refund_customer: bool
    pay_driver: bool
    borne_by: str | None = None


class BankDecisionBody(Body):
    bank_last4: Text64


MANUAL_REFUND = msgspec.json.Decoder(ManualRefundBody)
UNDELIVERED = msgspec.json.Decoder(UndeliveredBody)
BANK_DECISION = msgspec.json.Decoder(BankDecisionBody)


def closing(body: UndeliveredBody, caller: Caller, admin: str) -> CloseUndelivered:
    return CloseUndelivered(
        caller=caller,
        admin=admin,
        reason=fields.reason(body.reason),
        refund_customer=body.refund_customer,
        pay_driver=body.pay_driver,
        borne_by=fields.choice(body.borne_by or "platform", _BEARERS, "borne_by"),
    )


def bank_last4(body: BankDecisionBody) -> str:
    if not re.fullmatch("[A-Z0-9]{4}", last4 := spelling.code(body.bank_last4)):
        raise invalid("bank_last4", "must be the last 4 characters of the new account number")
    return last4
