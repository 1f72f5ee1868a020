"""A reviewer's objection to one field of an account, which stands until that field changes."""

from typing import Literal

from splitroute_simulator.entities import Account
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World

KycField = Literal[
    "legal_business_name",
    "contact_name",
    "phone",
    "profile.addresses.registered",
    "legal_info.pan",
    "legal_info.gst",
    "name",
    "kyc.pan",
    "settlements.account_number",
    "settlements.ifsc_code",
    "settlements.beneficiary_name",
]
STAKEHOLDER_FIELDS = ("name", "kyc.pan")


def raise_waiting(world: World, account: Account) -> None:
    """Objects to the values that the account has now."""
    for field in world.state.objections_by_email.pop(account.details["email"].lower(), []):
        account.refused_values[field] = _value(account, field)


def standing(account: Account) -> list[str]:
    return [field for field, refused in account.refused_values.items() if _value(account, field) == refused]


def _value(account: Account, field: str) -> object:
    settlements = account.product.settlements if account.product else {}
    known: Json = (account.stakeholder or {}) | account.details | {"settlements": settlements}
    *parents, name = field.split(".")
    for parent in parents:
        known = known.get(parent, {})
    return known.get(name)
