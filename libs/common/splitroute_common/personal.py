"""Personal data: sealed in PostgreSQL, and passed between services by reference."""

import re
from typing import TypeVar

import msgspec
from cryptography.exceptions import InvalidTag

from splitroute_common.database import Database
from splitroute_common.keyring import Keyring, UnknownKey

T = TypeVar("T")

_DIGESTS_PER_ROUND = 500
_SAVE = """
INSERT INTO personal_data (reference, owner, sealed, phone_digest, email_digest, customer_id)
VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT DO NOTHING
"""
_UNDIGESTED = f"SELECT reference, sealed FROM personal_data WHERE phone_digest IS NULL LIMIT {_DIGESTS_PER_ROUND}"
_ADD_DIGESTS = """
UPDATE personal_data SET phone_digest = new.phone, email_digest = new.email
FROM unnest($1::text[], $2::text[], $3::text[]) AS new (reference, phone, email)
WHERE personal_data.reference = new.reference
"""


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

    async def save(self, owner: str, data: Private, customer_id: str | None = None) -> str:
        """`customer_id` lets an erasure find contacts whose order never came to be."""
        reference = self.reference(owner, data)
        sealed = self._keyring.seal(msgspec.json.encode(data), reference)
        await self._database.fetch(_SAVE, reference, owner, sealed, *self._digests(data), customer_id)
        return reference

    async def load(self, reference: str, data_type: type[T]) -> T | None:
        rows = await self._database.fetch("SELECT sealed FROM personal_data WHERE reference = $1", reference)
        return msgspec.json.decode(self._keyring.open(rows[0][0], reference), type=data_type) if rows else None

    def phone_digest(self, phone: str) -> str:
        """What a search compares. The last ten digits are the same with or without +91 or 0."""
        digits = re.sub("[^0-9]", "", phone)[-10:]
        return digits and self._keyring.digest("search/phone", digits.encode())

    def email_digest(self, email: str) -> str:
        address = "".join(email.split()).replace("#", "").casefold()
        return address and self._keyring.digest("search/email", address.encode())

    async def add_missing_digests(self) -> bool:
        """Whether there may be more to do."""
        done = []
        for reference, sealed in await self._database.fetch(_UNDIGESTED):
            try:
                data = msgspec.json.decode(self._keyring.open(sealed, reference), type=Contacts)
            except (UnknownKey, InvalidTag):
                data = Contacts()
            done.append((reference, *self._digests(data)))
        if done:
            await self._database.fetch(_ADD_DIGESTS, *zip(*done, strict=True))
        return len(done) == _DIGESTS_PER_ROUND

    def _digests(self, data: Private) -> tuple[str, str]:
        return self.phone_digest(getattr(data, "phone", "")), self.email_digest(getattr(data, "email", ""))

    async def load_many(self, references: list[str], data_type: type[T]) -> dict[str, T]:
        statement = "SELECT reference, sealed FROM personal_data WHERE reference = ANY($1::text[])"
        rows, unseal = await self._database.fetch(statement, references), self._keyring.open
        return {name: msgspec.json.decode(unseal(sealed, name), type=data_type) for name, sealed in rows}
