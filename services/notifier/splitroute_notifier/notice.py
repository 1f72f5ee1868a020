"""A notice to one person, and what it may know of an order."""

from datetime import datetime

import msgspec

from splitroute_schemas.events import payee_key
from splitroute_schemas.record import Record

CUSTOMER, DRIVERS = "customer", "drivers"


class Notice(Record, kw_only=True):
    """`to` is `customer`, `drivers` or a payee's key. A payee with no `contacts_ref` is reached where it now is."""

    name: str
    to: str
    occurrence: str
    at_ms: int
    contacts_ref: str = ""
    restaurant: str = ""
    values: dict[str, str] = {}

    @property
    def id(self) -> str:
        return f"{self.name}/{self.to}/{self.occurrence}"


class _Amounts(msgspec.Struct):
    wallet: int = 0


class _Part(msgspec.Struct):
    online_paise: int
    wallet_paise: int


class Order(msgspec.Struct, kw_only=True):
    """What notices need of a snapshot. The split is left out, so that no template can show it."""

    number: str
    order_status: str
    payment_method: str
    fulfilment: str
    restaurant_id: str
    driver_id: str | None
    zone: str | None
    amounts: _Amounts
    captured_amount_paise: int
    schedule_at: datetime | None
    paid_at: datetime | None
    partial_refunds: list[_Part] = []

    @property
    def restaurant(self) -> str:
        return payee_key("restaurant", self.restaurant_id)

    @property
    def driver(self) -> str:
        return payee_key("driver", self.driver_id) if self.driver_id else ""
