"""Orders and payees as lines of a list."""

from collections.abc import Sequence
from typing import Any

import asyncpg

from splitroute_api.http.answers import shown_row
from splitroute_common.database import Database

ORDER_COLUMNS = """
    key AS id, number, customer_id, restaurant_id, driver_id, order_status, payment_status, payment_method,
    total_paise, admin_review, placed_at, paid_at, updated_at
"""

_ORDERS = f"""
SELECT found.* FROM unnest($1::text[]) WITH ORDINALITY AS wanted (wanted_key, place),
    LATERAL (SELECT {ORDER_COLUMNS} FROM orders WHERE key = wanted_key OFFSET 0) found
ORDER BY place
"""
_PAYEES = "SELECT * FROM payees WHERE key = ANY($1::text[]) ORDER BY array_position($1, key)"

# A status's label, colour and readiness for onboarding.
_STANDINGS = {
    "active": ("Active", "green", "active"),
    "pending": ("Pending", "yellow", "ready"),
    "unlinked": ("Not linked", "grey", "ready"),
    "action_required": ("Action Required", "red", "needs_correction"),
    "rejected": ("Action Required", "red", "needs_correction"),
}


async def orders_by_key(database: Database, keys: Sequence[str]) -> list[dict[str, Any]]:
    return [shown_row(dict(row)) for row in await database.fetch(_ORDERS, keys)]


async def payees_by_key(database: Database, keys: Sequence[str]) -> list[dict[str, Any]]:
    return [payee_line(row) for row in await database.fetch(_PAYEES, keys)]


def payee_line(row: asyncpg.Record) -> dict[str, Any]:
    label, colour, readiness = _STANDINGS.get(row["status"], (row["status"], "grey", "ready"))
    if readiness != "active" and not row["approved"]:
        readiness = "not_approved"
    return {
        name: None if value == "" else value for name, value in shown_row(dict(row)).items() if name != "name_version"
    } | {
        "badge": {"label": label, "colour": colour},
        "readiness": readiness,
        "can_retry": readiness in ("ready", "needs_correction"),
    }
