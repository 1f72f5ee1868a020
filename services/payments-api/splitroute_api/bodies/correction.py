"""A payee's stored details as staff may see them, and the body that corrects some of them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Email, Text64, Text200
from splitroute_api.bodies.payee import AddressBody, BankBody, BusinessBody, PayeeBody, read_payee
from splitroute_api.refusal import invalid
from splitroute_common.personal import Profile
from splitroute_schemas.events import PayeeAccount

MASK = "••••"

_SHOWN_CHARACTERS = 4
_SHOWN_OF_MAILBOX = 2


class CorrectionBody(Body, kw_only=True):
    """A field that is absent or null stays as it is, and an empty one is cleared."""

    name: Text200 | None = None
    email: Email | None = None
    phone: Text64 | None = None
    pan: Text64 | None = None
    address: AddressBody | None = None
    bank: BankBody | None = None
    business: BusinessBody | None = None
    contact_name: Text200 | None = None

    def given(self) -> dict[str, str]:
        """By dotted name, as in `address.city`."""
        return dict(_flattened(msgspec.to_builtins(self)))


CORRECTION = msgspec.json.Decoder(CorrectionBody)


def masked(profile: Profile) -> dict[str, Any]:
    shown = _as_body(profile)
    mailbox, at, domain = profile.email.rpartition("@")
    shown["email"] = _ending(mailbox, _SHOWN_OF_MAILBOX) + at + domain if at else _ending(profile.email)
    shown["phone"], shown["pan"] = _ending(profile.phone), _ending(profile.pan)
    shown["bank"]["account_number"] = _ending(profile.bank.account_number)
    shown["business"] |= {"pan": _ending(profile.business_pan), "gstin": _ending(profile.gstin)}  # a GSTIN holds a PAN
    return shown


def merged(account: PayeeAccount, profile: Profile, corrections: dict[str, str]) -> PayeeBody:
    """The body of the PUT that would make these corrections and change nothing else."""
    body: dict[str, Any] = _as_body(profile) | {
        "push_token": profile.push_token or None,
        "vendor_id": account.vendor_id or None,
        "approved": account.approved,
        "open": account.open,
        "razorpay_account_id": account.adopt_account_id or None,
        "razorpay_product_id": account.adopt_product_id or None,
    }
    # Names that only follow `name` go on following it.
    if profile.legal_business_name == profile.name:
        body["business"]["legal_name"] = None
    by_default, _ = read_payee(account.kind, msgspec.convert(body | {"contact_name": None}, PayeeBody), lambda _: "")
    if by_default.contact_name == profile.contact_name:
        body["contact_name"] = None
    for field, value in corrections.items():
        if MASK in value:
            raise invalid(field, "is still masked: send the whole value, or leave the field out")
        group, _, name = field.rpartition(".")
        (body[group] if group else body)[name] = value
    return msgspec.convert(body, PayeeBody)


def _as_body(profile: Profile) -> dict[str, Any]:
    return {
        "name": profile.name,
        "email": profile.email,
        "phone": profile.phone,
        "pan": profile.pan,
        "address": msgspec.structs.asdict(profile.address),
        "bank": msgspec.structs.asdict(profile.bank),
        "business": {
            "legal_name": profile.legal_business_name,
            "type": profile.business_type,
            "pan": profile.business_pan,
            "gstin": profile.gstin,
        },
        "contact_name": profile.contact_name,
    }


def _ending(value: str, characters: int = _SHOWN_CHARACTERS) -> str:
    """Never more than half, lest a short value be shown whole."""
    return value and MASK + value[len(value) - min(characters, len(value) // 2) :]


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value
