"""The bodies that add to an order's money: a partial refund, a compensation and a tip."""

from typing import Literal, get_args

import msgspec

from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Id, TotalPaise
from splitroute_api.refusal import invalid
from splitroute_schemas.events import PayeeKind, Wallet
from splitroute_schemas.finance import BorneBy

BEARERS: tuple[BorneBy, ...] = get_args(BorneBy)
COMPENSATION_BEARERS: tuple[Literal["platform", "restaurant"], ...] = ("platform", "restaurant")
PAYEE_KINDS: tuple[PayeeKind, ...] = get_args(PayeeKind)
WALLETS: tuple[Wallet, ...] = get_args(Wallet)


class RefundBody(Body):
    amount_paise: TotalPaise
    borne_by: str
    reason: str


class CompensationBody(Body, kw_only=True):
    to: str
    driver_id: Id | None = None
    amount_paise: TotalPaise
    borne_by: str | None = None
    reason: str


class TipBody(Body):
    amount_paise: TotalPaise
    wallet: str | None = None


REFUND = msgspec.json.Decoder(RefundBody)
COMPENSATION = msgspec.json.Decoder(CompensationBody)
TIP = msgspec.json.Decoder(TipBody)


def amount(paise: int) -> int:
    if not 0 < paise <= fields.AMOUNT_PAISE_MAX:
        raise invalid("amount_paise", f"must be from 1 to {fields.AMOUNT_PAISE_MAX}")
    return paise


def bearer(typed: str) -> BorneBy:
    return fields.choice("_".join(typed.replace("-", " ").split()), BEARERS, "borne_by")
