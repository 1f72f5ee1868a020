"""Personal data: sealed in PostgreSQL, and passed between services by reference."""

from typing import TypeVar

import msgspec

from splitroute_common.database import Database
from splitroute_common.keyring import Keyring

T = TypeVar("T")


class Private(msgspec.Struct, kw_only=True):
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"


class Address(Private, kw_only=True):
    street: str = ""
    city: str = ""
    state: str = ""
    postal_code: str = ""


class Bank(Private, kw_only=True):
    account_number: str = ""
    ifsc: str = ""
    beneficiary_name: str = ""


class Profile(Private, kw_only=True):
    """What Razorpay needs to open a payee's account. `pan` is a person's; a company's is `business_pan`."""

    name: str
    email: str
    phone: str
    pan: str
    address: Address
    bank: Bank
    legal_business_name: str
    business_type: str
    contact_name: str
    business_pan: str = ""
    gstin: str = ""
    # Left out when there is none, so that a profile without one keeps its reference.
    push_token: str | msgspec.UnsetType = msgspec.UNSET


class Contacts(Private, kw_only=True):
    name: str = ""
    email: str = ""
    phone: str = ""
    push_token: str = ""


class PersonalData:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring

    def reference(self, owner: str, data: Private) -> str:
        """The same for the same data, so that a repeated request is seen to change nothing."""
        return self._keyring.digest(owner, msgspec.json.encode(data))

    async def save(self, owner: str, data: Private) -> str:
        reference = self.reference(owner, data)
        await self._database.fetch(
            "INSERT INTO personal_data (reference, owner, sealed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            reference,
            owner,
            self._keyring.seal(msgspec.json.encode(data), reference),
        )
        return reference

    async def load(self, reference: str, data_type: type[T]) -> T | None:
        rows = await self._database.fetch("SELECT sealed FROM personal_data WHERE reference = $1", reference)
        return msgspec.json.decode(self._keyring.open(rows[0][0], reference), type=data_type) if rows else None
