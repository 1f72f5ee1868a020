"""The last two onboarding calls: asking for Route, and giving it a bank account."""

import re
from typing import Literal

import msgspec

from splitroute_simulator import onboarding
from splitroute_simulator.api.accounts import FORM_LOCKED, find_account
from splitroute_simulator.api.call import Body, Call
from splitroute_simulator.entities import Account, Product
from splitroute_simulator.protocol import ID_NOT_FOUND, Json, Refusal
from splitroute_simulator.world import World


class NewProduct(Body, kw_only=True):
    product_name: Literal["route"]
    tnc_accepted: bool


class Settlements(Body, kw_only=True):
    account_number: str | None = None
    ifsc_code: str | None = None
    beneficiary_name: str | None = None


class ProductUpdate(Body, kw_only=True):
    settlements: Settlements = msgspec.field(default_factory=Settlements)
    tnc_accepted: bool = True


def create(world: World, call: Call) -> Json:
    account = find_account(world, call.ids[0])
    _check_terms(accepted=call.parse(NewProduct).tnc_accepted)
    if account.product and world.switches.repeated_product_request == "refuse":
        raise Refusal("The product has already been requested for this account.")
    return onboarding.product_shape(account, onboarding.ensure_product(world, account))


def fetch(world: World, call: Call) -> Json:
    return onboarding.product_shape(*_find(world, call))


def update(world: World, call: Call) -> Json:
    account, product = _find(world, call)
    body = call.parse(ProductUpdate)
    _check_terms(accepted=body.tnc_accepted)
    _check_settlements(body.settlements)
    status = product.activation_status
    if status in ("under_review", "suspended") or (status == "activated" and not world.switches.active_bank_editable):
        raise Refusal(FORM_LOCKED)

    sent: dict[str, str] = msgspec.to_builtins(body.settlements)
    settlements = product.settlements | sent
    if status != "activated" or settlements != product.settlements:
        product.settlements = settlements
        product.bank_check_failed = False
        onboarding.review_if_complete(world, account)
    return onboarding.product_shape(account, product)


def _find(world: World, call: Call) -> tuple[Account, Product]:
    account = find_account(world, call.ids[0])
    if account.product is None or account.product.id != call.ids[1]:
        raise Refusal(ID_NOT_FOUND)
    return account, account.product


def _check_terms(*, accepted: bool) -> None:
    if not accepted:
        raise Refusal("The selected tnc accepted is invalid.", field="tnc_accepted")


def _check_settlements(bank: Settlements) -> None:
    if bank.ifsc_code is not None and not re.fullmatch(r"[A-Z]{4}0[A-Z0-9]{6}", bank.ifsc_code):
        raise Refusal("Invalid IFSC Code", field="ifsc_code")
    if bank.account_number is not None and not 5 <= len(bank.account_number) <= 20:
        raise Refusal("The account number must be between 5 and 20 characters.", field="account_number")
    if bank.beneficiary_name is not None and not bank.beneficiary_name.strip():
        raise Refusal("The beneficiary name field is required.", field="beneficiary_name")
