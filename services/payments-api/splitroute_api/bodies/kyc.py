"""Finds what Razorpay would refuse in a payee's details. A problem names its field and never quotes the value."""

import re
from collections.abc import Iterator

from splitroute_common.personal import Address, Bank, Profile

NAME_CHARACTERS_MIN = 4
NAME_CHARACTERS_MAX = 200

_PERSONAL_TYPES = ("individual", "proprietorship", "not_yet_registered")
_COMPANY_TYPES = (
    "partnership",
    "llp",
    "private_limited",
    "public_limited",
    "trust",
    "society",
    "ngo",
    "educational_institutes",
)
BUSINESS_TYPES = (*_PERSONAL_TYPES, *_COMPANY_TYPES, "other")

# Some banks put letters in account numbers, but a run of Xs is a masked number copied from a statement.
ACCOUNT_NUMBER = re.compile(r"(?!.*XXX)(?=.*[0-9])[A-Z0-9]{5,20}")
_IFSC = re.compile(r"[A-Z]{4}0[A-Z0-9]{6}")
_PAN = re.compile(r"[A-Z]{5}[0-9]{4}[A-Z]")
_GSTIN = re.compile(r"[0-9]{2}[A-Z]{5}[0-9]{4}[A-Z][A-Z0-9]{3}")
_EMAIL = re.compile(r"[^@\s,;<>]+@[^@\s,;<>.]+(?:\.[^@\s,;<>.]+)+")
_PHONE = re.compile(r"[1-9][0-9]{9}")
_POSTAL_CODE = re.compile(r"[1-9][0-9]{5}")
_PAN_RULE = "must be 5 letters, 4 digits and a letter"


def is_personal_pan(pan: str) -> bool:
    return _PAN.fullmatch(pan) is not None and pan[3] == "P"


def is_company_pan(pan: str) -> bool:
    return _PAN.fullmatch(pan) is not None and pan[3] != "P"


def problems(profile: Profile) -> Iterator[str]:
    yield from _name_problems(profile)
    yield from _required("email", profile.email, _EMAIL, "is not an email address")
    yield from _required("phone", profile.phone, _PHONE, "must be an Indian number of 10 digits")
    yield from _tax_problems(profile)
    yield from _address_problems(profile.address)
    yield from _bank_problems(profile.bank)


def adoption_problems(profile: Profile) -> Iterator[str]:
    """Razorpay already holds an adopted account's details, so only a bank that is given has to be usable."""
    yield from _required("name", profile.name)
    if profile.bank != Bank():
        yield from _bank_problems(profile.bank)


def _required(field: str, value: str, pattern: re.Pattern[str] | None = None, rule: str = "") -> Iterator[str]:
    if not value:
        yield f"{field} is missing"
    elif pattern and not pattern.fullmatch(value):
        yield f"{field} {rule}"


def _name_problems(profile: Profile) -> Iterator[str]:
    if not profile.name:
        yield "name is missing"
        return
    if len(profile.legal_business_name) < NAME_CHARACTERS_MIN:
        yield f"business.legal_name, which defaults to name, must be at least {NAME_CHARACTERS_MIN} characters"
    if not profile.contact_name:
        yield f"contact_name, which defaults to name, must have at least {NAME_CHARACTERS_MIN} Latin letters or digits"


def _tax_problems(profile: Profile) -> Iterator[str]:
    if profile.business_type not in BUSINESS_TYPES:
        yield f"business.type must be one of {', '.join(BUSINESS_TYPES)}"
    if profile.pan and not is_personal_pan(profile.pan):
        yield f"pan {_PAN_RULE}, with P as the 4th letter"
    if profile.business_pan and not is_company_pan(profile.business_pan):
        yield f"business.pan {_PAN_RULE}, and a company's, whose 4th letter is not P"
    elif profile.business_pan and profile.business_type in _PERSONAL_TYPES:
        yield "pan must be a person's, with P as the 4th letter, unless business.type is a kind of company"
    elif not profile.business_pan and profile.business_type in _COMPANY_TYPES:
        yield "business.pan is missing: a company needs its own PAN, whose 4th letter is not P"
    elif not profile.business_pan and not profile.pan:
        yield "pan is missing"
    if profile.gstin and not _GSTIN.fullmatch(profile.gstin):
        yield "business.gstin must be 2 digits, a PAN and 3 more letters or digits"


def _address_problems(address: Address) -> Iterator[str]:
    if address == Address():
        yield "address is missing"
        return
    yield from _required("address.street", address.street)
    yield from _required("address.city", address.city)
    yield from _required("address.state", address.state)
    yield from _required("address.postal_code", address.postal_code, _POSTAL_CODE, "must be a PIN code of 6 digits")


def _bank_problems(bank: Bank) -> Iterator[str]:
    if bank == Bank():
        yield "bank is missing"
        return
    number_rule = "must be the whole number, of 5 to 20 digits or letters"
    yield from _required("bank.account_number", bank.account_number, ACCOUNT_NUMBER, number_rule)
    yield from _required("bank.ifsc", bank.ifsc, _IFSC, "must be 4 letters, a zero and 6 letters or digits")
    yield from _required("bank.beneficiary_name", bank.beneficiary_name)
