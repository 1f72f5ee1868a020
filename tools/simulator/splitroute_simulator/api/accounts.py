"""The first two onboarding calls: a linked account and its stakeholder."""

import re
from typing import Annotated, Literal

import msgspec

from splitroute_simulator import onboarding, shapes
from splitroute_simulator.api.call import Body, Call, check_notes
from splitroute_simulator.entities import Account
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.world import World

FORM_LOCKED = "Merchant activation form has been locked for editing by admin"
BUSINESS_TYPES = (
    "individual",
    "proprietorship",
    "partnership",
    "llp",
    "private_limited",
    "public_limited",
    "trust",
    "society",
    "ngo",
    "educational_institutes",
    "not_yet_registered",
    "other",
)

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Email = Annotated[str, msgspec.Meta(pattern=r"^[^@\s]+@[^@\s]+\.[^@\s]+$", max_length=254)]
_Pan = Annotated[str, msgspec.Meta(pattern=r"^[A-Z]{5}[0-9]{4}[A-Z]$")]


class Address(Body, kw_only=True):
    street1: _Text
    street2: _Text
    city: _Text
    state: _Text
    postal_code: str | int
    country: _Text


class Addresses(Body, kw_only=True):
    registered: Address
    operation: Address | None = None


class Profile(Body, kw_only=True):
    category: _Text
    subcategory: _Text
    addresses: Addresses
    business_model: str | None = None


class LegalInfo(Body, kw_only=True):
    pan: _Pan | None = None
    gst: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{2}[A-Z0-9]{13}$")] | None = None


class NewAccount(Body, kw_only=True):
    type: Literal["route"]
    email: _Email
    phone: str | int
    legal_business_name: str
    business_type: str
    profile: Profile
    contact_name: str | None = None
    customer_facing_business_name: str | None = None
    reference_id: str | None = None
    legal_info: LegalInfo | None = None
    notes: Json = msgspec.field(default_factory=dict)


class Kyc(Body, kw_only=True):
    pan: _Pan


class NewStakeholder(Body, kw_only=True):
    name: _Text
    email: _Email
    kyc: Kyc | None = None
    phone: Json | None = None
    addresses: Json | None = None
    relationship: Json | None = None
    percentage_ownership: float | None = None
    notes: Json = msgspec.field(default_factory=dict)


def find_account(world: World, account_id: str) -> Account:
    if account_id not in world.state.accounts.by_id:
        raise Refusal("Linked account does not exist", reason="linked_account_id_does_not_exist")
    return world.state.accounts[account_id]


def create(world: World, call: Call) -> Json:
    body = call.parse(NewAccount)
    details = checked_details(body)
    if existing_id := world.state.account_id_by_email.get(body.email.lower()):
        raise Refusal(f"Merchant email already exists for account - {existing_id.removeprefix('acc_')}", field="email")
    account = Account(id=world.new_id("acc_"), created_at=world.now, notes=body.notes, details=details)
    world.state.accounts.add(account)
    world.state.account_id_by_email[body.email.lower()] = account.id
    return onboarding.account_shape(world, account)


def fetch(world: World, call: Call) -> Json:
    return onboarding.account_shape(world, find_account(world, call.ids[0]))


def create_stakeholder(world: World, call: Call) -> Json:
    account = find_account(world, call.ids[0])
    body = call.parse(NewStakeholder)
    if account.stakeholder is not None:
        raise Refusal("Stakeholders cannot be more than one for Route product.")
    check_stakeholder(body)
    account.stakeholder = {
        "id": world.new_id("sth_"),
        "entity": "stakeholder",
        **msgspec.to_builtins(body),
        "notes": shapes.notes(body.notes),
    }
    if account.activation_status == "needs_clarification":
        onboarding.review_if_complete(world, account)
    return account.stakeholder


def list_stakeholders(world: World, call: Call) -> Json:
    stakeholder = find_account(world, call.ids[0]).stakeholder
    return shapes.collection([stakeholder] if stakeholder else [])


def check_stakeholder(body: NewStakeholder) -> None:
    check_notes(body.notes)
    if body.kyc and not _is_personal(body.kyc.pan):
        raise Refusal("The pan field is invalid.", field="kyc.pan")


def checked_details(body: NewAccount) -> Json:
    if body.business_type not in BUSINESS_TYPES:
        raise Refusal(f"Invalid business type: {body.business_type}", field="business_type")
    if not re.fullmatch(r"\+?[0-9]{8,15}", str(body.phone)):
        raise Refusal("The phone must be between 8 and 15 digits.", field="phone")
    if not 4 <= len(body.legal_business_name) <= 200:
        raise Refusal("The legal business name must be between 4 and 200 characters.", field="legal_business_name")
    if body.contact_name is not None:
        if not 4 <= len(body.contact_name) <= 255:
            raise Refusal("The contact name must be between 4 and 255 characters.", field="contact_name")
        if not re.fullmatch(r"[A-Za-z0-9 ]+", body.contact_name):
            raise Refusal("The name may only contain alphabets, digits and spaces", field="contact_name")
    if body.reference_id is not None:
        if len(body.reference_id) < 3:
            raise Refusal("The code must be at least 3 characters.", field="reference_id")
        if not re.fullmatch(r"[A-Za-z0-9._-]{3,20}", body.reference_id):
            raise Refusal("The code format is invalid.", field="reference_id")
    if body.legal_info and body.legal_info.pan and _is_personal(body.legal_info.pan):
        raise Refusal(f"The company pan field is invalid for business type: {body.business_type}", field="pan")
    check_notes(body.notes)
    details: Json = msgspec.to_builtins(body)
    details.pop("notes", None)
    return details | {"phone": str(body.phone)}


def _is_personal(pan: str) -> bool:
    return pan[3] == "P"
