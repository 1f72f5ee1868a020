"""The part of an order's snapshot from which PostgreSQL derives `orders`, since the whole is slow to parse."""

from typing import Any

import msgspec


class _Refund(msgspec.Struct, omit_defaults=True):
    status: Any = None
    gateway_refund_at: Any = None


class _Outline(msgspec.Struct, omit_defaults=True):
    """It must have every field that the function `derive_from_snapshots` reads of an order."""

    order_status: str
    number: Any = None
    customer_id: Any = None
    restaurant_id: Any = None
    driver_id: Any = None
    payment_status: Any = None
    payment_method: Any = None
    total_paise: Any = None
    paid_at: Any = None
    schedule_at: Any = None
    updated_at: Any = None
    admin_review: Any = False
    refunds: list[_Refund] = []


_decode = msgspec.json.Decoder(_Outline).decode


def outline_of(snapshot: str) -> str | None:
    """None for anything but an order, such as a payee. PostgreSQL then reads the snapshot itself."""
    try:
        return msgspec.json.encode(_decode(snapshot)).decode()
    except msgspec.DecodeError:
        return None
