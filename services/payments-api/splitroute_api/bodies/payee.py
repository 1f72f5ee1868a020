"""The body that describes a restaurant or a driver."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from splitroute_api.bodies import fields, kyc, spelling
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Email, Id, Text64, Text120, Text200
from splitroute_api.refusal import Refusal
from splitroute_common.personal import Address, Bank, Private, Profile
from splitroute_schemas.commands import PayeeDetails
from splitroute_schemas.events import PayeeKind

_DEFAULT_BUSINESS_TYPES = {"restaurant": "proprietorship", "driver": "individual"}


class AddressBody(Body, kw_only=True):
    street: Text200 | None = None
    city: Text120 | None = None
    state: Text64 | None = None
    postal_code: Text64 | None = None


class BankBody(Body, kw_only=True):
    account_number: Text64 | None = None
    ifsc: Text64 | None = None
    beneficiary_name: Text120 | None = None


class BusinessBody(Body, kw_only=True):
    legal_name: Text200 | None = None
    type: Text64 | None = None
    pan: Text64 | None = None
    gstin: Text64 | None = None


class PayeeBody(Body, kw_only=True):
    name: Text200 | None = None
    email: Email | None = None
    phone: Text64 | None = None
    push_token: Annotated[str, msgspec.Meta(max_length=4096)] | None = None
    pan: Text64 | None = None
    address: AddressBody | None = None
    bank: BankBody | None = None
    business: BusinessBody | None = None
    contact_name: Text200 | None = None
    vendor_id: Id | None = None
    approved: bool = True
    open: bool = True
    razorpay_account_id: Text64 | None = None
    razorpay_product_id: Text64 | None = None


PAYEE = msgspec.json.Decoder(PayeeBody)


def read_payee(kind: PayeeKind, body: PayeeBody, reference: Callable[[Private], str]) -> tuple[Profile, PayeeDetails]:
    """The personal data to save, and what the engine may know. `reference` stands in for the personal parts."""
    account_id = fields.razorpay_id(body.razorpay_account_id, "acc_", "razorpay_account_id")
    product_id = fields.razorpay_id(body.razorpay_product_id, "acc_prd_", "razorpay_product_id")
    if product_id and not account_id:
        message = "razorpay_account_id is required with razorpay_product_id"
        raise Refusal(422, "MISSING_FIELD", message, "razorpay_account_id")
    profile = _profile(kind, body)
    known_type = profile.business_type in kyc.BUSINESS_TYPES
    number = profile.bank.account_number
    return profile, PayeeDetails(
        name=profile.name,
        vendor_id=fields.optional_identifier(body.vendor_id, "vendor_id"),
        approved=body.approved,
        open=body.open,
        business_type=profile.business_type if known_type else _DEFAULT_BUSINESS_TYPES[kind],
        profile_ref=reference(profile),
        bank_ref="" if profile.bank == Bank() else reference(profile.bank),
        bank_last4=number[-4:] if kyc.ACCOUNT_NUMBER.fullmatch(number) else "",
        problem="; ".join(kyc.adoption_problems(profile) if account_id else kyc.problems(profile)),
        adopt_account_id=account_id,
        adopt_product_id=product_id,
        has_pan=bool(profile.pan or profile.business_pan),
    )


def _profile(kind: PayeeKind, body: PayeeBody) -> Profile:
    business, bank = body.business or BusinessBody(), _bank(body.bank or BankBody())
    name, phone = _words(body.name, "name"), fields.text(body.phone, "phone")
    legal_name = _words(business.legal_name, "business.legal_name") or name
    contact_name = fields.text(body.contact_name, "contact_name")
    pan, business_pan = _sorted_pans(_code(body.pan, "pan"), _code(business.pan, "business.pan"))
    return Profile(
        name=name,
        email=fields.text(body.email, "email"),
        phone=spelling.indian_phone(phone) or phone,
        pan=pan,
        address=_address(body.address or AddressBody()),
        bank=bank,
        legal_business_name=legal_name,
        business_type=fields.text(business.type, "business.type").lower() or _DEFAULT_BUSINESS_TYPES[kind],
        contact_name=_contact_name([contact_name] if contact_name else [name, legal_name, bank.beneficiary_name]),
        business_pan=business_pan,
        gstin=_code(business.gstin, "business.gstin"),
        push_token=fields.text(body.push_token, "push_token") or msgspec.UNSET,
    )


def _address(address: AddressBody) -> Address:
    return Address(
        street=_words(address.street, "address.street"),
        city=_words(address.city, "address.city"),
        state=_words(address.state, "address.state"),
        postal_code=_code(address.postal_code, "address.postal_code"),
    )


def _bank(bank: BankBody) -> Bank:
    return Bank(
        account_number=_code(bank.account_number, "bank.account_number"),
        ifsc=_code(bank.ifsc, "bank.ifsc"),
        beneficiary_name=_words(bank.beneficiary_name, "bank.beneficiary_name"),
    )


def _words(typed: str | None, field: str) -> str:
    """Spacing alone must not look like a change of details, least of all of bank."""
    return spelling.words(fields.one_line(typed, field))


def _code(typed: str | None, field: str) -> str:
    return spelling.code(fields.one_line(typed, field))


def _sorted_pans(pan: str, business_pan: str) -> tuple[str, str]:
    """A person's PAN and a company's, whichever field each came in. A proprietor's serves the business too."""
    if pan == business_pan:
        business_pan = ""
    if kyc.is_company_pan(pan) and (not business_pan or kyc.is_personal_pan(business_pan)):
        return business_pan, pan
    if not pan and kyc.is_personal_pan(business_pan):
        return business_pan, ""
    return pan, business_pan


def _contact_name(candidates: list[str]) -> str:
    names = (spelling.plain_name(candidate)[: kyc.NAME_CHARACTERS_MAX].strip() for candidate in candidates)
    return next((name for name in names if len(name) >= kyc.NAME_CHARACTERS_MIN), "")
